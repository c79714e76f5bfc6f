"""Decide which kind of training runs next, and when. This module starts no process."""

import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from annotator.domain.layers import Layer
from annotator.errors import UserError
from annotator.project import Project
from annotator.training import model_versions
from annotator.workers.messages import TrainingStatus
from annotator.workers.supervision import RestartPolicy


class TrainingKind(StrEnum):
    """A kind of training run. The value is its `SupervisorStatus.activity`."""

    RETRAINING = "fitting"
    SELF_TRAINING = "self-training"


class TrainingScheduler:
    """Schedules retraining if it is due, and otherwise self-training.

    Two runs of one kind are `retraining_delay` or `self_training_delay` seconds apart, and further
    after failures. A failed run is always tried again.
    """

    def __init__(self, retraining_delay: float, self_training_delay: float) -> None:
        self.policies = {
            TrainingKind.RETRAINING: RestartPolicy(retraining_delay),
            TrainingKind.SELF_TRAINING: RestartPolicy(
                self_training_delay, deadline=time.monotonic() + self_training_delay
            ),
        }
        self.status = TrainingStatus(0, ())
        self.is_paused = False
        """Whether self-training is paused. Only deferrable retraining waits for it."""
        self._may_need_self_training = False

    def update_status(self, status: TrainingStatus) -> None:
        """Record the `status` that the suggestion worker has reported."""
        self.status, self._may_need_self_training = status, True

    def clear_due_layers(self) -> None:
        """Consider no layer due until the next `update_status`. Call this after a run."""
        self.status = TrainingStatus(self.status.sentence_count, ())

    def get_next_kind(
        self, running_kind: TrainingKind | None, *, is_encoder_busy: bool
    ) -> TrainingKind | None:
        """Return the kind of run to start once its delay has passed, or None.

        `running_kind` is the run in progress. Retraining interrupts self-training, which also waits
        for the embeddings while `is_encoder_busy`.
        """
        if running_kind is not TrainingKind.RETRAINING and self.get_urgent_layers():
            return TrainingKind.RETRAINING
        is_blocked = running_kind or self.is_paused or is_encoder_busy
        if self._may_need_self_training and not is_blocked:
            return TrainingKind.SELF_TRAINING
        return None

    def get_urgent_layers(self) -> list[Layer]:
        """Return the layers whose retraining is due and is not deferred to self-training."""
        can_defer = not self.policies[TrainingKind.SELF_TRAINING].failure_count
        deferred_layers = self.status.deferrable_layers if can_defer else ()
        return [layer for layer in self.status.due_layers if layer not in deferred_layers]

    def select_self_training_layer(self, path: Path) -> Layer | None:
        """Return the layer to self-train in the project at `path`, or None if none is due."""
        layers = list(self.status.due_layers)
        if not layers:
            with suppress(UserError), Project(path, read_only=True) as project:
                layers = model_versions.get_layers_to_self_train(project)
        self._may_need_self_training = bool(layers)
        if not layers:
            self.policies[TrainingKind.SELF_TRAINING].record_success()
        return layers[0] if layers else None
