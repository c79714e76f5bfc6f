"""Run the encoder worker while the project has an encoder, and report the encoder's status."""

from dataclasses import dataclass, replace
from pathlib import Path

from annotator.messages import Message
from annotator.storage import vector_cache
from annotator.training.encoder_config import EncoderSelection
from annotator.workers.encoder_worker import run_encoder_worker
from annotator.workers.messages import (
    EncoderStatus,
    EncodingProgress,
    SuggestionRequest,
    TrainingStatus,
)
from annotator.workers.process import MessageCallback
from annotator.workers.supervision import SupervisedWorker, WorkerAbandoned, WorkerRestarting

_READ_ONLY = Message("The project's folder is read-only, so the vector cache cannot be written.")


@dataclass(frozen=True)
class EncoderEvent:
    """A `message` from the worker that was started for `selection`."""

    selection: EncoderSelection
    message: object


class EncoderSupervisor:
    """Starts and stops the encoder worker for the project at `path`.

    `on_status` receives each changed `EncoderStatus`. The owner must pass everything that
    `post_event` receives to `handle_event`, on the thread that calls `sync_encoder`.
    """

    def __init__(self, on_status: MessageCallback, post_event: MessageCallback, path: Path) -> None:
        self._on_status, self._post_event, self._path = on_status, post_event, path
        self._selection, self._status = EncoderSelection(), EncoderStatus()
        self._request = SuggestionRequest(0, ())
        self.worker: SupervisedWorker | None = None
        self.is_busy = False

    def send_request(self, request: SuggestionRequest) -> None:
        """Give the sentences of `request` precedence for encoding."""
        self._request = request
        if worker := self.worker:
            worker.send_request(request)

    def sync_encoder(self, training_status: TrainingStatus) -> None:
        """Switch to the encoder that the suggestion worker reports in `training_status`."""
        if training_status.encoder != self._selection:
            self._selection = training_status.encoder
            self.stop()
            self.ensure_started()
        needs_training = training_status.needs_encoder_training
        self._set_status(replace(self._status, needs_training=needs_training))

    def ensure_started(self) -> None:
        """Start the worker with a new failure count, unless it is running."""
        selection = self._selection
        if selection.config and not vector_cache.is_persistent(self._path):
            self._set_unavailable(_READ_ONLY)
        elif not self.worker:
            if selection.config:
                self.worker = SupervisedWorker(
                    lambda message: self._post_event(EncoderEvent(selection, message)),
                    run_encoder_worker,
                    self._path,
                    selection.config,
                    failure_summary=Message("The encoder keeps stopping."),
                )
                self.is_busy = True
                self.worker.send_request(self._request)
                self.worker.start()
            self._set_status(EncoderStatus(selection, self._status.needs_training))

    def handle_event(self, event: EncoderEvent) -> bool:
        """Process `event`, and return whether new embeddings are available for suggestions."""
        if event.selection is not self._selection or not self.worker:
            return False
        match message := event.message:
            case EncodingProgress():
                self.is_busy = message.is_busy
                self._set_status(replace(self._status, percent=message.percent))
                if message.has_new_embeddings:
                    self.worker.policy.record_success()
                    return True
            case WorkerRestarting():
                self.is_busy = True
            case WorkerAbandoned():
                self.stop()
                self._set_unavailable(message.message)
        return False

    def stop(self) -> None:
        """Kill the worker, if one is running."""
        if self.worker:
            self.worker.stop()
        self.worker, self.is_busy = None, False

    def _set_unavailable(self, reason: str) -> None:
        selection = EncoderSelection(self._selection.name, unavailable_reason=reason)
        self._set_status(EncoderStatus(selection))

    def _set_status(self, status: EncoderStatus) -> None:
        if status != self._status:
            self._status = status
            self._on_status(status)
