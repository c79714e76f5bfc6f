"""Run long operations, such as imports and exports, in a worker process or thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from annotator.domain.progress import ProgressCallback
from annotator.errors import UserError
from annotator.messages import Message
from annotator.project import Project
from annotator.storage.bulk_insert import raise_gc_threshold
from annotator.workers.messages import JobFinished, JobProgress, WorkerFailure
from annotator.workers.process import MessageCallback, WorkerProcess

_CANCEL_MESSAGE = "cancel"
_CANCEL_TIMEOUT_SECONDS = 10.0  # Time for a cancelled job to clean up before it is killed.


class Job:
    """Runs `operation(project, *arguments, progress=…, **options)` in a worker process.

    If `project` is a `Project`, the worker reopens it. If it is a path, `operation` receives the
    path. `on_progress` is called on a background thread with each `JobProgress`. `future` gets the
    result, which is `None` for a cancelled job, or a `UserError` for any failure.
    """

    def __init__(
        self,
        on_progress: MessageCallback,
        project: Project | Path,
        operation: Callable[..., object],
        /,
        *arguments: object,
        **options: object,
    ) -> None:
        self.future: Future[Any] = Future()
        self._on_progress, self._is_cancelled = on_progress, False
        self._worker_assigned = threading.Event()
        if isinstance(project, Project):
            operation = partial(_run_with_project, operation, project.annotator)
            project = project.path
        self.worker = WorkerProcess(self._handle_message, _run_job, is_job=True)
        self._worker_assigned.set()
        # Send the arguments through the pipe: `Process.start` with large arguments blocks until the
        # process has booted.
        self.worker.send((operation, (project, *arguments), options))

    def cancel(self) -> None:
        """Request cancellation, and kill the worker after `_CANCEL_TIMEOUT_SECONDS`."""
        self._is_cancelled = True
        self.worker.send(_CANCEL_MESSAGE)
        kill_timer = threading.Timer(_CANCEL_TIMEOUT_SECONDS, self.worker.process.kill)
        kill_timer.daemon = True
        kill_timer.start()

    def stop(self) -> None:
        """Kill the worker immediately, and leave `future` unfinished."""
        self.worker.stop()

    def _handle_message(self, message: object) -> None:
        self._worker_assigned.wait()
        if self.future.done():
            return
        match message:
            case JobProgress():
                self._on_progress(message)
            case JobFinished():
                self.future.set_result(message.result)
            case WorkerFailure():
                self.future.set_exception(UserError(message.message))
            case None if self._is_cancelled:
                self.future.set_result(None)
            case None:
                summary = Message("The work stopped unexpectedly. Nothing is left half done.")
                self._handle_message(WorkerFailure.build(summary, self.worker.exit_reason))


class _JobCancelledError(Exception):
    pass


def _run_with_project(
    operation: Callable[..., object], annotator: str, path: Path, /, *arguments: Any, **options: Any
) -> object:
    with Project(path, annotator=annotator) as project:
        return operation(project, *arguments, **options)


def _run_job(pipe: Connection) -> None:
    def report_progress(task: str, done: int, total: int) -> None:
        if pipe.poll():
            raise _JobCancelledError
        pipe.send(JobProgress(task, done, total))

    operation, arguments, options = pipe.recv()
    try:
        result = operation(*arguments, progress=report_progress, **options)
        result_message: object = JobFinished(result)
    except _JobCancelledError:
        result_message = JobFinished(None)
    except UserError as error:
        result_message = WorkerFailure(str(error))
    pipe.send(result_message)


def run_in_thread[T](function: Callable[..., T], *arguments: object) -> Future[T]:
    """Run `function(*arguments)` in a new thread, and return its future.

    Use this for work dominated by SQLite or disk I/O, which releases the GIL to the UI thread.
    """
    executor = ThreadPoolExecutor(1)
    future = executor.submit(function, *arguments)
    executor.shutdown(wait=False)
    return future


def query_in_thread[T](
    project: Project, function: Callable[..., T], *arguments: object
) -> Future[T]:
    """Run `function(project, *arguments)` in a thread with its own read-only connection."""

    def run_query() -> T:
        with Project(project.path, annotator=project.annotator, read_only=True) as reader:
            return function(reader, *arguments)

    return run_in_thread(run_query)


def run_in_process[T](
    project: Project, operation: Callable[..., T], *arguments: object
) -> Future[T]:
    """Run `operation(project, *arguments)` as a `Job` without progress, and return its future."""
    return Job(lambda _: None, project, _run_without_progress, operation, *arguments).future


def _run_without_progress(
    project: Project,
    operation: Callable[..., object],
    *arguments: object,
    progress: ProgressCallback,
) -> object:
    with raise_gc_threshold():
        return operation(project, *arguments)
