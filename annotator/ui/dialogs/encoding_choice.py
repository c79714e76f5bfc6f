"""Choosing the encoding of text files, where it cannot be detected."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QWidget

from annotator.formats.io.text_files import ENCODING_OPTION
from annotator.ui import i18n
from annotator.ui.dialogs.base import Dialog
from annotator.ui.widgets import make_label, make_row

_ENCODINGS = {
    "UTF-8": "utf-8",
    "GBK / GB18030": "gb18030",
    "Big5 (Windows)": "cp950",
    "Big5-HKSCS": "big5hkscs",
    "UTF-16 LE": "utf-16-le",
    "UTF-16 BE": "utf-16-be",
    "Windows-1252": "cp1252",
}


class EncodingComboBox(QComboBox):
    """Selects an encoding. `currentData()` is a codec name, or None for detection."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Encoding"))
        self.addItem(self.tr("Automatic"), None)
        for title, codec in _ENCODINGS.items():
            self.addItem(title, codec)


class EncodingDialog(Dialog):
    """Shows why a file could not be decoded, and asks for its encoding."""

    def __init__(self, parent: QWidget, message: str) -> None:
        super().__init__(parent, self.tr("Choose the encoding"))
        self.encoding_combo = EncodingComboBox()
        self.encoding_combo.removeItem(0)
        choice = make_row(make_label(self.tr("Encoding")), self.encoding_combo, None)
        reason = make_label(i18n.translate_message(message), wrap=True)
        self.build_layout(reason, choice, button_text=self.tr("Import"), on_confirm=self.accept)


def prompt_for_encoding(parent: QWidget, message: str, retry: Callable[[str], object]) -> bool:
    """If the error `message` is about an encoding, ask for one and pass it to `retry`.

    Return whether a dialog was opened over `parent`.
    """
    if ENCODING_OPTION not in message:
        return False
    dialog = EncodingDialog(parent, message)
    dialog.accepted.connect(lambda: retry(dialog.encoding_combo.currentData()))
    dialog.open()
    return True
