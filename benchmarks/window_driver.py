"""Launch the window as `annotator PROJECT` does, and drive it from its own event loop.

Qt and the product are imported inside functions, so that a timed launch follows the real order.
"""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from annotator.ui.main_window import MainWindow
    from annotator.ui.project_view import ProjectView


def drive_window(path, benchmark):
    """Print the result of `benchmark(window)`, using new settings in the directory of `path`."""
    from annotator import cli
    from annotator.ui.main_window import MainWindow

    from PySide6.QtCore import QSettings, QTimer  # isort: skip
    from PySide6.QtWidgets import QApplication  # isort: skip

    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(Path(path).parent))
    original_show = MainWindow.show

    def run_benchmark(window):
        sys.excepthook = sys.__excepthook__  # Print exceptions instead of opening a dialog.
        try:
            print(json.dumps(benchmark(window)))
        finally:
            window.close()
            QApplication.exit()

    def show_and_measure(window):
        original_show(window)
        QTimer.singleShot(0, lambda: run_benchmark(window))

    MainWindow.show = show_and_measure
    sys.argv = ["annotator", str(path)]
    cli.main()


def get_view(window: MainWindow) -> ProjectView:
    assert window.project_view, "No project is open."
    return window.project_view


def run_event_loop(seconds):
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def wait_until(condition, timeout_seconds=180):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"Timed out after {timeout_seconds} s."
        run_event_loop(0.002)


def wait_for_suggestions(view: ProjectView):
    """Wait until Enter is accepted: the suggestions are neither pending nor just changed."""
    wait_until(lambda: not view.suggester.is_waiting() and not view.suggester.has_just_changed())


def time_launch(window: MainWindow, launch_time):
    """Return the seconds from `launch_time` to the first paint and to the first suggestions."""
    from PySide6.QtTest import QTest

    view = get_view(window)
    QTest.qWaitForWindowExposed(window)
    view.canvas.viewport().repaint()
    paint_seconds = time.time() - launch_time
    wait_until(lambda: not view.suggester.is_waiting())
    return {
        "launch to a usable window": paint_seconds,
        "launch to the first suggestions": time.time() - launch_time,
    }


def compute_p95_latencies(name, durations):
    """Return the 95th percentiles, in ms and by title, of (wall, CPU) `durations` in seconds."""
    return {
        title: 1000 * statistics.quantiles(seconds, n=20, method="inclusive")[-1]
        for title, seconds in zip(
            (name, f"{name}, CPU time"), zip(*durations, strict=True), strict=True
        )
    }


class StallMonitor:
    """Measures the event loop's longest stall as the longest gap between ticks of a 2 ms timer."""

    def __init__(self):
        from PySide6.QtCore import Qt, QTimer

        self.stall_metrics = {}
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._on_tick)
        self._timer.start()
        self._reset_gaps()

    def _reset_gaps(self):
        self._last_tick = time.perf_counter(), time.thread_time()
        self._max_gaps = [0.0, 0.0]

    def _on_tick(self):
        now = time.perf_counter(), time.thread_time()
        gaps = (new - old for new, old in zip(now, self._last_tick, strict=True))
        self._last_tick, self._max_gaps = now, list(map(max, gaps, self._max_gaps, strict=False))

    def time_action(self, name, action, until=lambda: True):
        """Run `action` and record the maximum stall, stall CPU time and total time under `name`."""
        self._reset_gaps()
        started = time.perf_counter()
        action()
        wait_until(until)
        elapsed = time.perf_counter() - started
        run_event_loop(0.02)  # Include the repaint.
        self._on_tick()
        new = [round(1000 * seconds) for seconds in (*self._max_gaps, elapsed)]
        self.stall_metrics[name] = list(
            map(max, new, self.stall_metrics.get(name, new), strict=False)
        )
