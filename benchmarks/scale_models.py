"""Part of scale.py: time project-wide inference, and measure file growth from retraining."""

import json
import sys
from pathlib import Path

from scale_api import instrument_write_lock, metrics, time_call, time_with_undo

from annotator.domain.layers import Layer
from annotator.finding import label_errors
from annotator.project import Project
from annotator.sessions import machine
from annotator.storage import model_store


def measure_checkpoint_storage(project: Project):
    """Store the active checkpoint 20 times, as retraining would, and record the file size."""
    with project.database.begin_read() as connection:
        checkpoint_id = model_store.get_active_checkpoint_ids(connection)[Layer.ENTITIES]
        checkpoint = model_store.read_checkpoint(connection, checkpoint_id)
    for count in range(1, 21):
        time_call("store a checkpoint", model_store.save_checkpoint, project.database, checkpoint)
        project.database.checkpoint_wal()
        if count in (1, model_store.RETAINED_CHECKPOINT_COUNT, 10, 20):
            kilobytes = project.path.stat().st_size // 1000
            metrics[f"the file after {count} more checkpoints, in kB"] = [kilobytes]


if __name__ == "__main__":
    instrument_write_lock()
    with Project(Path(sys.argv[1])) as large_project:
        measure_checkpoint_storage(large_project)
        time_call("likely mistakes", label_errors.find_label_errors, large_project)
        time_call("forecast for the rest", machine.forecast, large_project)
        applied = time_call("label the rest", machine.label_the_rest, large_project, 0.8)
        metrics["machine labels"] = [applied.label_count]
        time_with_undo("remove the machine labels", machine.remove_machine_labels, large_project)
    print(json.dumps(["elapsed / CPU time / longest write transaction, in ms", metrics]))
