"""The dialog that rebinds the keys of commands."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from annotator.ui.commands import Command, CommandRegistry, format_key_event
from annotator.ui.dialogs.base import Dialog
from annotator.ui.list_views import ItemList
from annotator.ui.widgets import make_button, make_label, make_row

_Key = Qt.Key
_MODIFIER_KEYS = (_Key.Key_Control, _Key.Key_Shift, _Key.Key_Alt, _Key.Key_AltGr, _Key.Key_Meta)


class KeyEditor(Dialog):
    """Lists the rebindable commands and captures a new key for the selected one."""

    def __init__(self, parent: QWidget, commands: CommandRegistry) -> None:
        super().__init__(parent, self.tr("Change keys"))
        self._commands = commands
        self._matches: list[Command] = []
        self._is_capturing = False
        self.filter_edit = QLineEdit(placeholderText=self.tr("Filter"))
        self.filter_edit.setAccessibleName(self.tr("Filter"))
        self.list_view = ItemList("boxed")
        self.list_view.setAccessibleName(self.tr("Commands"))
        self.list_view.placeholder = self.tr("No command has these words.")
        self.help_label = make_label(
            self.tr("Choose a command, press Enter, then press its new key."), wrap=True
        )
        buttons = make_row(
            make_button(self.tr("Set the key…"), self._start_capture),
            make_button(self.tr("No key"), lambda: self._bind_key("")),
            make_button(self.tr("Reset all"), self._reset_keys),
        )
        self.build_layout(
            self.filter_edit,
            self.list_view,
            self.help_label,
            button_text=self.tr("Close"),
            footer_item=buttons,
        )
        self.resize(560, 560)
        self.filter_edit.textChanged.connect(self._populate_list)
        self.list_view.doubleClicked.connect(self._start_capture)
        self._populate_list()

    def event(self, event: QEvent) -> bool:
        """Capture keys here, because `keyPressEvent` does not receive Tab."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if self._is_capturing:
                self._capture_key(event)
                return True
            if event.key() in (_Key.Key_Return, _Key.Key_Enter) and not self.get_tabbed_button():
                self._start_capture()
                return True
        return super().event(event)

    def _start_capture(self) -> None:
        if self._matches:
            self._is_capturing = True
            self.setFocus()
            help_text = self.tr("Press the new key for “{0}”, or Esc to leave it as it is.")
            self.help_label.setText(
                help_text.format(self._matches[self.list_view.currentRow()].title)
            )

    def _capture_key(self, event: QKeyEvent) -> None:
        if event.key() not in _MODIFIER_KEYS and not event.isAutoRepeat():
            self._is_capturing = False
            self.help_label.clear()
            self.list_view.setFocus()
            if event.key() != _Key.Key_Escape:
                self._bind_key(format_key_event(event))

    def _bind_key(self, key: str) -> None:
        if not self._matches:
            return
        command = self._matches[self.list_view.currentRow()]
        conflicts = [
            candidate
            for candidate in self._commands
            if key in candidate.keys and candidate.id != command.id
        ]
        if not all(conflict.is_rebindable for conflict in conflicts):
            message = self.tr("{0} is taken: it moves the caret, or belongs to a label or a link.")
            self.help_label.setText(message.format(key))
            return
        self._commands.rebind_key(command.id, key)
        if conflicts:
            self.help_label.setText(
                self.tr("{0} no longer runs “{1}”.").format(key, conflicts[0].title)
            )
        self._populate_list()

    def _reset_keys(self) -> None:
        self._commands.reset_keys()
        self._populate_list()

    def _populate_list(self) -> None:
        row_index = max(self.list_view.currentRow(), 0)
        self._matches = [
            command
            for command in self._commands.find_matches(self.filter_edit.text())
            if command.is_rebindable
        ]
        self.list_view.clear()
        for command in self._matches:
            self.list_view.add_entry(command.title, command.shortcut_text)
        self.list_view.setCurrentRow(min(row_index, len(self._matches) - 1))
