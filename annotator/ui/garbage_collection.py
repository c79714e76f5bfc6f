"""Run garbage collection in the UI thread, between events.

Python collects in whichever thread allocates, and destroying a Qt object outside its own
thread can crash the process.
"""

import gc

from PySide6.QtCore import QObject, QTimer

_CHECK_INTERVAL_MS = 500


def install_gc_timer(parent: QObject) -> None:
    """Replace automatic garbage collection with a timer owned by `parent`."""
    # otherwise a full collection traverses all objects of Qt and SQLAlchemy
    gc.freeze()
    gc.disable()
    timer = QTimer(parent, interval=_CHECK_INTERVAL_MS)
    timer.timeout.connect(_collect_if_due)
    timer.start()


def _collect_if_due() -> None:
    """Collect the generations whose counts exceed Python's own thresholds."""
    is_due = [
        count > threshold
        for count, threshold in zip(gc.get_count(), gc.get_threshold(), strict=True)
    ]
    if is_due[0]:
        gc.collect(2 if is_due[2] else 1 if is_due[1] else 0)
