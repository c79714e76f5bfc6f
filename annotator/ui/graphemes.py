"""Grapheme clusters, which may span several code points and twice as many UTF-16 units."""

from itertools import accumulate

from PySide6.QtCore import QTextBoundaryFinder

_CONTEXT_LENGTH = 64  # code points; longer than the longest emoji sequence


def count_utf16_units(text: str) -> int:
    """Return the length of `text` in UTF-16 code units, which Qt uses for positions."""
    return len(text.encode("utf-16-le")) // 2


def find_boundary(text: str, offset: int, direction: int) -> int:
    """Return the grapheme boundary after (`direction` 1) or before (-1) `offset`.

    The result is clamped to `text`.
    """
    offset = min(max(offset, 0), len(text))  # a search can leave the caret between two sentences
    start = max(offset - _CONTEXT_LENGTH, 0)
    context = text[start : offset + _CONTEXT_LENGTH]
    positions = list(accumulate(map(count_utf16_units, context), initial=0))
    finder = QTextBoundaryFinder(QTextBoundaryFinder.BoundaryType.Grapheme, context)
    finder.setPosition(positions[offset - start])
    boundary = finder.toNextBoundary() if direction > 0 else finder.toPreviousBoundary()
    return offset if boundary < 0 else start + positions.index(boundary)


def list_boundaries(text: str) -> list[int]:
    """Return all grapheme boundaries of `text` in ascending order, including 0 and its length."""
    positions = accumulate(map(count_utf16_units, text), initial=0)
    finder = QTextBoundaryFinder(QTextBoundaryFinder.BoundaryType.Grapheme, text)
    boundaries = {0, *iter(finder.toNextBoundary, -1)}
    return [offset for offset, position in enumerate(positions) if position in boundaries]
