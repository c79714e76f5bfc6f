"""The commands of the Team menu. Their imports are lazy, to keep start-up fast."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from annotator.collaboration import conflicts
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.dialogs.base import get_project_name_filter
from annotator.ui.panels.jobs import JobBar
from annotator.ui.state.project_state import ProjectState

if TYPE_CHECKING:
    from annotator.collaboration.agreement import PairAgreement
    from annotator.collaboration.assignments import Packet
    from annotator.collaboration.merge import MergeResult


class CollaborationController(QObject):
    """Provides the Team menu, and warns when the cursor enters a conflicting sentence."""

    def __init__(
        self, parent: QWidget, state: ProjectState, commands: CommandRegistry, job_bar: JobBar
    ) -> None:
        super().__init__(parent)
        self._parent_widget = parent
        self._state = state
        self._commands = commands
        self._job_bar = job_bar
        self._checked_sentence_id = 0
        self._register_commands()
        state.cursor_moved.connect(self._warn_about_conflict)

    def _register_commands(self) -> None:
        def is_ready() -> bool:
            return self._job_bar.is_idle() and bool(self._state.document_ids)

        name_title = self.tr("Annotating as {0}…").format(self._state.project.annotator)
        specs = (
            ("name", name_title, self._open_name_dialog, (), lambda: True),
            ("split", self.tr("Split into packets…"), self._open_split_dialog, (), is_ready),
            (
                "merge",
                self.tr("Merge colleagues' projects…"),
                self._choose_merge_files,
                (),
                self._job_bar.is_idle,
            ),
            ("agreement", self.tr("Measure agreement"), self._measure_agreement, (), is_ready),
            (
                "settle",
                self.tr("Settle disagreements"),
                self._open_conflict_dialog,
                ("Ctrl+D",),
                is_ready,
            ),
        )
        self._commands.register_group(
            "team", [Command(spec[0], Menu.TEAM, *spec[1:]) for spec in specs]
        )

    def _open_name_dialog(self) -> None:
        from annotator.ui.collaboration.dialogs import AnnotatorNameDialog

        dialog = AnnotatorNameDialog(self._parent_widget, self._state.project)
        dialog.accepted.connect(self._register_commands)
        dialog.open()

    def _open_split_dialog(self) -> None:
        from annotator.ui.collaboration.dialogs import SplitDialog

        dialog = SplitDialog(self._parent_widget)
        dialog.accepted.connect(
            lambda: self._start_split(dialog.get_annotators(), dialog.get_options())
        )
        dialog.open()

    def _start_split(self, names: list[str], options: dict[str, Any]) -> None:
        from annotator.collaboration.assignments import split_project

        title = self.tr("Folder for the packets")
        project_directory = self._state.project.path.parent
        if output_directory := QFileDialog.getExistingDirectory(
            self._parent_widget, title, str(project_directory)
        ):
            title = self.tr("Writing packets")
            self._job_bar.start_job(
                title, self._on_split_finished, split_project, output_directory, names, **options
            )

    def _on_split_finished(self, written_packets: list[Packet]) -> None:
        message = self.tr("Packets written: {1}. Send each person theirs, from the folder {0}.")
        self._state.notification_posted.emit(
            message.format(written_packets[0].path.parent.name, len(written_packets))
        )

    def _choose_merge_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(
            self._parent_widget,
            self.tr("Merge colleagues' projects"),
            str(self._state.project.path.parent),
            get_project_name_filter(),
        )
        if names:
            self.merge_projects([Path(name) for name in names])

    def merge_projects(self, paths: list[Path]) -> None:
        """Start a job that merges the projects at `paths` into the open project."""
        from annotator.collaboration.merge import merge_projects

        self._job_bar.start_job(self.tr("Merging"), self._on_merge_finished, merge_projects, paths)

    def _on_merge_finished(self, result: MergeResult) -> None:
        self._state.apply_change(result.change)
        message = self.tr("Sentences merged: {0:,} · new documents: {1:,} · notes: {2:,}")
        message = message.format(result.sentence_count, result.document_count, result.note_count)
        if result.is_empty():
            message = self.tr("There was nothing new to merge.")
        if result.conflict_count:
            template = self.tr("Disagreements: {0:,}. {1} settles them.")
            message += "\n" + template.format(
                result.conflict_count, self._commands.get_key_name("settle")
            )
        self._state.notification_posted.emit(message)

    def _measure_agreement(self) -> None:
        from annotator.collaboration.agreement import compute_agreement

        self._job_bar.start_job(
            self.tr("Comparing"), self._on_agreement_measured, compute_agreement
        )

    def _on_agreement_measured(self, pairs: list[PairAgreement]) -> None:
        from annotator.ui.collaboration.dialogs import AgreementDialog

        if pairs:
            AgreementDialog(self._parent_widget, pairs).open()
        else:
            self._state.notification_posted.emit(
                self.tr("No sentence has been reviewed by two people yet.")
            )

    def _open_conflict_dialog(self) -> None:
        from annotator.ui.collaboration.conflict_dialog import ConflictDialog

        if conflict_keys := self._state.task_runner.run_query(conflicts.list_conflict_keys):
            ConflictDialog(self._parent_widget, self._state, conflict_keys).open()
        else:
            self._state.notification_posted.emit(self.tr("There is no disagreement to settle."))

    def _warn_about_conflict(self) -> None:
        """Notify the user of a conflict in the current sentence, since Enter would resolve it."""
        state, sentence = self._state, self._state.sentence
        if sentence.id != self._checked_sentence_id and not state.is_reviewed(sentence):
            self._checked_sentence_id = sentence.id
            if conflicts.list_conflict_keys(state.project, sentence.id):
                message = self.tr("Annotators disagree on this sentence. {0} shows their versions.")
                state.notification_posted.emit(
                    message.format(self._commands.get_key_name("settle"))
                )
