"""Choosing an output path, and confirming an overwrite with a single question."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLineEdit, QWidget

from annotator.ui.dialogs.base import Dialog, show_errors
from annotator.ui.widgets import make_label


class OverwriteDialog(Dialog):
    """Asks whether to replace `conflicts`: one or more files, or the files in one directory."""

    def __init__(self, parent: QWidget, conflicts: Sequence[Path]) -> None:
        super().__init__(parent, self.tr("Replace existing files?"))
        if conflicts[0].is_dir():
            message = self.tr(
                "This folder holds files that are not from an export, or that have changed since. "
                "Files with the same names will be replaced, and cannot be restored. "
                "Your other files are kept."
            )
        else:
            message = self.tr(
                "These files are not exports, or have changed since they were exported. "
                "Once replaced, they cannot be restored."
            )
        self.names_label = make_label("\n".join(path.name for path in conflicts), wrap=True)
        explanation = make_label(message, "muted", wrap=True)
        self.build_layout(
            self.names_label, explanation, button_text=self.tr("Replace"), on_confirm=self.accept
        )
        # A repeated Enter from the file dialog must not confirm the overwrite.
        self.primary_button.setDefault(False)
        self.primary_button.setAutoDefault(False)


class OutputDirectoryDialog(QFileDialog):
    """Selects a new or an existing directory. The standard dialogs accept only one of the two."""

    def __init__(self, parent: QWidget, default_path: Path) -> None:
        super().__init__(parent, self.tr("Name the folder"), str(default_path.parent))
        self.setOptions(self.Option.DontUseNativeDialog | self.Option.ShowDirsOnly)
        self.setAcceptMode(self.AcceptMode.AcceptSave)
        self.finished.connect(self.deleteLater)
        name_edit, buttons = self.findChild(QLineEdit), self.findChild(QDialogButtonBox)
        assert name_edit and buttons
        # Qt relabels the button "Open" whenever the name is that of an existing directory.
        save_button = buttons.button(QDialogButtonBox.StandardButton.Save)
        save_label = save_button.text()
        name_edit.textChanged.connect(lambda: save_button.setText(save_label))
        name_edit.setText(default_path.name)
        name_edit.selectAll()

    def accept(self) -> None:
        QDialog.accept(self)


def choose_output_file(
    parent: QWidget, title: str, default_path: Path, file_type: str
) -> Path | None:
    """Return the path that the user chose, or None. Follow this with `confirm_overwrite`.

    `file_type` names the file type. A name without a suffix gets the suffix of `default_path`.
    The dialog opens over `parent` with `title`.
    """
    options = QFileDialog.Option.DontConfirmOverwrite
    if sys.platform == "darwin":  # the native dialog always asks
        options |= QFileDialog.Option.DontUseNativeDialog
    pattern = f"{file_type} (*{default_path.suffix})"
    name, _ = QFileDialog.getSaveFileName(parent, title, str(default_path), pattern, "", options)
    if not name:
        return None
    return Path(name if Path(name).suffix else name + default_path.suffix)


def confirm_overwrite(
    parent: QWidget, conflicts: Sequence[Path], write: Callable[..., object]
) -> None:
    """Call `write(force=False)` if `conflicts` is empty, or `write(force=True)` once confirmed.

    The confirmation dialog opens over `parent`.
    """
    if not conflicts:
        write(force=False)
        return
    dialog = OverwriteDialog(parent, conflicts)
    dialog.accepted.connect(lambda: write(force=True))
    dialog.open()


def save_output_file(
    parent: QWidget, title: str, default_path: Path, file_type: str, content: bytes
) -> None:
    """Ask for a path as `choose_output_file` does, write `content` to it, and show any error.

    `parent`, `title`, `default_path` and `file_type` are passed on.
    """
    from annotator.exporting import overwrite

    def write_content(path: Path, *, force: bool) -> None:
        with show_errors(), overwrite.write_output_file(path, force=force) as file:
            file.write(content)

    if path := choose_output_file(parent, title, default_path, file_type):
        with show_errors():
            conflicts = [path] if overwrite.is_file_conflict(path) else []
            confirm_overwrite(parent, conflicts, partial(write_content, path))
