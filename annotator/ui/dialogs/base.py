"""The dialog base class, file choosers and error message boxes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QMainWindow,
    QMessageBox,
    QPushButton,
    QToolButton,
    QWidget,
)

from annotator.errors import UserError
from annotator.project import PROJECT_SUFFIX
from annotator.ui import i18n
from annotator.ui.widgets import LayoutItem, make_button, make_column, make_label, make_row

_MIN_CONTENT_WIDTH = 416  # pixels, excluding the margins


class Dialog(QDialog):
    """Base class of dialogs. Show one with the non-blocking `open()`.

    The dialog is deleted when it closes.
    """

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def get_tabbed_button(self) -> QAbstractButton | None:
        """Return the focused button if the user moved the focus with Tab, otherwise None."""
        focused = self.focusWidget()
        has_tabbed = self.testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        return focused if has_tabbed and isinstance(focused, QPushButton | QToolButton) else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Make Enter click the tabbed-to button. Qt would click the default button."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and (focused := self.get_tabbed_button()):
            focused.click()
        else:
            super().keyPressEvent(event)

    def build_layout(
        self,
        *items: LayoutItem,
        button_text: str,
        on_confirm: Callable[[], object] | None = None,
        footer_item: LayoutItem = None,
    ) -> None:
        """Lay out the title, `items` and the button row.

        The primary button shows `button_text` and calls `on_confirm`. If `on_confirm` is None, it
        closes the dialog and there is no Cancel button. `footer_item` is placed left of the
        buttons.
        """
        self.primary_button = make_button(button_text, on_confirm or self.accept, "primary")
        self.primary_button.setDefault(True)
        cancel_buttons = [make_button(self.tr("Cancel"), self.reject)] if on_confirm else []
        buttons = make_row(footer_item, None, *cancel_buttons, self.primary_button)
        title = make_label(self.windowTitle(), "title")
        layout = make_column(title, *items, buttons, margin=(22, 18), gap=12)
        # setMinimumWidth would override the minimum size of `items`
        layout.addStrut(_MIN_CONTENT_WIDTH)
        self.setLayout(layout)


def choose_project_file(parent: QWidget, title: str, default_name: str) -> Path | None:
    """Ask for the path of a new project, and return it or None if the user cancels.

    A project is never overwritten, so the dialog does not ask to confirm overwriting.
    The dialog opens over `parent` with `title`, and proposes `default_name`.
    """
    options = QFileDialog.Option.DontConfirmOverwrite
    name, _ = QFileDialog.getSaveFileName(
        parent, title, default_name + PROJECT_SUFFIX, get_project_name_filter(), options=options
    )
    return Path(name.removesuffix(PROJECT_SUFFIX) + PROJECT_SUFFIX) if name else None


def get_project_name_filter() -> str:
    """Return the translated `QFileDialog` name filter for project files."""
    name_filter = QCoreApplication.translate("Dialog", "Annotator projects (*{0});;All files (*)")
    return name_filter.format(PROJECT_SUFFIX)


def show_error(message: str, details: str = "") -> None:
    """Show `message` and `details` in a message box, unless `message` is already displayed."""
    message = i18n.translate_message(message)
    windows = [window for window in QApplication.topLevelWidgets() if window.isVisible()]
    if any(isinstance(window, QMessageBox) and window.text() == message for window in windows):
        return  # a repeating error, such as one in a paint event, must not open more boxes
    main_windows = (
        widget for widget in QApplication.topLevelWidgets() if isinstance(widget, QMainWindow)
    )
    parent = QApplication.activeModalWidget() or next(main_windows, None)
    box = QMessageBox(QMessageBox.Icon.Warning, "Annotator", message, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDetailedText(details)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


@contextmanager
def show_errors() -> Iterator[None]:
    """Catch a `UserError` raised in the block and show it in a message box."""
    try:
        yield
    except UserError as error:
        show_error(str(error))
