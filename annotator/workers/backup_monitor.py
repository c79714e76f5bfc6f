"""Monitor an open project file: detect that it has moved, and schedule automatic backups."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue

from annotator.errors import CorruptProjectError, UserError
from annotator.maintenance.verified_backups import update_backups
from annotator.messages import Message
from annotator.project import Project
from annotator.storage import backups
from annotator.storage.connection import is_writable, translate_errors
from annotator.workers.messages import JobFinished, WorkerFailure
from annotator.workers.process import MessageCallback, Priority, WorkerProcess, lower_priority

_POLL_INTERVAL_SECONDS = 2.0
_FIRST_BACKUP_DELAY_SECONDS = 20.0  # The delay leaves the CPU to the models at start-up.
_BACKUP_INTERVAL_SECONDS = 600.0
_MAX_BACKUP_BYTES_PER_SECOND = 1 << 20  # Lengthens the interval for a large project.


@dataclass(frozen=True)
class FileMoved:
    """The project file was moved, deleted or replaced.

    The monitor's open `Project` can still read all of its data.
    """


class BackupMonitor:
    """Polls the project file at `path`, and backs it up in a worker process.

    `on_message` is called on a background thread with `FileMoved`, `CorruptProjectError` or
    `WorkerFailure`.
    """

    def __init__(self, on_message: MessageCallback, path: Path) -> None:
        self._on_message = on_message
        self._project = Project(path.absolute())
        self.worker: WorkerProcess | None = None
        self._next_backup_time = time.monotonic() + _FIRST_BACKUP_DELAY_SECONDS
        self._revision: object = None
        self._backed_up_revision: object = None  # At the last start of a worker.
        self._worker_results: SimpleQueue[object] = SimpleQueue()
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._run_poll_loop, daemon=True)
        self._thread.start()

    def stop(self) -> Project:
        """Stop polling, and return the project, still open, for use by another thread."""
        self._stop_event.set()
        self._thread.join()
        return self._project

    def close(self) -> None:
        """Stop polling, kill a running backup, delete its partial files and close the project."""
        self.stop()
        if self.worker:
            self.worker.stop()
            with suppress(OSError):
                backups.delete_orphaned_temp_files(backups.get_backup_directory(self._project.path))
        self._project.close()

    def _run_poll_loop(self) -> None:
        database = self._project.database
        while not self._stop_event.wait(_POLL_INTERVAL_SECONDS):
            if database.is_file_moved():
                with suppress(UserError):
                    database.checkpoint_wal()
                self._on_message(FileMoved())
                return
            if self.worker and not self._worker_results.empty():
                self._handle_worker_result(self.worker, self._worker_results.get())
            try:
                self._poll_project(database.path)
            except UserError as error:
                self._on_message(
                    error if isinstance(error, CorruptProjectError) else WorkerFailure(str(error))
                )

    def _poll_project(self, path: Path) -> None:
        """Checkpoint the WAL if the project is idle, and start a backup if one is due."""
        with translate_errors(path):
            revision = backups.get_state_fingerprint(self._project.database.raw_connection)
        previous_revision, self._revision = self._revision, revision
        if self._revision == previous_revision and is_writable(path):
            self._project.database.checkpoint_wal()  # Keeps a copy of the open file complete.
        if (
            time.monotonic() >= self._next_backup_time
            and self._revision != self._backed_up_revision
            and not self.worker
        ):
            self._next_backup_time = time.monotonic() + max(
                _BACKUP_INTERVAL_SECONDS, path.stat().st_size / _MAX_BACKUP_BYTES_PER_SECOND
            )
            self._backed_up_revision = self._revision
            self._worker_results = SimpleQueue()
            self.worker = WorkerProcess(
                self._worker_results.put, _run_backup_worker, path, is_job=True
            )

    def _handle_worker_result(self, worker: WorkerProcess, result: object) -> None:
        worker.stop()
        self.worker = None
        if isinstance(result, CorruptProjectError):
            self._on_message(result)
        elif result is None:
            self._backed_up_revision = None
            summary = Message(
                "The automatic backup failed, and will be tried again. Your labels are saved."
            )
            self._on_message(WorkerFailure.build(summary, worker.exit_reason))


def _run_backup_worker(pipe: Connection, path: Path) -> None:
    """Back up the project at `path`, or only check its integrity if no backup is needed.

    The check detects corruption that occurred while the project was closed.
    """
    lower_priority(Priority.BACKGROUND)  # Not `IDLE`: the copy blocks WAL truncation.
    result: object = JobFinished(None)
    try:
        with Project(path, read_only=True) as project:
            update_backups(project.database.raw_connection, path)
    except CorruptProjectError as error:
        result = error
    pipe.send(result)
