"""The commands of the Session menu."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from annotator.sessions import machine
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.panels.jobs import JobBar
from annotator.ui.sessions.auto_label_dialog import AutoLabelDialog
from annotator.ui.sessions.controller import SessionController, SessionSummary
from annotator.ui.sessions.dialogs import SessionConfigDialog, SessionSummaryDialog
from annotator.ui.state.project_state import ProjectState


class SessionMenu(QObject):
    """Registers the session commands.

    Create it before the other controllers, so that the answer commands take precedence for
    shared keys while a question is open.
    """

    def __init__(
        self,
        parent: QWidget,
        state: ProjectState,
        commands: CommandRegistry,
        controller: SessionController,
        job_bar: JobBar,
    ) -> None:
        super().__init__(parent)
        self._parent_widget = parent
        self._state = state
        self._commands = commands
        self._job_bar = job_bar

        def has_item() -> object:
            return controller.queue.current

        def can_answer_no() -> bool:
            """Return False while another span is focused, so that Delete applies to it."""
            item = controller.get_item_at_cursor()
            if (
                not (controller.has_question() and item and item.span)
                or item in controller.queue.finished
            ):
                return False
            return state.cursor.focus in (None, item.span.key)

        def can_label() -> bool:
            return job_bar.is_idle() and state.reviewed_count < state.sentence_count

        def open_config_dialog() -> None:
            SessionConfigDialog(parent, state, controller.start_session).open()

        def open_auto_label_dialog() -> None:
            AutoLabelDialog(parent, state, job_bar).open()

        answer_yes = partial(controller.answer_question, True)
        answer_no = partial(controller.answer_question, False)
        queue_specs = (
            (
                "start",
                self.tr("Start a session…"),
                open_config_dialog,
                ("Ctrl+R",),
                state.has_document,
            ),
            ("skip", self.tr("Skip"), controller.skip_item, ("Alt+Right",), has_item),
            (
                "back",
                self.tr("Go back"),
                controller.go_to_previous,
                ("Alt+Left",),
                lambda: controller.queue.index,
            ),
            ("flag", self.tr("Flag and skip"), controller.flag_item, ("Alt+F",), has_item),
            (
                "yes",
                self.tr("Answer yes"),
                answer_yes,
                ("Space", "Enter", "Return"),
                controller.has_question,
            ),
            ("no", self.tr("Answer no"), answer_no, ("Del", "Backspace"), can_answer_no),
            ("end", self.tr("End the session"), controller.end_session, (), controller.is_running),
        )
        commands.register_group(
            "queue", [Command(f"queue-{spec[0]}", Menu.SESSION, *spec[1:]) for spec in queue_specs]
        )
        overview_specs = (
            (
                "label-rest",
                self.tr("Label the rest…"),
                open_auto_label_dialog,
                ("Ctrl+Shift+R",),
                can_label,
            ),
            (
                "unlabel",
                self.tr("Remove the machine labels"),
                self._remove_machine_labels,
                (),
                job_bar.is_idle,
            ),
            (
                "dashboard",
                self.tr("Dashboard"),
                self._show_dashboard,
                ("Ctrl+Shift+D",),
                state.has_document,
            ),
        )
        commands.register_group(
            "overview", [Command(spec[0], Menu.SESSION, *spec[1:]) for spec in overview_specs]
        )
        controller.session_ended.connect(self._show_summary)

    def _show_summary(self, summary: SessionSummary) -> None:
        SessionSummaryDialog(self._parent_widget, self._state, self._commands, summary).open()

    def _remove_machine_labels(self) -> None:
        self._job_bar.start_job(
            self.tr("Removing the machine labels"),
            self._state.apply_change,
            machine.remove_machine_labels,
        )

    def _show_dashboard(self) -> None:
        # pyqtgraph takes 0.3 s
        self._state.task_runner.preload_module("annotator.ui.dashboard.window")
        from annotator.ui.dashboard.window import Dashboard

        open_dashboards = (
            window for window in self._parent_widget.findChildren(Dashboard) if window.isVisible()
        )
        dashboard = next(open_dashboards, None) or Dashboard(self._parent_widget, self._state)
        dashboard.show()
        dashboard.raise_()
        dashboard.activateWindow()
