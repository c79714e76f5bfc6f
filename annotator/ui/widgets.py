"""Factories for styled widgets and layouts. Text is never interpreted as markup.

A `style` parameter sets the object name that `style.qss` selects on.
"""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from annotator.ui import theme

type LayoutItem = QWidget | QLayout | None
"""An item of a row or column. None adds a stretch."""

ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def make_label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    """Return a plain-text label that shows `text`, word-wrapped if `wrap`."""
    label = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    label.setObjectName(style)
    return label


def make_button(title: str, on_click: Callable[[], object], style: str = "") -> QPushButton:
    """Return a push button that shows `title` and calls `on_click`."""
    button = QPushButton(title, autoDefault=False)
    button.setObjectName(style)
    button.clicked.connect(lambda: on_click())
    return button


def make_tool_button(
    title: str, on_click: Callable[[], object], icon: str = "", *, tab_focus: bool = False
) -> QToolButton:
    """Return a flat button that calls `on_click` and does not take the focus on click.

    Tab reaches it only if `tab_focus`. With an `icon`, `title` is also the tooltip.
    """
    button = QToolButton()
    button.setText(title)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus if tab_focus else Qt.FocusPolicy.NoFocus)
    button.clicked.connect(lambda: on_click())
    if icon:
        button.setIcon(theme.load_icon(icon))
        button.setIconSize(QSize(18, 18))
        button.setToolTip(title)
    return button


def make_combo_box(accessible_name: str, min_length: int = 5) -> QComboBox:
    """Return a combo box sized for `min_length` characters, whatever its items are.

    Screen readers announce it as `accessible_name`.
    """
    box = QComboBox(minimumContentsLength=min_length)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumWidth(min(box.minimumSizeHint().width(), 16 * min_length))
    box.view().setMinimumWidth(220)
    box.setAccessibleName(accessible_name)
    return box


def join_lines(text: str) -> str:
    """Return `text` with its line breaks replaced by spaces."""
    return " ".join(text.splitlines())


def format_tooltip(*lines: str) -> str:
    """Return tooltip HTML for the non-empty `lines`, with their markup escaped."""
    return "".join(
        f'<div style="white-space: pre-wrap">{escape(line)}</div>' for line in lines if line
    )


def set_label_style(label: QLabel, style: str) -> None:
    """Change the `style` of `label` and reapply the style sheet to it."""
    if label.objectName() != style:
        label.setObjectName(style)
        label.style().polish(label)


def make_progress_bar() -> QProgressBar:
    """Return a progress bar without text."""
    return QProgressBar(textVisible=False)


def make_row(*items: LayoutItem, margin: tuple[int, int] = (0, 0), gap: int = 8) -> QBoxLayout:
    """Return a horizontal layout of `items`. `margin` is (horizontal, vertical).

    `gap` is the spacing between items, in pixels.
    """
    return _populate_layout(QHBoxLayout(), items, margin, gap)


def make_column(*items: LayoutItem, margin: tuple[int, int] = (0, 0), gap: int = 8) -> QBoxLayout:
    """Return a vertical layout of `items`. `margin` is (horizontal, vertical).

    `gap` is the spacing between items, in pixels.
    """
    return _populate_layout(QVBoxLayout(), items, margin, gap)


def _populate_layout(
    layout: QBoxLayout, items: tuple[LayoutItem, ...], margin: tuple[int, int], gap: int
) -> QBoxLayout:
    layout.setContentsMargins(*margin, *margin)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def make_frame(layout: QLayout, style: str = "") -> QFrame:
    """Return a frame that contains `layout`."""
    frame = QFrame()
    frame.setObjectName(style)
    frame.setLayout(layout)
    return frame


def is_theme_change(event: QEvent) -> bool:
    """Return whether `event` is a palette or style change."""
    return event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange)


class ElidedLabel(QLabel):
    """A single-line label that elides its text, so it never widens the window."""

    def __init__(self, style: str = "", text: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setObjectName(style)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        elided_text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), elided_text)

    def enterEvent(self, event: QEvent) -> None:
        is_elided = self.fontMetrics().horizontalAdvance(self.text()) > self.width()
        self.setToolTip(format_tooltip(self.text()) if is_elided else "")


def make_key_hints(*keys: tuple[str, str]) -> QBoxLayout:
    """Return a row of key caps for `keys`, which are (key, description) pairs."""
    pairs = [
        (make_label(key, "key"), make_label(description, "muted")) for key, description in keys
    ]
    for key_label, _ in pairs:
        key_label.setFixedHeight(19)
    return make_row(*(make_row(*pair, gap=5) for pair in pairs), None, gap=14)
