"""Run one long background job at a time, with progress and cancellation."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from annotator.ui.dialogs.base import show_error
from annotator.ui.state.project_state import ProjectState
from annotator.ui.tasks.task_runner import TaskRunner
from annotator.ui.widgets import make_label, make_progress_bar, make_row, make_tool_button
from annotator.workers.messages import JobProgress


class JobBar(QWidget):
    """Runs a background job and shows its progress in the status bar."""

    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._state = state
        self.runner = TaskRunner(self, state.project, lambda: state.task_runner.is_waiting)
        self.runner.progressed.connect(self._show_progress)
        self.runner.succeeded.connect(self._on_job_succeeded)
        self.runner.failed.connect(self._on_job_failed)
        self._on_finished: Callable[[Any], object] = lambda result: None
        self._on_error: Callable[[str], object] = show_error
        self._title_label, self._progress_bar = make_label(), make_progress_bar()
        self._progress_bar.setFixedWidth(160)
        self.cancel_button = make_tool_button(self.tr("Cancel"), self.runner.cancel_job)
        self.setLayout(make_row(self._title_label, self._progress_bar, self.cancel_button))
        self.hide()

    def is_idle(self) -> bool:
        """Return whether no job is running."""
        return not self.runner.is_pending()

    def warn_if_busy(self) -> bool:
        """If a job is running, notify the user and return True."""
        if not self.is_idle():
            self._state.notification_posted.emit(
                self.tr("Wait for the running job to end, or cancel it.")
            )
        return not self.is_idle()

    def start_job(
        self,
        title: str,
        on_finished: Callable[[Any], object],
        operation: Callable[..., object],
        *args: object,
        on_error: Callable[[str], object] = show_error,
        **kwargs: object,
    ) -> None:
        """Run `operation(project, *args, **kwargs)` as a `Job`, with `title` in the status bar.

        Pass its result to `on_finished`, or its untranslated error message to `on_error`.
        """
        assert self.is_idle()
        self._on_finished, self._on_error = on_finished, on_error
        self._state.task_runner.has_job = True
        self._title_label.setText(title)
        self._progress_bar.setRange(0, 0)
        self.show()
        self.runner.start_job(operation, *args, **kwargs)

    def stop_job(self) -> None:
        """Kill the running job, if any, without calling its callbacks."""
        self.runner.kill_job()
        self._set_idle()

    def _set_idle(self) -> None:
        self._state.task_runner.has_job = False
        self.hide()

    def _show_progress(self, progress: JobProgress) -> None:
        self._progress_bar.setRange(0, 100 if progress.done else 0)
        self._progress_bar.setValue(100 * progress.done // max(progress.total, 1))

    def _on_job_succeeded(self, result: object) -> None:
        self._set_idle()
        if result is None:
            self._state.notification_posted.emit(self.tr("Cancelled. Nothing was changed."))
        else:
            self._on_finished(result)

    def _on_job_failed(self, message: str) -> None:
        self._set_idle()
        self._on_error(message)
