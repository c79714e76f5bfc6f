"""The progress callback of long-running operations."""

from collections.abc import Callable

type ProgressCallback = Callable[[str, int, int], None]
"""Callback that receives a task name, the amount completed and the total."""


def ignore_progress(task: str, done: int, total: int) -> None:
    """Discard a progress report. This is the default `ProgressCallback`."""
