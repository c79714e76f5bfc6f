"""Wait for a task while the window keeps painting.

Some tasks must finish before the next input is handled, such as a write blocked by
another process or the undo of a large action. Meanwhile Qt queues key and mouse events,
and delivers them in order afterwards.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from importlib import import_module

from PySide6.QtCore import QCoreApplication, QEventLoop, QObject, Signal

from annotator.project import Project
from annotator.workers import jobs

_REPAINT_DELAY_SECONDS = 0.03  # shorter waits, such as for one import transaction, need no repaint
_NOTIFY_DELAY_SECONDS = 0.4  # the notification is then repeated every second
_REPAINT_INTERVAL_SECONDS = 0.01


class BlockingTaskRunner(QObject):
    """Runs tasks and lock waits to completion, processing only non-input events meanwhile."""

    notification_posted = Signal(str)
    """Emitted with a message for the user, or with "" when the wait ends."""

    def __init__(self, parent: QObject, project: Project) -> None:
        super().__init__(parent)
        self._project, self._default_wait_policy = project, project.database.busy_handler
        self.is_waiting = False
        """True during a wait. Handlers that run then must not modify the `ProjectState`."""
        self.has_job = False
        """Whether a job of this window is running, for which writes wait without a timeout."""
        self._skips_lock_wait = False
        self._last_notified_second: int | None = None
        project.database.busy_handler = self._should_keep_waiting

    def run_operation[T](self, operation: Callable[..., T], *args: object, is_large: bool) -> T:
        """Return `operation(project, *args)`, run in a worker process if `is_large`.

        Raise `UserError` if the worker fails.
        """
        if not is_large:
            return operation(self._project, *args)
        return self.wait_for_result(jobs.run_in_process(self._project, operation, *args))

    def run_query[T](self, function: Callable[..., T], *args: object) -> T:
        """Return `function(project, *args)`, run in a thread. Use it for slow reads."""
        return self.wait_for_result(jobs.query_in_thread(self._project, function, *args))

    def preload_module(self, module_name: str) -> None:
        """Import `module_name` in a thread, so that a later import statement does not block."""
        self.wait_for_result(jobs.run_in_thread(import_module, module_name))

    def wait_for_result[T](self, future: Future[T]) -> T:
        """Wait for `future` while repainting, and return its result."""
        started_at = time.monotonic()
        while not wait([future], _REPAINT_INTERVAL_SECONDS).done:
            self._on_wait_tick(time.monotonic() - started_at)
        self.clear_notification()
        return future.result()

    def process_events(self) -> None:
        """Process non-input events. Call this between the steps of slow UI-thread work."""
        was_waiting, self.is_waiting = self.is_waiting, True
        try:
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        finally:
            self.is_waiting = was_waiting

    def clear_notification(self) -> None:
        """Clear the wait notification, if one is displayed."""
        if self._last_notified_second is not None:
            self._last_notified_second = None
            self.notification_posted.emit("")

    @contextmanager
    def without_lock_wait(self) -> Iterator[None]:
        """Make writes in the block fail instead of waiting for the write lock."""
        self._skips_lock_wait = True
        try:
            yield
        finally:
            self._skips_lock_wait = False

    def _should_keep_waiting(self, elapsed: float) -> bool:
        if elapsed > _REPAINT_DELAY_SECONDS:
            if self._skips_lock_wait:
                return False
            self._on_wait_tick(elapsed)
        return self._default_wait_policy(elapsed) or self.has_job

    def _on_wait_tick(self, elapsed: float) -> None:
        if elapsed > _NOTIFY_DELAY_SECONDS and self._last_notified_second != int(elapsed):
            self._last_notified_second = int(elapsed)
            self.notification_posted.emit(self.tr("One moment… The keys that you press are kept."))
        self.process_events()
