"""The open project with its model supervisor and backup monitor.

This module does not import Qt, so the workers can start while Qt loads.
"""

import threading
from contextlib import closing

from annotator.project import Project
from annotator.workers.backup_monitor import BackupMonitor
from annotator.workers.messages import WorkerFailure
from annotator.workers.model_supervisor import ModelSupervisor
from annotator.workers.process import MessageCallback


class MessageRelay:
    """Buffers messages until a subscriber is set, and then forwards them. Thread-safe."""

    def __init__(self) -> None:
        self._backlog: list[object] = []
        self._on_message: MessageCallback = self._backlog.append
        self._lock = threading.Lock()

    def set_subscriber(self, on_message: MessageCallback) -> None:
        """Call `on_message` with each buffered message and with every later one."""
        with self._lock:
            self._on_message = on_message
            for message in self._backlog:
                on_message(message)

    def emit_message(self, message: object) -> None:
        """Pass `message` to the subscriber, or buffer it if there is none."""
        with self._lock:
            self._on_message(message)


class ProjectServices:
    """Owns the open `project` and its background services.

    `error_relay` carries the failures of all services, and `model_relay` the other messages of the
    model workers.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.model_relay, self.error_relay = MessageRelay(), MessageRelay()
        self.backup_monitor = BackupMonitor(self.error_relay.emit_message, project.path)
        self.model_supervisor = ModelSupervisor(self._route_message, project)

    def close(self) -> None:
        """Stop the model workers and the backup monitor, and close the project."""
        with closing(self.project), closing(self.backup_monitor):
            self.model_supervisor.close()

    def _route_message(self, message: object) -> None:
        relay = self.error_relay if isinstance(message, WorkerFailure) else self.model_relay
        relay.emit_message(message)
