"""Notes and flags: the editor, the bar for the current sentence and the project list."""

from functools import lru_cache

from PySide6.QtCore import QAbstractListModel, QEvent, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QFrame, QPlainTextEdit, QWidget

from annotator.domain.changes import Change
from annotator.domain.documents import Note
from annotator.domain.spans import Range
from annotator.operations.notes import list_notes, set_flag, set_note
from annotator.ui import i18n
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.dialogs.base import Dialog, show_errors
from annotator.ui.list_views import ROOT_INDEX, ItemDelegate, ItemList, LazyListView, ModelIndex
from annotator.ui.panels.drawer import Drawer
from annotator.ui.state.project_state import ProjectState
from annotator.ui.widgets import ElidedLabel, format_tooltip, join_lines, make_column, make_row

_MAX_QUOTE_LENGTH = 16  # characters of the text that a note refers to
_FLAG_SYMBOL = "⚑"


def _extract_quote(text: str, start: int, end: int) -> str:
    is_truncated = end - start > _MAX_QUOTE_LENGTH
    return text[start : start + _MAX_QUOTE_LENGTH] + "…" if is_truncated else text[start:end]


def _format_note(note: Note, quote: str) -> str:
    return join_lines(f"{_FLAG_SYMBOL * note.flagged} “{quote}” {note.text}").strip()


class NoteDialog(Dialog):
    """Edits the current annotator's note on the range `extent` of the open document."""

    def __init__(self, parent: QWidget, state: ProjectState, extent: Range) -> None:
        super().__init__(parent, self.tr("Note"))
        self._state, self._location = state, (state.document_model.document.id, *extent)
        user_notes = (
            note for note in state.document_model.notes if note.author == state.project.annotator
        )
        self.editor = QPlainTextEdit(
            next((note.text for note in user_notes if (note.start, note.end) == extent), "")
        )
        self.editor.setAccessibleName(self.tr("Note"))
        self.editor.setTabChangesFocus(True)
        self.editor.setPlaceholderText(self.tr("Ctrl+Enter saves. An empty note is removed."))
        self.editor.moveCursor(self.editor.textCursor().MoveOperation.End)
        quote_label = ElidedLabel(
            "muted", join_lines(state.document_model.document.text[slice(*extent)][:80])
        )
        self.build_layout(
            quote_label, self.editor, button_text=self.tr("Save"), on_confirm=self._save_note
        )
        for key in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(QKeySequence(key), self, self._save_note)
        self.editor.setFocus()

    def _save_note(self) -> None:
        with show_errors():
            state = self._state
            state.apply_change(set_note(state.project, *self._location, self.editor.toPlainText()))
            self.accept()


class NoteBar(QFrame):
    """Shows the current sentence's notes instead of `hint_bar`, so the layout is stable."""

    def __init__(self, state: ProjectState, commands: CommandRegistry, hint_bar: QWidget) -> None:
        super().__init__()
        self.setObjectName("footer")
        self._state, self._hint_bar = state, hint_bar
        self.note_label = ElidedLabel()
        self.setLayout(make_row(self.note_label, margin=(16, 0)))
        self.setFixedHeight(hint_bar.sizeHint().height())
        specs = (
            ("note", self.tr("Write a note…"), self._open_note_dialog, ("Ctrl+Shift+N",)),
            ("flag", self.tr("Flag, or clear the flag"), self._toggle_flag, ("Ctrl+B",)),
        )
        commands.register_group(
            "notes",
            [
                Command(name, Menu.ANNOTATE, title, run, keys, state.has_document, contextual=True)
                for name, title, run, keys in specs
            ],
        )
        state.view_invalidated.connect(self._refresh_view)
        self.hide()

    def _get_target_range(self) -> Range:
        """Return the range of the focused span, the selection, or else the sentence."""
        state, span = self._state, self._state.get_focused_span()
        if span and span.start < span.end:
            return span.start, span.end
        return state.cursor.selection or (state.sentence.start, state.sentence.end)

    def _open_note_dialog(self) -> None:
        NoteDialog(self, self._state, self._get_target_range()).open()

    def _toggle_flag(self) -> None:
        state, extent = self._state, self._get_target_range()
        should_flag = not any(
            note.flagged and (note.start, note.end) == extent for note in state.document_model.notes
        )
        state.apply_change(
            set_flag(state.project, state.document_model.document.id, *extent, should_flag)
        )

    def _refresh_view(self) -> None:
        state = self._state
        sentence_notes = (
            state.document_model.get_notes(state.cursor.index) if state.has_document() else []
        )
        if sentence_notes:
            text = state.document_model.document.text
            summaries = (
                f"{_format_note(note, _extract_quote(text, note.start, note.end))} – {note.author}"
                for note in sentence_notes
            )
            self.note_label.setText("    ".join(summaries))
            self.setToolTip(
                format_tooltip(*(f"{note.author}: {note.text}" for note in sentence_notes))
            )
        if bool(sentence_notes) == self.isHidden():
            # Hide first: with both bars visible, the canvas would shrink for a moment.
            old_bar, new_bar = (self._hint_bar, self) if sentence_notes else (self, self._hint_bar)
            old_bar.hide()
            new_bar.show()


class NoteListModel(QAbstractListModel):
    """The notes of the whole project."""

    def __init__(self, state: ProjectState) -> None:
        super().__init__(state)
        self._project = state.project
        get_document = lru_cache(1)(state.project.get_document)  # cache one: documents may be large
        self._get_quote = lru_cache(1_000)(
            lambda document_id, *extent: _extract_quote(get_document(document_id).text, *extent)
        )
        self.notes: list[Note] = []

    def reload_notes(self, only_flagged: bool) -> None:
        """Reload the notes, keeping only flagged ones if `only_flagged`."""
        matches = [note for note in list_notes(self._project) if note.flagged or not only_flagged]
        if matches != self.notes:
            self.beginResetModel()
            self.notes = matches
            self.endResetModel()

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.notes)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        note = self.notes[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return _format_note(note, self._get_quote(note.document_id, note.start, note.end))
        if role == Qt.ItemDataRole.ToolTipRole and note.text:
            return format_tooltip(note.text)
        if role == ItemList.DETAIL_ROLE:
            return f"{note.author} · {i18n.format_timestamp(note.created_at)}"
        return None


class NotePanel(QWidget):
    """The drawer page that lists notes and flags, and opens the selected one."""

    def __init__(self, state: ProjectState, commands: CommandRegistry, drawer: Drawer) -> None:
        super().__init__()
        self._state, self._commands = state, commands
        self.list_model = NoteListModel(state)
        self.list_view = LazyListView(self.list_model, ItemDelegate(self))
        self.list_view.setAccessibleName(self.tr("Notes and flags"))
        self.list_view.placeholder = self.tr("No notes or flags")
        self.flagged_checkbox = QCheckBox(self.tr("Only flagged"))
        self._help_label = ElidedLabel("muted")
        footer = make_row(self._help_label, self.flagged_checkbox)
        footer.setStretchFactor(self._help_label, 1)
        self.setLayout(make_column(self.list_view, footer, gap=5))
        self.setFocusProxy(self.list_view)
        drawer.add_page(self, self.tr("Notes and flags"))
        self.list_view.row_selected.connect(self._open_note)
        self.list_view.activated.connect(drawer.focus_canvas)
        self.flagged_checkbox.toggled.connect(self._reload_list)
        state.project_changed.connect(self._on_project_changed)
        command_args = self.tr("Notes and flags"), lambda: drawer.show_page(self), ("Ctrl+Shift+B",)
        commands.register_group("note list", [Command("notes", Menu.EDIT, *command_args)])

    def showEvent(self, event: QEvent) -> None:
        help_text = self.tr("In the text, {0} writes a note and {1} sets a flag.")
        self._help_label.setText(
            help_text.format(*map(self._commands.get_key_name, ("note", "flag")))
        )
        self._reload_list()

    def _on_project_changed(self, change: Change) -> None:
        if self.isVisible() and (change.notes_changed or change.is_structural):
            self._reload_list()

    def _reload_list(self) -> None:
        self.list_model.reload_notes(self.flagged_checkbox.isChecked())

    def _open_note(self, row_index: int) -> None:
        note = self.list_model.notes[row_index]
        self._state.go_to_range(note.document_id, note.start, note.end)
