"""Run one-off work in a worker process or a thread, and signal its outcome."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QDialog

from annotator.errors import UserError
from annotator.project import Project
from annotator.ui.tasks.worker_client import WorkerClient
from annotator.workers.jobs import Job, query_in_thread
from annotator.workers.messages import JobProgress

_DEBOUNCE_MS = 40


class TaskRunner(QObject):
    """Runs one task at a time on `project`. A new task discards the previous one.

    If `parent` is a dialog, closing it discards the task. The outcome is postponed while
    `should_defer` returns True.
    """

    progressed = Signal(JobProgress)
    succeeded = Signal(object)
    """Emitted with the task's result, which is None after `cancel_job`."""
    failed = Signal(object)
    """Emitted with the untranslated error message. `Signal(str)` would drop its key."""

    def __init__(
        self,
        parent: QObject,
        project: Project | Path,
        should_defer: Callable[[], bool] = lambda: False,
    ) -> None:
        super().__init__(parent)
        self._project = project
        self.client = WorkerClient(
            self, self._handle_message, lambda item: isinstance(item, Future) and should_defer()
        )
        self.future: Future[Any] | None = None
        """The future of the running task."""
        self._job: Job | None = None
        self._start_scheduled_job: Callable[[], None] = lambda: None
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(lambda: self._start_scheduled_job())
        if isinstance(parent, QDialog):
            parent.finished.connect(self.discard_task)

    def is_pending(self) -> bool:
        """Return whether a task is scheduled or running."""
        return self.future is not None or self._debounce_timer.isActive()

    def start_job(self, operation: Callable[..., object], /, *args: Any, **kwargs: Any) -> None:
        """Run `operation(project, *args, **kwargs)` as a `Job`."""
        self.discard_task()
        post_message = self.client.open_channel()
        self._job = Job(post_message, self._project, operation, *args, **kwargs)
        self.future = self._job.future
        self.future.add_done_callback(post_message)

    def schedule_job(self, operation: Callable[..., object], /, *args: Any, **kwargs: Any) -> None:
        """Call `start_job` after a short delay, so that a burst of calls starts one process.

        `operation`, `args` and `kwargs` are passed on.
        """
        self.discard_task()
        self._start_scheduled_job = partial(self.start_job, operation, *args, **kwargs)
        self._debounce_timer.start()

    def start_query(self, function: Callable[[Project], object]) -> None:
        """Run `function(project)` in a thread with a read-only connection."""
        assert isinstance(self._project, Project)
        self.discard_task()
        self.future = query_in_thread(self._project, function)
        self.future.add_done_callback(self.client.open_channel())

    def cancel_job(self) -> None:
        """Ask the running job to stop. Its outcome is still signalled."""
        if self._job:
            self._job.cancel()

    def discard_task(self) -> None:
        """Cancel the task and ignore its outcome. A job gets time to delete its temporary files."""
        self.cancel_job()
        self._clear_task()

    def kill_job(self) -> None:
        """Kill the running job immediately, and ignore its outcome."""
        if self._job:
            self._job.stop()
        self._clear_task()

    def _clear_task(self) -> None:
        self._debounce_timer.stop()
        self.client.close_channel()
        self._job, self.future, self._start_scheduled_job = None, None, lambda: None

    def _handle_message(self, message: JobProgress | Future[Any]) -> None:
        if isinstance(message, JobProgress):
            self.progressed.emit(message)
            return
        self._clear_task()  # the process exits by itself, which is slow after a large job
        try:
            result = message.result()
        except UserError as error:
            self.failed.emit(str(error))
        else:
            self.succeeded.emit(result)
