"""The restart policy of all workers, and the long-lived worker that applies it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from multiprocessing.process import BaseProcess

from annotator.workers.messages import WorkerFailure
from annotator.workers.process import MessageCallback, WorkerProcess

_MAX_BACKOFF_EXPONENT = 10


@dataclass
class RestartPolicy:
    """When to start a worker again, and when to stop trying.

    The delay after a run is `base_delay_seconds`, doubled by each consecutive failure. `deadline`
    is the `time.monotonic` value at which it ends.
    """

    base_delay_seconds: float = 0.05
    max_failure_count: int = 3
    deadline: float = 0.0
    failure_count: int = 0

    def record_success(self) -> None:
        """Reset `failure_count`, and start the base delay."""
        self.failure_count = 0
        self.deadline = time.monotonic() + self.base_delay_seconds

    def record_failure(self, min_delay_seconds: float = 0.0) -> None:
        """Count a failure, and start a delay of at least `min_delay_seconds`."""
        self.failure_count += 1
        delay = self.base_delay_seconds * 2 ** min(self.failure_count, _MAX_BACKOFF_EXPONENT)
        self.deadline = time.monotonic() + max(delay, min_delay_seconds)

    def is_exhausted(self) -> bool:
        """Return whether `max_failure_count` consecutive failures have occurred."""
        return self.failure_count >= self.max_failure_count

    def get_remaining_seconds(self) -> float:
        """Return the time until `deadline`, or 0 if it has passed."""
        return max(self.deadline - time.monotonic(), 0.0)


@dataclass(frozen=True)
class WorkerRestarting:
    """The worker has crashed or hung, and is being restarted."""


class WorkerAbandoned(WorkerFailure):
    """The worker has exhausted its `RestartPolicy`, and stays stopped until `start` is called."""


class SupervisedWorker:
    """Runs `target(pipe, *arguments)` in a process that is restarted after a crash or a hang.

    `on_message` is called on a background thread with the worker's messages, `WorkerRestarting`,
    and a `WorkerAbandoned` that begins with `failure_summary`. The owner calls
    `policy.record_success` when a message shows that the worker is healthy. All methods are
    thread-safe.
    """

    def __init__(
        self,
        on_message: MessageCallback,
        target: Callable[..., None],
        *arguments: object,
        failure_summary: str,
        policy: RestartPolicy | None = None,
    ) -> None:
        self._on_message, self._failure_summary = on_message, failure_summary
        self._create_worker = partial(WorkerProcess, self._handle_message, target, *arguments)
        self.policy = policy or RestartPolicy()
        self.worker: WorkerProcess | None = None
        self._request: object = None
        self._lock = threading.RLock()

    @property
    def process(self) -> BaseProcess:
        """The current process. The worker must be started."""
        assert self.worker
        return self.worker.process

    def start(self) -> None:
        """Start the worker unless it is running, and send it the latest request."""
        with self._lock:
            if not self.worker:
                self.worker = self._create_worker()
                if self._request is not None:
                    self.worker.send(self._request)

    def send_request(self, request: object) -> None:
        """Send `request` if the worker is running, and again after each restart."""
        with self._lock:
            self._request = request
            if self.worker:
                self.worker.send(request)

    def stop(self) -> None:
        """Kill the worker and discard the latest request, without calling `on_message`."""
        with self._lock:
            worker, self.worker, self._request = self.worker, None, None
        if worker:
            worker.stop()

    def _handle_message(self, message: object) -> None:
        if message is not None:
            self._on_message(message)
            return
        with self._lock:
            worker = self.worker
            if not (worker and worker.has_exited):
                return  # `stop` was called meanwhile.
            self.policy.record_failure()
            if self.policy.is_exhausted():
                self.worker = None
                self._on_message(WorkerAbandoned.build(self._failure_summary, worker.exit_reason))
                return
            self._on_message(WorkerRestarting())
        time.sleep(self.policy.get_remaining_seconds())
        with self._lock:
            if self.worker is worker:
                self.worker = None
                self.start()
