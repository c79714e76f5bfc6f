"""The document list, with review progress and a filter."""

import math
import time
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from annotator.project import Project
from annotator.ui import theme
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.dialogs.base import show_error
from annotator.ui.list_views import ROOT_INDEX, ItemDelegate, ItemList, LazyListView, ModelIndex
from annotator.ui.state.project_state import ProjectState
from annotator.ui.tasks.task_runner import TaskRunner
from annotator.ui.widgets import ElidedLabel, make_column, make_row

_PROGRESS_ROLE = ItemList.COLOUR_ROLE + 1
_FILTER_DEBOUNCE_MS = 150
_MAX_SYNC_FILTER_SENTENCES = 10_000  # this many are filtered within a frame
_LOAD_BUDGET_SECONDS = 0.015  # per repaint; counting a book's sentences takes 0.007
_LOAD_RESUME_DELAY_MS = 10
_MAX_CACHED_ROWS = 500


class DocumentListModel(QAbstractListModel):
    """The listed documents. Names and progress are loaded only for visible rows."""

    def __init__(self, state: ProjectState) -> None:
        super().__init__(state)
        self._state = state
        self._cache: dict[int, tuple[str, int, int]] = {}
        self._stale_cache: dict[int, tuple[str, int, int]] = {}
        self._load_seconds = 0.0
        self._resume_timer = QTimer(self, singleShot=True, interval=_LOAD_RESUME_DELAY_MS)
        self._resume_timer.timeout.connect(self._resume_loading)
        state.progress_changed.connect(self._on_progress_changed)

    def set_documents(self, document_ids: Sequence[int]) -> None:
        """List `document_ids`, and invalidate the cached names and progress."""
        self._stale_cache, self._cache = self._cache or self._stale_cache, {}
        if document_ids is self._state.listed_document_ids:
            self._load_seconds = math.inf  # paint the change itself before reloading rows
            self._resume_timer.start()
        else:
            self.beginResetModel()
            self._state.listed_document_ids = document_ids
            self.endResetModel()

    def find_model_index(self, document_id: int) -> QModelIndex:
        """Return the model index of `document_id`, which is invalid if it is not listed."""
        document_ids = self._state.listed_document_ids
        row_index = bisect_left(document_ids, document_id)
        return (
            self.index(row_index)
            if document_id in document_ids[row_index : row_index + 1]
            else ROOT_INDEX
        )

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self._state.listed_document_ids)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role not in (Qt.ItemDataRole.DisplayRole, ItemList.DETAIL_ROLE, _PROGRESS_ROLE):
            return None
        name, reviewed_count, sentence_count = self._get_row_data(
            self._state.listed_document_ids[index.row()]
        )
        detail = f"{reviewed_count:,}/{sentence_count:,}" if sentence_count else ""
        return {
            ItemList.DETAIL_ROLE: detail,
            _PROGRESS_ROLE: reviewed_count / max(sentence_count, 1),
        }.get(role, name)

    def _get_row_data(self, document_id: int) -> tuple[str, int, int]:
        """Return the name, reviewed count and sentence count of `document_id`.

        Once a repaint has used `_LOAD_BUDGET_SECONDS`, return stale values until the next one.
        """
        if document_id not in self._cache:
            self._resume_timer.start()
            if self._load_seconds > _LOAD_BUDGET_SECONDS:
                return self._stale_cache.get(document_id, ("", 0, 0))
            if len(self._cache) > _MAX_CACHED_ROWS:
                self._cache.clear()
            project, started_at = self._state.project, time.thread_time()
            name = project.get_document_name(document_id)
            self._cache[document_id] = name, *project.get_review_progress(document_id)
            self._load_seconds += time.thread_time() - started_at
        return self._cache[document_id]

    def _resume_loading(self) -> None:
        load_seconds, self._load_seconds = self._load_seconds, 0.0
        if load_seconds > _LOAD_BUDGET_SECONDS:
            self._emit_data_changed()

    def _emit_data_changed(self) -> None:
        if self.rowCount():
            self.dataChanged.emit(self.index(0), self.index(self.rowCount() - 1))

    def _on_progress_changed(self, document_id: int, reviewed_delta: int) -> None:
        if document_id in self._cache:
            name, reviewed_count, sentence_count = self._cache[document_id]
            self._cache[document_id] = name, reviewed_count + reviewed_delta, sentence_count
            self.dataChanged.emit(
                self.find_model_index(document_id), self.find_model_index(document_id)
            )


class DocumentDelegate(ItemDelegate):
    """Paints a document's review progress as a pie before its name."""

    def paint_decoration(self, painter: QPainter, box: QRectF, index: ModelIndex) -> QRectF:
        """Paint the progress pie, and return the remaining part of `box`."""
        scheme, fraction = theme.get_scheme(), index.data(_PROGRESS_ROLE)
        pie_box = QRectF(box.left(), box.center().y() - 6, 12, 12)
        painter.setPen(QPen(theme.with_opacity(scheme.muted, 0.5), 1.2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(pie_box)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(scheme.success if fraction == 1 else scheme.accent))
        painter.drawPie(pie_box, 90 * 16, -round(fraction * 360 * 16))
        return box.adjusted(21, 0, 0, 0)


class DocumentPanel(QWidget):
    """The left pane: the filterable document list and the import and export buttons."""

    def __init__(self, state: ProjectState, commands: CommandRegistry, canvas: QWidget) -> None:
        super().__init__()
        self._state, self._canvas = state, canvas
        self.list_model = DocumentListModel(state)
        self._document_ids = state.document_ids
        self._filter_runner = TaskRunner(self, state.project)
        self._filter_runner.succeeded.connect(self._show_matches)
        self._filter_runner.failed.connect(show_error)
        self.filter_edit = QLineEdit(placeholderText=self.tr("Filter"), clearButtonEnabled=True)
        self.status_combo = QComboBox()
        self.status_combo.addItems([self.tr("All"), self.tr("To do"), self.tr("Done")])
        self.status_combo.setAccessibleName(self.tr("Progress"))
        self.filter_edit.setAccessibleName(self.tr("Filter the documents"))
        self.list_view = LazyListView(self.list_model, DocumentDelegate(self))
        self.list_view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list_view.setAccessibleName(self.tr("Documents"))
        name_label = ElidedLabel("title", state.project.path.stem)
        buttons = make_row(
            commands.create_button("import", self.tr("Import"), "import"),
            commands.create_button("export", self.tr("Export"), "export"),
        )
        filters = make_row(self.filter_edit, self.status_combo, gap=6)
        self.setLayout(
            make_column(name_label, filters, self.list_view, buttons, margin=(12, 12), gap=10)
        )
        debounce_timer = QTimer(self, singleShot=True, interval=_FILTER_DEBOUNCE_MS)
        debounce_timer.timeout.connect(self._apply_filter)
        self.filter_edit.textChanged.connect(lambda: debounce_timer.start())
        self.filter_edit.returnPressed.connect(self._open_first_match)
        self.status_combo.currentIndexChanged.connect(self._apply_filter)
        self.status_combo.activated.connect(lambda: canvas.setFocus())
        self.list_view.pressed.connect(lambda index: self._open_document(index.row()))
        title = self.tr("Filter the documents")
        command = Command("filter", Menu.GO, title, self.filter_edit.setFocus, ("Ctrl+P",))
        commands.register_group("documents", [command])
        state.structure_changed.connect(self._apply_filter)
        state.document_opened.connect(self._select_open_document)
        self._apply_filter()

    def _apply_filter(self) -> None:
        state, name = self._state, self.filter_edit.text().strip()
        finished = (None, False, True)[self.status_combo.currentIndex()]
        find_matches = partial(Project.list_document_ids, name=name, finished=finished)
        self._filter_runner.discard_task()
        if not name and finished is None:
            self.list_model.set_documents(state.document_ids)
        elif state.sentence_count <= _MAX_SYNC_FILTER_SENTENCES:
            self.list_model.set_documents(find_matches(state.project))
        else:
            if state.document_ids is not self._document_ids:
                self.list_model.set_documents([])  # some listed documents may have been removed
            self._filter_runner.start_query(find_matches)
        self._document_ids = state.document_ids
        is_filtered = state.document_ids and not self._filter_runner.is_pending()
        self.list_view.placeholder = self.tr("No documents match.") if is_filtered else ""
        self._select_open_document()

    def _show_matches(self, document_ids: list[int]) -> None:
        self.list_view.placeholder = self.tr("No documents match.")
        self.list_model.set_documents(document_ids)
        self._select_open_document()

    def _select_open_document(self) -> None:
        if self._state.has_document():
            self.list_view.setCurrentIndex(
                self.list_model.find_model_index(self._state.document_model.document.id)
            )

    def _open_first_match(self) -> None:
        self._apply_filter()
        if future := self._filter_runner.future:
            self._filter_runner.discard_task()
            self._show_matches(self._state.task_runner.wait_for_result(future))
        if self._state.listed_document_ids:
            self._open_document(0)

    def _open_document(self, row_index: int) -> None:
        document_id = self._state.listed_document_ids[row_index]
        self._canvas.setFocus()  # first, so that an edited field is saved to the old document
        self._state.open_document(document_id)
