"""The entry points of the training workers, which only read the project.

Models are imported inside the functions, so that the UI process never loads them.
"""

from multiprocessing.connection import Connection
from pathlib import Path

from annotator.domain.layers import Layer
from annotator.project import Project
from annotator.workers.process import Priority, lower_mmap_threshold, lower_priority


def run_training_worker(pipe: Connection, path: Path, layer: Layer) -> None:
    """Train `layer`, and send its checkpoint in a list, or [] if another became active.

    `path` is the project file, and the list goes to `pipe`.
    """
    lower_priority(Priority.IDLE)
    lower_mmap_threshold()
    from annotator.training.self_training import get_active_checkpoint_id
    from annotator.training.trainer import train_layer

    with Project(path, read_only=True) as project:
        initial_id = get_active_checkpoint_id(project, layer)
        checkpoint = train_layer(project, layer)
        is_superseded = get_active_checkpoint_id(project, layer) != initial_id
        pipe.send([] if is_superseded else [checkpoint])


def run_self_training_worker(
    pipe: Connection, path: Path, layer: Layer, needs_retraining: bool
) -> None:
    """Self-train `layer`, after retraining if `needs_retraining`, and send the checkpoints.

    `path` is the project file, and the list goes to `pipe`.
    """
    lower_priority(Priority.IDLE)
    lower_mmap_threshold()
    from annotator.training.self_training import self_train_layer

    with Project(path, read_only=True) as project:
        pipe.send(self_train_layer(project, layer, retrain=needs_retraining))
