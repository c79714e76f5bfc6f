"""The drawer page that lists likely label errors. The canvas shows the selected one."""

from PySide6.QtCore import QAbstractListModel, QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from annotator.domain.changes import Change
from annotator.domain.spans import Span
from annotator.finding.label_errors import (
    LabelError,
    dismiss_label_error,
    filter_unresolved,
    find_label_errors,
    fix_label_error,
)
from annotator.ui.commands import Command, CommandRegistry, Menu, format_key_event
from annotator.ui.dialogs.base import show_errors
from annotator.ui.list_views import ROOT_INDEX, ItemDelegate, ItemList, LazyListView, ModelIndex
from annotator.ui.panels.drawer import Drawer
from annotator.ui.panels.jobs import JobBar
from annotator.ui.state.project_state import ProjectState
from annotator.ui.widgets import (
    ElidedLabel,
    join_lines,
    make_button,
    make_column,
    make_key_hints,
    make_row,
)


class LabelErrorModel(QAbstractListModel):
    """The unresolved findings. Undoing a fix or a dismissal reopens its finding."""

    def __init__(self, state: ProjectState) -> None:
        super().__init__(state)
        self._project = state.project
        self._is_open_by_finding: dict[LabelError, bool] = {}
        self.open_findings: list[LabelError] = []

    def set_findings(self, findings: list[LabelError]) -> None:
        """Replace the model's contents with those of `findings` that are unresolved."""
        self._is_open_by_finding = dict.fromkeys(findings, True)
        self.recheck_findings(None)

    def recheck_findings(self, sentence_ids: frozenset[int] | None) -> list[LabelError]:
        """Recheck the findings in `sentence_ids`, or all if None. Return the reopened ones."""
        affected = [
            finding
            for finding in self._is_open_by_finding
            if sentence_ids is None or finding.sentence_id in sentence_ids
        ]
        unresolved = filter_unresolved(self._project, affected) if affected else []
        reopened = [finding for finding in unresolved if not self._is_open_by_finding[finding]]
        self._is_open_by_finding |= dict.fromkeys(affected, False) | dict.fromkeys(unresolved, True)
        if affected or (self.open_findings and not self._is_open_by_finding):
            self.beginResetModel()
            self.open_findings = [
                finding for finding, is_open in self._is_open_by_finding.items() if is_open
            ]
            self.endResetModel()
        return reopened

    def has_findings(self) -> bool:
        """Return whether the model holds any finding, resolved or not."""
        return bool(self._is_open_by_finding)

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.open_findings)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        finding = self.open_findings[index.row()]
        if role == ItemList.DETAIL_ROLE:
            return self._format_evidence(finding)
        if role != Qt.ItemDataRole.DisplayRole:
            return None

        def format_spans(spans: tuple[Span, ...]) -> str:
            return " + ".join(
                f"“{join_lines(finding.get_span_text(span))}” {span.label}" for span in spans
            )

        if not finding.old_spans:
            return self.tr("Add {0}").format(format_spans(finding.new_spans))
        if not finding.new_spans:
            return self.tr("Remove {0}").format(format_spans(finding.old_spans))
        return self.tr("Change {0} to {1}").format(
            format_spans(finding.old_spans), format_spans(finding.new_spans)
        )

    def _format_evidence(self, finding: LabelError) -> str:
        (labelled_count, other_count), reasons = finding.usage_counts, []
        if labelled_count or other_count:
            label = (finding.new_spans or finding.old_spans)[0].label
            template = self.tr("elsewhere {0} in {1:,} of {2:,}")
            reasons.append(template.format(label, labelled_count, labelled_count + other_count))
        if finding.confidence:
            reasons.append(self.tr("model {0:.0%}").format(finding.confidence))
        return " · ".join(reasons) or self.tr("the model sees nothing here")


class LabelErrorPanel(QWidget):
    """Finds likely label errors, and lets the user fix or dismiss each with one key."""

    def __init__(
        self, state: ProjectState, commands: CommandRegistry, drawer: Drawer, job_bar: JobBar
    ) -> None:
        super().__init__()
        self._state, self._drawer, self._job_bar = state, drawer, job_bar
        self.error_model = LabelErrorModel(state)
        self.list_view = LazyListView(self.error_model, ItemDelegate(self))
        self.list_view.setAccessibleName(self.tr("Likely mistakes"))
        self.list_view.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)
        self.list_view.placeholder = self.tr(
            "No mistakes are listed. “Check the labels” looks for them."
        )
        self.list_view.installEventFilter(self)
        self.count_label = ElidedLabel("muted")
        key_hints = make_key_hints(
            ("Space", self.tr("fix")), ("Del", self.tr("dismiss")), ("Enter", self.tr("edit"))
        )
        footer = make_row(
            key_hints,
            self.count_label,
            make_button(self.tr("Check the labels"), self._start_search),
        )
        footer.setStretchFactor(self.count_label, 1)
        self.setLayout(make_column(self.list_view, footer, gap=5))
        self.setFocusProxy(self.list_view)
        drawer.add_page(self, self.tr("Likely mistakes"))
        self.list_view.row_selected.connect(self._open_finding)
        self.list_view.activated.connect(drawer.focus_canvas)
        state.project_changed.connect(self._on_project_changed)
        command_args = (
            self.tr("Likely mistakes"),
            self._show_panel,
            ("Ctrl+Shift+M",),
            state.has_document,
        )
        commands.register_group("mistakes", [Command("mistakes", Menu.EDIT, *command_args)])

    def _show_panel(self) -> None:
        self._drawer.show_page(self)
        if not self.error_model.open_findings:
            self._start_search()

    def _start_search(self) -> None:
        if self._job_bar.is_idle():
            self._job_bar.start_job(
                self.tr("Checking the labels"), self._show_findings, find_label_errors
            )
        self.list_view.setFocus()

    def _show_findings(self, findings: list[LabelError]) -> None:
        self.error_model.set_findings(findings)
        self._select_row(0)
        if not self.list_view.hasFocus():
            self._state.notification_posted.emit(self.count_label.text())

    def _on_project_changed(self, change: Change) -> None:
        row_index = self.list_view.currentIndex().row()
        reopened = self.error_model.recheck_findings(
            None if change.is_structural else change.sentence_ids
        )
        if self.error_model.has_findings() and not self.list_view.currentIndex().isValid():
            self._select_row(
                self.error_model.open_findings.index(reopened[0]) if reopened else row_index
            )

    def _select_row(self, row_index: int) -> None:
        """Select `row_index`. The canvas follows only while the list has the keyboard focus."""
        self.count_label.setText(
            self.tr("Likely mistakes: {0:,}").format(len(self.error_model.open_findings))
        )
        self.list_view.blockSignals(not self.list_view.hasFocus())
        self.list_view.selectRow(min(max(row_index, 0), len(self.error_model.open_findings) - 1))
        self.list_view.blockSignals(False)

    def _open_finding(self, row_index: int) -> None:
        finding = self.error_model.open_findings[row_index]
        self._state.go_to_range(
            finding.document_id, *(*finding.old_spans, finding.extent)[0].key[:2]
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and self.list_view.selectedIndexes():
            self._open_finding(self.list_view.currentIndex().row())
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        operations = {
            "Space": fix_label_error,
            "Del": dismiss_label_error,
            "Backspace": dismiss_label_error,
        }
        operation = operations.get(format_key_event(event))
        if operation and self.list_view.selectedIndexes() and not event.isAutoRepeat():
            with show_errors():
                finding = self.error_model.open_findings[self.list_view.currentIndex().row()]
                self._state.apply_change(operation(self._state.project, finding))
        return operation is not None
