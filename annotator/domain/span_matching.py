"""Deciding which new span is the successor of which old one, and so inherits its identity."""

from collections.abc import Sequence

from annotator.domain.spans import Span, State


def match_spans(new_spans: Sequence[Span], old_spans: Sequence[Span]) -> list[Span | None]:
    """Return the predecessor in `old_spans`, or None, of each of `new_spans`.

    Each old span is used once. An equal key takes precedence, and then the largest overlap within a
    layer, preferably with the same label. A rejection never matches by overlap, since it is about
    exact boundaries. IDs are ignored, since a new span may come from another project.
    """
    predecessors: list[Span | None] = [None] * len(new_spans)
    if not (new_spans and old_spans):
        return predecessors
    unmatched = dict(enumerate(old_spans))
    indices_by_key = {span.key: index for index, span in reversed(unmatched.items())}
    for new_index, span in enumerate(new_spans):
        if span.key in indices_by_key:
            predecessors[new_index] = unmatched.pop(indices_by_key.pop(span.key))
    candidates = [
        (-overlap, new.label != old.label, new_index, old_index)
        for new_index, new in enumerate(new_spans)
        if predecessors[new_index] is None
        for old_index, old in unmatched.items()
        if (overlap := _measure_overlap(new, old)) > 0
    ]
    for *_, new_index, old_index in sorted(candidates):
        if predecessors[new_index] is None and old_index in unmatched:
            predecessors[new_index] = unmatched.pop(old_index)
    return predecessors


def _measure_overlap(new: Span, old: Span) -> float:
    """Return the shared fraction of two spans' range, or at most 0 if they cannot match."""
    if new.layer is not old.layer or State.REJECTED in (new.state, old.state):
        return 0
    length = max(new.end, old.end) - min(new.start, old.start)
    return (min(new.end, old.end) - max(new.start, old.start)) / length if length else 1
