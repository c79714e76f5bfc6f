"""The bar under the canvas that offers alternative spans, or a label for the selection."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame

from annotator.domain.spans import Span, State, ranges_overlap
from annotator.ui import theme
from annotator.ui.canvas.overlays import KEYCAP_HEIGHT, render_keycap
from annotator.ui.canvas.painting import get_span_colour, render_chip
from annotator.ui.canvas.sentence_layout import CHIP_HEIGHT, fit_chip_label
from annotator.ui.commands import CommandRegistry
from annotator.ui.controllers.alternatives import AlternativeController
from annotator.ui.controllers.spans import SpanController
from annotator.ui.state.project_state import ProjectState
from annotator.ui.widgets import ALIGN_LEFT, join_lines

_ROW_HEIGHT, _ROW_COUNT, _MARGIN, _PADDING, _GAP = 26, 2, 5, 5, 6  # pixels, but for the count
_HEADING_WIDTH = 104
_TEXT_PIXEL_SIZE = 15
_TEXT_WIDTH_LIMITS = (400, 240, 180, 135, 105, 75, 48)  # tried in order until all items fit
_CONTEXT_LENGTH = 2  # characters before a text that occurs more than once in the sentence


@dataclass(frozen=True)
class BarItem:
    """A `span` with the ID of the command that confirms it, and how it is displayed."""

    command_id: str
    key: str
    span: Span
    context: str
    text: str
    is_confirmed: bool = False
    is_highlighted: bool = False


class AlternativeBar(QFrame):
    """Paints the items in two rows. Its height is fixed, so the text above it never moves."""

    def __init__(
        self,
        state: ProjectState,
        commands: CommandRegistry,
        alternatives: AlternativeController,
        spans: SpanController,
    ) -> None:
        super().__init__()
        self._state, self._commands = state, commands
        self._alternatives, self._spans = alternatives, spans
        self.items: list[BarItem] = []
        self._text_font = theme.make_font(_TEXT_PIXEL_SIZE)
        self.setObjectName("footer")
        self.setAccessibleName(self.tr("Alternatives"))
        self.setFixedHeight(_ROW_COUNT * _ROW_HEIGHT + 2 * _MARGIN)
        self.setMouseTracking(True)
        state.view_invalidated.connect(self._refresh_items)
        commands.keys_changed.connect(self._refresh_items)
        state.structure_changed.connect(self.update)  # a label's colour may have changed

    def _refresh_items(self) -> None:
        is_visible = self._state.has_document() and bool(self._state.labels)
        self.setVisible(is_visible)
        items = self._build_items() if is_visible else []
        if items != self.items:
            self.items = items
            self.setAccessibleDescription(
                "; ".join(f"{item.key} {item.text} {item.span.label}" for item in items)
            )
            self.update()

    def _build_items(self) -> list[BarItem]:
        state = self._state
        if span := self._spans.predict_selection_span():
            key = self._commands["label-likeliest"].shortcut_text
            return [BarItem("label-likeliest", key, span, "", self._get_text(span))]
        focused = state.get_focused_span()
        confirmed_keys = {
            span.key
            for span in state.get_displayed_spans(state.cursor.index)
            if span.state is State.CONFIRMED
        }
        return [
            BarItem(
                f"alternative-{number}",
                str(number),
                span,
                self._get_context(span),
                self._get_text(span),
                span.key in confirmed_keys,
                focused is not None and ranges_overlap(span, focused),
            )
            for number, span in enumerate(self._alternatives.get_alternatives(), 1)
        ]

    def _get_text(self, span: Span) -> str:
        end = min(span.end, span.start + max(_TEXT_WIDTH_LIMITS))
        return join_lines(self._state.document_model.document.text[span.start : end])

    def _get_context(self, span: Span) -> str:
        text = self._state.document_model.get_sentence_text(self._state.cursor.index)
        start = span.start - self._state.sentence.start
        is_ambiguous = text.count(self._get_text(span)) > 1
        return join_lines(text[max(start - _CONTEXT_LENGTH, 0) : start]) if is_ambiguous else ""

    def layout_items(self) -> list[tuple[BarItem, QRectF, str]]:
        """Return each item that fits, with its rectangle and its text, elided if necessary."""
        metrics, placed = QFontMetrics(self._text_font), list[tuple[BarItem, QRectF, str]]()
        for text_width in _TEXT_WIDTH_LIMITS:
            placed, x, row_index = [], _HEADING_WIDTH, 0
            for item in self.items:
                text = metrics.elidedText(item.text, Qt.TextElideMode.ElideMiddle, text_width)
                width = metrics.horizontalAdvance(item.context + text) + 4 * _PADDING
                width += self._get_keycap_width(item) + fit_chip_label(item.span.label)[1]
                if x + width > self.width() - _MARGIN and x > _HEADING_WIDTH:
                    x, row_index = _HEADING_WIDTH, row_index + 1
                if row_index < _ROW_COUNT:
                    top = _MARGIN + row_index * _ROW_HEIGHT
                    placed.append((item, QRectF(x, top + 1, width, _ROW_HEIGHT - 2), text))
                x += width + _GAP
            if len(placed) == len(self.items):
                break
        return placed

    def _get_keycap_width(self, item: BarItem) -> int:
        scheme = theme.get_scheme()
        return render_keycap(item.key, scheme.hover, scheme.text, 1).width()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_heading(painter)
            painter.setFont(self._text_font)
            for item, box, text in self.layout_items():
                self._paint_item(painter, item, box, text)

    def _paint_heading(self, painter: QPainter) -> None:
        scheme, box = theme.get_scheme(), QRectF(16, _MARGIN, _HEADING_WIDTH - 16, _ROW_HEIGHT)
        is_selection = any(item.command_id == "label-likeliest" for item in self.items)
        painter.setPen(QColor(scheme.muted if self.items else scheme.disabled))
        heading = self.tr("Likeliest label") if is_selection else self.tr("Alternatives")
        painter.drawText(box, ALIGN_LEFT, heading)
        if self.items and not is_selection:
            painter.setFont(theme.make_font(11))
            keys = f"{self._commands['alternative-1'].shortcut_text}–9"
            painter.drawText(box.translated(0, _ROW_HEIGHT - 6), ALIGN_LEFT, keys)

    def _paint_item(self, painter: QPainter, item: BarItem, box: QRectF, text: str) -> None:
        scheme, pixel_ratio = theme.get_scheme(), self.devicePixelRatioF()
        if item.is_highlighted:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.with_opacity(scheme.accent, 0.12))
            painter.drawRoundedRect(box, 5, 5)
        x, centre_y = box.left() + _PADDING, box.center().y()
        keycap = render_keycap(item.key, scheme.hover, scheme.text, pixel_ratio)
        painter.drawPixmap(QPointF(x, centre_y - KEYCAP_HEIGHT // 2), keycap)
        x += self._get_keycap_width(item) + _PADDING
        for part, colour in ((item.context, scheme.disabled), (text, scheme.text)):
            width = painter.fontMetrics().horizontalAdvance(part)
            painter.setPen(QColor(colour))
            painter.drawText(QRectF(x, box.top(), width + 1, box.height()), ALIGN_LEFT, part)
            x += width
        colour = get_span_colour(self._state, item.span)
        chip = render_chip(item.span.label, colour, item.is_confirmed, scheme, pixel_ratio)
        painter.drawPixmap(QPointF(x + _PADDING, centre_y - CHIP_HEIGHT // 2), chip)

    def _find_item_at(self, point: QPointF) -> BarItem | None:
        return next((item for item, box, _ in self.layout_items() if box.contains(point)), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shapes = Qt.CursorShape
        is_on_item = self._find_item_at(event.position())
        self.setCursor(shapes.PointingHandCursor if is_on_item else shapes.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        item = self._find_item_at(event.position())
        if item and event.button() == Qt.MouseButton.LeftButton:
            self._commands.run_command(item.command_id)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore the second click: the first may have put another item under the pointer."""
