"""The About dialog."""

from importlib.metadata import version

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QLabel, QWidget

from annotator.ui import theme
from annotator.ui.dialogs.base import Dialog
from annotator.ui.widgets import make_column, make_label, make_row


class AboutDialog(Dialog):
    """Shows the application version, the privacy statement and the Qt licence."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, self.tr("About Annotator"))
        logo = QLabel()
        logo.setPixmap(theme.load_icon("annotator").pixmap(60, 60))
        statements = (
            self.tr("Your text and labels never leave this computer."),
            self.tr("It uses Qt {0} through PySide6, under the LGPL 3.0.").format(qVersion()),
        )
        version_label = make_label(self.tr("Version {0}").format(version("annotator")), "large")
        text_layout = make_column(
            version_label, *(make_label(statement, "muted") for statement in statements), gap=2
        )
        self.build_layout(make_row(logo, text_layout, None, gap=16), button_text=self.tr("Close"))
