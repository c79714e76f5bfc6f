"""The tabbed drawer under the canvas, whose pages list items from the whole project."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from annotator.ui.widgets import make_column, make_row, make_tool_button


class Drawer(QFrame):
    """A tabbed container that stays hidden until a page is shown. Esc hides it."""

    def __init__(self, canvas: QWidget) -> None:
        super().__init__()
        self.setObjectName("drawer")
        self._canvas = canvas
        self.tabs, self._pages = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.setAccessibleName(self.tr("Lists"))
        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        header = make_row(self.tabs, None, make_tool_button(self.tr("Close"), self.hide, "close"))
        self.setLayout(make_column(header, self._pages, margin=(12, 5), gap=5))
        self.hide()

    def add_page(self, page: QWidget, title: str) -> None:
        """Add `page` as a tab named `title`."""
        self._pages.addWidget(page)
        self.tabs.addTab(title)

    def show_page(self, page: QWidget) -> None:
        """Show the drawer at `page`, and give that page the keyboard focus."""
        self.tabs.setCurrentIndex(self._pages.indexOf(page))
        self.show()
        page.setFocus()

    def focus_canvas(self) -> None:
        """Return the keyboard focus to the canvas, and leave the drawer open."""
        self._canvas.setFocus()

    def hideEvent(self, event: QEvent) -> None:
        if not event.spontaneous():
            self.focus_canvas()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.hide()
