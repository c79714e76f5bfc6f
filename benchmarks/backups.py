"""Time integrity checks, backups and restores, and edit latency during an automatic backup.

python benchmarks/backups.py PROJECT

The benchmark runs on a copy of PROJECT. large.py builds projects of up to a million sentences.
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from common import time_call

import annotator
from annotator import Layer, Project, Span
from annotator.operations import annotations
from annotator.storage import backups
from annotator.workers import backup_monitor


def measure_edit_latency(project: Project, name, should_continue):
    """Add a span every 50 ms, faster than any annotator, while `should_continue(times_ms)`."""
    document_id, label = project.list_document_ids()[0], project.labels(Layer.ENTITIES)[0].name
    times_ms = []
    while should_continue(times_ms):
        started = time.perf_counter()
        annotations.accept_span(project, document_id, Span(0, 1 + len(times_ms) % 2, label))
        times_ms.append(1000 * (time.perf_counter() - started))
        time.sleep(0.05)
    median, worst = statistics.median(times_ms), max(times_ms)
    print(f"{len(times_ms)} labels {name}: median {median:.1f} ms, worst {worst:.1f} ms")


def main(directory, source_path):
    path = annotator.backup(source_path, directory / "project")
    print(f"{path.stat().st_size / 1e6:.0f} MB")
    with Project(path) as project:
        measure_edit_latency(project, "alone", lambda times_ms: len(times_ms) < 100)
        backup_monitor._FIRST_BACKUP_DELAY_SECONDS = 0
        backup_count = len(backups.list_backups(path))
        monitor = backup_monitor.BackupMonitor(print, path)
        measure_edit_latency(
            project, "during a backup", lambda _: len(backups.list_backups(path)) == backup_count
        )
        monitor.close()
    assert time_call("check", annotator.check, path) == []
    time_call("a plain file copy", shutil.copy, path, directory / "plain")
    backup_path = time_call("backup", annotator.backup, path, directory / "copy")
    time_call("restore", annotator.restore, path, backup_path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp_directory:
        main(Path(temp_directory), Path(sys.argv[1]))
