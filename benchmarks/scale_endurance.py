"""Part of scale.py: measure memory over 20,000 actions in the window, and idle CPU usage."""

import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from window_driver import drive_window, get_view, run_event_loop, wait_until

if TYPE_CHECKING:
    from annotator.ui.main_window import MainWindow

ACTION_COUNT = 20_000
ACTIONS_PER_INTERVAL = 2_000  # The median memory is reported for each interval.
IDLE_SECONDS = 20


def edit_sentence(window: MainWindow):
    """Perform ten actions on the current sentence, using the commands bound to the keys."""
    state, run_command = get_view(window).project_state, window.commands.run_command
    first, second = (next(c.id for c in window.commands if c.keys == (key,)) for key in "12")
    start = state.sentence.start
    state.select_range(start, start + 2)
    for command in (first, "]", second, "undo", "redo", "reject", "flag", "undo", "undo"):
        run_command(command)
        run_event_loop(0)
    reviewed_count = state.reviewed_count
    # Enter is refused while suggestions are pending or new.
    while state.reviewed_count == reviewed_count:
        run_command("confirm")
        run_event_loop(0.002)


def get_memory_mb(window: MainWindow):
    supervisor = get_view(window).suggester.model_supervisor
    worker = psutil.Process(supervisor.suggestion_worker.process.pid)
    return [process.memory_info().rss / 1e6 for process in (psutil.Process(), worker)]


def get_cpu_seconds():
    total, parent = 0.0, psutil.Process()
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def measure_idle_cpu(window: MainWindow):
    """Return the idle CPU percentage after training ends, with search and link workers running."""
    window.commands.run_command("search")
    suggester, reports = get_view(window).suggester, []
    suggester.status_changed.connect(reports.append)
    while True:
        wait_until(lambda: suggester.status.activity == "ready", 3_600)
        run_event_loop(IDLE_SECONDS)
        reports.clear()
        before, started = get_cpu_seconds(), time.monotonic()
        run_event_loop(IDLE_SECONDS)
        if suggester.status.activity == "ready" and not reports:
            return round(100 * (get_cpu_seconds() - before) / (time.monotonic() - started), 2)


def measure_endurance(window: MainWindow):
    wait_until(lambda: not get_view(window).suggester.is_waiting())
    metrics = {"idle, % of one core": [measure_idle_cpu(window)]}
    for done in range(0, ACTION_COUNT, ACTIONS_PER_INTERVAL):
        samples = []
        for _ in range(ACTIONS_PER_INTERVAL // 10):
            edit_sentence(window)
            samples.append(get_memory_mb(window))
        medians = (round(statistics.median(column)) for column in zip(*samples, strict=True))
        metrics[f"up to {done + ACTIONS_PER_INTERVAL:,} actions"] = list(medians)
        print(done + ACTIONS_PER_INTERVAL, samples[-1], file=sys.stderr)
    return "memory of the window / of the suggestion worker, in MB", metrics


if __name__ == "__main__":
    drive_window(Path(sys.argv[1]), measure_endurance)
