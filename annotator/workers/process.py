"""A spawned worker process with a pipe. It never blocks its parent and never outlives it."""

import multiprocessing
import os
import platform
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from annotator import error_log
from annotator.errors import UserError
from annotator.messages import Message

type MessageCallback = Callable[[object], None]

_SPAWN_CONTEXT = multiprocessing.get_context("spawn")
_M_MMAP_THRESHOLD = -3  # From malloc.h.

# While a request is pending, poll the worker's CPU time every `_POLL_INTERVAL_SECONDS`. Treat it as
# hung after `_MAX_IDLE_POLLS` polls with no increase: a slow worker gets some CPU time even on a
# busy machine. Count polls, not wall-clock time, so that system sleep causes no timeout.
_POLL_INTERVAL_SECONDS = 5.0
_MAX_IDLE_POLLS = 3
_MAX_IDLE_POLLS_FOR_JOB = 12  # A job may wait 30 s for a lock, or run at idle priority.
_MAX_REQUEST_CPU_SECONDS = 300.0  # CPU time without a response.


class Priority(IntEnum):
    """The scheduling priority of a worker. The values are POSIX niceness."""

    INTERACTIVE = 5
    """The user waits for the result, but the UI process has precedence."""
    BACKGROUND = 10
    """Below the suggestion worker, and above training."""
    IDLE = 19
    """Uses only otherwise idle CPU time."""


def lower_priority(priority: Priority) -> None:
    """Lower this process to `priority`. Call it before starting threads, which inherit it."""
    if sys.platform == "win32":
        import psutil

        is_idle = priority is Priority.IDLE
        psutil.Process().nice(
            psutil.IDLE_PRIORITY_CLASS if is_idle else psutil.BELOW_NORMAL_PRIORITY_CLASS
        )
    else:
        os.nice(max(priority - os.nice(0), 0))
    if sys.platform == "linux" and priority is Priority.IDLE:
        # With SCHED_IDLE, the scheduler treats this core as free when another process wakes.
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def lower_mmap_threshold() -> None:
    """Make glibc return freed arrays of 1 MB or more to the operating system.

    By default it retains freed blocks of up to 32 MB.
    """
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 1 << 20)


def shorten_gil_switch_interval() -> None:
    """Shorten the interval at which threads hand over the GIL.

    By default a thread waits 5 ms for a busy thread after each query or NumPy call.
    """
    # Windows timers use whole ms.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0002)


@dataclass(frozen=True)
class _WorkerError:
    """The last message of a worker that exits on an exception."""

    reason: str


class WorkerProcess:
    """Runs `target(pipe, *arguments)` in a new process.

    `on_message` is called on a background thread with each message from the worker, and with
    `None` if the worker exits without a call to `stop`. The worker is killed if it hangs while a
    response to `send` is pending or, if `is_job` is true, at any time.
    """

    def __init__(
        self,
        on_message: MessageCallback,
        target: Callable[..., None],
        *arguments: object,
        is_job: bool = False,
    ) -> None:
        self.exit_reason = ""
        """The cause of the exit, for the user. Empty if unknown, as after a kill signal."""
        self.has_exited = False
        """Whether the worker has exited without a call to `stop`."""
        self._name = f"{target.__module__}.{target.__qualname__}"
        self._is_job, self._has_pending_request, self._is_stopped = is_job, False, False
        self._send_queue: SimpleQueue[object] = SimpleQueue()
        self._pipe, worker_pipe = _SPAWN_CONTEXT.Pipe()
        # Never written to.
        parent_sentinel, self._sentinel_writer = _SPAWN_CONTEXT.Pipe(duplex=False)
        worker_arguments = target, self._name, worker_pipe, parent_sentinel, *arguments
        self.process = _SPAWN_CONTEXT.Process(
            target=_run_worker, args=worker_arguments, daemon=True
        )
        with worker_pipe, parent_sentinel:
            try:
                _ensure_working_directory()
                self.process.start()
            except OSError as error:
                self.exit_reason = Message(
                    "Cannot start a process ({reason}).", reason=error.strerror
                )
        threading.Thread(target=self._run_receive_loop, args=(on_message,), daemon=True).start()
        threading.Thread(target=self._run_send_loop, daemon=True).start()

    def send(self, message: object) -> None:
        """Queue `message` for the worker, without blocking."""
        self._has_pending_request = True
        self._send_queue.put(message)

    def stop(self) -> None:
        """Kill the worker immediately, without calling `on_message`."""
        self._is_stopped = True
        self._kill_process()

    def _kill_process(self) -> None:
        if self.process.pid:
            self.process.kill()
            self.process.join()

    def _run_send_loop(self) -> None:
        with suppress(OSError):
            for message in iter(self._send_queue.get, None):
                self._pipe.send(message)

    def _run_receive_loop(self, on_message: MessageCallback) -> None:
        try:
            with suppress(EOFError, OSError):
                self._forward_messages(on_message)
        finally:
            self._send_queue.put(None)
            if not self._is_stopped:
                self._reap_process()
                self.has_exited = True
                on_message(None)

    def _reap_process(self) -> None:
        if self.process.pid and not self.exit_reason:
            self.process.join(_POLL_INTERVAL_SECONDS)
            if self.process.exitcode and not self._is_stopped:  # Killed, or a crash in native code.
                error_log.log_event(f"{self._name}: exit={self.process.exitcode}")
        self._kill_process()

    def _forward_messages(self, on_message: MessageCallback) -> None:
        while not self._wait_and_detect_hang():
            message, self._has_pending_request = self._pipe.recv(), False
            if isinstance(message, _WorkerError):
                self.exit_reason = message.reason
            elif not self._is_stopped:
                on_message(message)
        error_log.log_event(f"{self._name}: hung")
        self.exit_reason = Message("It did not respond, and was ended.")

    def _wait_and_detect_hang(self) -> bool:
        """Block until the worker sends a message, exits or hangs. Return whether it hung."""
        cpu_times: list[float] = []
        while not self._pipe.poll(_POLL_INTERVAL_SECONDS):
            if self._is_job or self._has_pending_request:
                cpu_times.append(self._get_cpu_seconds())
                max_idle_polls = _MAX_IDLE_POLLS_FOR_JOB if self._is_job else _MAX_IDLE_POLLS
                if (
                    len(cpu_times) > max_idle_polls
                    and cpu_times[-1] == cpu_times[-1 - max_idle_polls]
                ):
                    return True
                if not self._is_job and cpu_times[-1] - cpu_times[0] > _MAX_REQUEST_CPU_SECONDS:
                    return True
        return False

    def _get_cpu_seconds(self) -> float:
        import psutil

        try:
            return sum(psutil.Process(self.process.pid).cpu_times()[:2])
        except psutil.Error:
            return 0.0


def _ensure_working_directory() -> None:
    """Change to the home directory if the working directory was deleted, which breaks spawn."""
    try:
        Path.cwd()
    except FileNotFoundError:
        os.chdir(Path.home())


def _run_worker(
    target: Callable[..., None],
    name: str,
    pipe: Connection,
    parent_sentinel: Connection,
    *arguments: Any,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl+C.
    _exit_with_parent(parent_sentinel)
    try:
        target(pipe, *arguments)
        return
    except UserError as error:
        reason = str(error)
    except Exception as error:
        if isinstance(error, ConnectionError | EOFError) and parent_sentinel.poll():
            return
        reason = error_log.log_exception(error, name)
    with suppress(OSError):
        pipe.send(_WorkerError(reason))
    os._exit(1)  # Do not join the remaining threads.


def _exit_with_parent(parent_sentinel: Connection) -> None:
    """Exit this process when `parent_sentinel` closes, even if the parent was killed."""

    def wait_for_parent_exit() -> None:
        with suppress(EOFError, OSError):
            parent_sentinel.recv()
        os._exit(0)

    if sys.platform == "linux":  # The kernel sends SIGKILL, even while a call holds the GIL.
        import fcntl

        fcntl.fcntl(parent_sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent_sentinel, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent_sentinel, fcntl.F_SETFL, os.O_ASYNC)
    threading.Thread(target=wait_for_parent_exit, daemon=True).start()
