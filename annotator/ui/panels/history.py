"""The drawer page that lists past actions and can undo or redo to any of them."""

from PySide6.QtCore import QAbstractListModel, QEvent, Qt
from PySide6.QtWidgets import QWidget

from annotator.domain.changes import HistoryEntry
from annotator.operations import history
from annotator.ui import i18n, theme
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.dialogs.base import show_errors
from annotator.ui.list_views import ROOT_INDEX, ItemDelegate, ItemList, LazyListView, ModelIndex
from annotator.ui.panels.drawer import Drawer
from annotator.ui.state.project_state import ProjectState
from annotator.ui.widgets import ElidedLabel, make_button, make_column, make_row

_PAGE_SIZE = 100  # actions per query


class HistoryModel(QAbstractListModel):
    """The project's actions, newest first, loaded a page at a time."""

    def __init__(self, state: ProjectState) -> None:
        super().__init__(state)
        self._state = state
        self.entries: list[HistoryEntry] = []
        self._has_more = False

    def reload_entries(self) -> None:
        """Discard the loaded entries and load the first page."""
        self.beginResetModel()
        self.entries = history.list_entries(self._state.project, _PAGE_SIZE)
        self._has_more = len(self.entries) == _PAGE_SIZE
        self.endResetModel()

    def canFetchMore(self, parent: ModelIndex) -> bool:
        return self._has_more

    def fetchMore(self, parent: ModelIndex) -> None:
        older_entries = history.list_entries(self._state.project, _PAGE_SIZE, self.entries[-1].id)
        self._has_more = len(older_entries) == _PAGE_SIZE
        if older_entries:
            self.beginInsertRows(
                ROOT_INDEX, len(self.entries), len(self.entries) + len(older_entries) - 1
            )
            self.entries += older_entries
            self.endInsertRows()

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.entries)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        entry = self.entries[index.row()]
        if role == ItemList.DETAIL_ROLE:
            return f"{entry.author} · {i18n.format_timestamp(entry.created_at)}"
        if role == ItemList.COLOUR_ROLE:
            return theme.get_scheme().border if entry.is_undone else theme.get_scheme().accent
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        text = i18n.translate_action(entry.name)
        if entry.document_id is not None:
            text += f" · {self._state.project.get_document_name(entry.document_id)}"
        return self.tr("Undone: {0}").format(text) if entry.is_undone else text


class HistoryPanel(QWidget):
    """Lists the history, and opens the location of the selected action."""

    def __init__(self, state: ProjectState, commands: CommandRegistry, drawer: Drawer) -> None:
        super().__init__()
        self._state = state
        self.list_model = HistoryModel(state)
        self.list_view = LazyListView(self.list_model, ItemDelegate(self))
        self.list_view.setAccessibleName(self.tr("History"))
        self.return_button = make_button(self.tr("Return to this point"), self._return_to_entry)
        help_label = ElidedLabel(
            "muted", self.tr("Undone actions can be redone until the next edit.")
        )
        footer = make_row(help_label, self.return_button)
        footer.setStretchFactor(help_label, 1)
        self.setLayout(make_column(self.list_view, footer, gap=5))
        self.setFocusProxy(self.list_view)
        drawer.add_page(self, self.tr("History"))
        self.list_view.row_selected.connect(self._open_entry)
        self.list_view.activated.connect(drawer.focus_canvas)
        state.project_changed.connect(self._reload_list)
        command_args = self.tr("History"), lambda: drawer.show_page(self), ("Ctrl+Shift+H",)
        commands.register_group("history list", [Command("history", Menu.EDIT, *command_args)])

    def showEvent(self, event: QEvent) -> None:
        self._reload_list()

    def _reload_list(self) -> None:
        if self.isVisible():
            self.list_model.reload_entries()
            self.return_button.setEnabled(False)

    def _open_entry(self, row_index: int) -> None:
        self.return_button.setEnabled(True)
        entry = self.list_model.entries[row_index]
        if entry.document_id and entry.document_id in self._state.document_ids:
            self._state.open_document(entry.document_id, entry.offset)

    def _return_to_entry(self) -> None:
        state = self._state
        with show_errors():
            if not state.sync_external_changes():  # otherwise unlisted actions would be undone
                entry = self.list_model.entries[self.list_view.currentIndex().row()]
                is_large = history.is_large_jump(state.project, entry)
                state.apply_change(
                    state.task_runner.run_operation(history.jump_to_entry, entry, is_large=is_large)
                )
        self.list_view.setFocus()
