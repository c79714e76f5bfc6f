"""Styled lists: an item-based one for short lists and a model-based one for long lists."""

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFontMetricsF, QHelpEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QToolTip,
)

from annotator.ui import theme
from annotator.ui.widgets import ALIGN_LEFT, ALIGN_RIGHT, format_tooltip, join_lines

type ModelIndex = QModelIndex | QPersistentModelIndex

ROOT_INDEX = QModelIndex()
ITEM_HEIGHT = 30
_DECORATION_WIDTH = 39  # pixels for an item's padding and the icon before its name


class ItemList(QListWidget):
    """A list whose items have a name, a muted detail at the right and an optional colour."""

    DETAIL_ROLE, COLOUR_ROLE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1

    placeholder = ""
    """The text displayed while the list is empty."""

    def __init__(self, style: str = "") -> None:
        super().__init__()
        self.setObjectName(style)
        self.setItemDelegate(ItemDelegate(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

    def add_entry(self, name: str, detail: str = "", colour: str = "") -> None:
        """Append an item with `name`, `detail` and a swatch of `colour`."""
        item = QListWidgetItem(name, self)
        item.setData(self.DETAIL_ROLE, detail)
        item.setData(self.COLOUR_ROLE, colour)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        _paint_placeholder(self, self.placeholder)


class ItemDelegate(QStyledItemDelegate):
    """Paints an item's background, decoration, name and detail."""

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(80, ITEM_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        scheme = theme.get_scheme()
        painter.save()
        box = self.paint_decoration(painter, self.paint_background(painter, option), index)
        name, detail = _elide_item(option, index, int(box.width()))
        painter.setPen(QColor(scheme.muted))
        painter.drawText(box, ALIGN_RIGHT, detail)
        painter.setPen(QColor(scheme.text))
        painter.drawText(box, ALIGN_LEFT, name)
        painter.restore()

    def helpEvent(
        self,
        event: QHelpEvent,
        view: QAbstractItemView,
        option: QStyleOptionViewItem,
        index: ModelIndex,
    ) -> bool:
        """Show the full text of an elided item, unless the item has its own tooltip."""
        full_texts = index.data() or "", index.data(ItemList.DETAIL_ROLE) or ""
        is_elided = (
            _elide_item(option, index, option.rect.width() - _DECORATION_WIDTH) != full_texts
        )
        if is_elided and not index.data(Qt.ItemDataRole.ToolTipRole):
            QToolTip.showText(event.globalPos(), format_tooltip(*full_texts), view)
            return True
        return super().helpEvent(event, view, option, index)

    def paint_background(self, painter: QPainter, option: QStyleOptionViewItem) -> QRectF:
        """Paint the selection or hover background, and return the content rectangle.

        `painter` draws the item that `option` describes.
        """
        return paint_highlight(painter, option, 0.16).adjusted(9, 0, -9, 0)

    def paint_decoration(self, painter: QPainter, box: QRectF, index: ModelIndex) -> QRectF:
        """Paint the icon before the name, and return the remaining part of `box`.

        `painter` draws the item at `index`.
        """
        if not (colour := index.data(ItemList.COLOUR_ROLE)):
            return box
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(QRectF(box.left(), box.center().y() - 6, 12, 12), 3, 3)
        return box.adjusted(21, 0, 0, 0)


def _elide_item(option: QStyleOptionViewItem, index: ModelIndex, width: int) -> tuple[str, str]:
    """Return the item's name and detail, elided to fit `width`.

    A name that ends in a digit is elided in the middle, so numbered names stay distinct.
    """
    metrics, modes = option.fontMetrics, Qt.TextElideMode
    name, detail = index.data() or "", index.data(ItemList.DETAIL_ROLE) or ""
    detail = metrics.elidedText(detail, modes.ElideRight, width * 3 // 5)
    name_width = width - metrics.horizontalAdvance(detail) - 8 * bool(detail)
    mode = modes.ElideMiddle if name[-1:].isdigit() else modes.ElideRight
    return metrics.elidedText(name, mode, name_width), detail


def _paint_placeholder(view: QAbstractItemView, placeholder: str) -> None:
    if placeholder and not view.model().rowCount():
        with QPainter(view.viewport()) as painter:
            painter.setPen(QColor(theme.get_scheme().muted))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(view.viewport().rect().adjusted(12, 0, -12, 0), flags, placeholder)


class LazyListView(QTableView):
    """A long list. It is a table because `QListView` queries every row when one changes."""

    row_selected = Signal(int)
    """Emitted when a row is selected by mouse or keyboard, but not when the view gains focus."""
    placeholder = ""
    """The text displayed while the list is empty."""

    def __init__(self, model: QAbstractListModel, delegate: ItemDelegate) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ITEM_HEIGHT)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setObjectName("rows")
        self.setModel(model)
        self.setItemDelegate(delegate)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.selectionModel().selectionChanged.connect(self._emit_selection)
        self.clicked.connect(self._emit_selection)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        _paint_placeholder(self, self.placeholder)

    def _emit_selection(self) -> None:
        for index in self.selectedIndexes():
            self.row_selected.emit(index.row())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Propagate printable keys and Ctrl+Enter to the parent, and activate on Enter.

        On macOS, Qt does not activate a row on Enter.
        """
        has_control = Qt.KeyboardModifier.ControlModifier in event.modifiers()
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not has_control and self.currentIndex().isValid():
            self.activated.emit(self.currentIndex())
        elif event.text() and (has_control or event.text().isprintable()):
            event.ignore()
        elif event.key() == Qt.Key.Key_Down and not self.selectedIndexes():
            self.selectRow(0)
        else:
            super().keyPressEvent(event)


def paint_highlight(painter: QPainter, option: QStyleOptionViewItem, opacity: float) -> QRectF:
    """Paint the background of a selected or hovered item, and return its rectangle.

    `opacity` applies to the selection colour.
    `painter` draws the item that `option` describes.
    """
    scheme, box = theme.get_scheme(), QRectF(option.rect).adjusted(0, 1, 0, -1)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    is_selected = option.state & QStyle.StateFlag.State_Selected
    if is_selected or option.state & QStyle.StateFlag.State_MouseOver:
        painter.setBrush(
            theme.with_opacity(scheme.accent, opacity) if is_selected else QColor(scheme.hover)
        )
        painter.drawRoundedRect(box, 6, 6)
    return box


def draw_elided_text(
    painter: QPainter, box: QRectF, text: str, colour: str, *, align_right: bool = False
) -> None:
    """Draw `text` in `colour` on one line of `box`, elided at the left if `align_right`.

    The font is that of `painter`.
    """
    mode = Qt.TextElideMode.ElideLeft if align_right else Qt.TextElideMode.ElideRight
    elided_text = QFontMetricsF(painter.font()).elidedText(join_lines(text), mode, box.width())
    alignment = ALIGN_RIGHT if align_right else ALIGN_LEFT
    painter.setPen(QColor(colour))
    painter.drawText(box, alignment | Qt.TextFlag.TextDontClip, elided_text)
