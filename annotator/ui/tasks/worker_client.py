"""Deliver messages from worker processes and background threads on the UI thread."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from annotator.workers.process import MessageCallback

_RETRY_DELAY_MS = 20


class WorkerClient(QObject):
    """Calls `on_message` on the UI thread with each message of the open channel.

    A message is postponed while `should_defer` returns True for it. The client is deleted with
    `parent`.
    """

    message_posted = Signal(object, object)
    """Emitted on the sender's thread, with the channel and the message."""

    def __init__(
        self,
        parent: QObject | None,
        on_message: Callable[[Any], object],
        should_defer: Callable[[object], bool] = lambda message: False,
    ) -> None:
        super().__init__(parent)
        self._on_message, self._should_defer = on_message, should_defer
        self._channel: object = None
        self._lock = threading.Lock()  # a closed client may be deleted, so it must not be emitting
        self.message_posted.connect(self._deliver_message, Qt.ConnectionType.QueuedConnection)

    def open_channel(self) -> MessageCallback:
        """Close the previous channel, and return a thread-safe callback that posts a message."""
        with self._lock:
            self._channel = object()
            return partial(self._post_message, self._channel)

    def close_channel(self) -> None:
        """Discard the channel's queued messages and all its later ones."""
        with self._lock:
            self._channel = None

    def _post_message(self, channel: object, message: object) -> None:
        with self._lock, suppress(RuntimeError):  # raised if Qt has deleted this object
            if channel is self._channel:
                self.message_posted.emit(channel, message)

    def _deliver_message(self, channel: object, message: object) -> None:
        if channel is not self._channel:
            return
        if self._should_defer(message):
            retry = partial(self._deliver_message, channel, message)
            QTimer.singleShot(_RETRY_DELAY_MS, self, retry)
        else:
            self._on_message(message)
