"""User decisions on spans, converted to tag constraints."""

from collections.abc import Sequence

import numpy as np

from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span, State
from annotator.models.arrays import Array
from annotator.models.crf.forward_backward import ANY_TAG
from annotator.models.crf.model import Crf, SequenceBatch
from annotator.models.features.columns import FeatureColumns
from annotator.models.features.matching import (
    SpanArray,
    encode_bioes,
    get_overlap_mask,
    get_same_range_mask,
)
from annotator.models.spans import bioes


def split_by_nesting(example: SentenceExample) -> tuple[list[Span], list[Span]]:
    """Return the outermost confirmed spans of `example`, and those directly inside them.

    Of two crossing spans, the later one is omitted.
    """
    outer: list[Span] = []
    inner: list[Span] = []
    for span in sorted(example.spans, key=lambda span: (span.start, -span.end)):
        if span.state is not State.CONFIRMED:
            continue
        if not outer or span.start >= outer[-1].end:
            outer.append(span)
        elif span.end <= outer[-1].end and span.key[:2] != outer[-1].key[:2]:
            inner += [span] if not inner or span.start >= inner[-1].end else []
    return outer, inner


def get_rejected_spans(example: SentenceExample) -> tuple[Span, ...]:
    """Return the rejected spans of `example`."""
    return tuple(span for span in example.spans if span.state is State.REJECTED)


def find_enclosing_spans(example: SentenceExample, suggested: Sequence[Span]) -> list[Span]:
    """Return the `suggested` spans that strictly enclose all confirmed spans that they overlap.

    They must enclose at least one span of `example`, and none with the same label.
    """
    confirmed = split_by_nesting(example)[0]

    def is_enclosing(outer: Span) -> bool:
        overlapping = [s for s in confirmed if s.start < outer.end and outer.start < s.end]
        return bool(overlapping) and all(
            outer.start <= s.start
            and s.end <= outer.end
            and s.key[:2] != outer.key[:2]
            and s.label != outer.label
            for s in overlapping
        )

    return list(filter(is_enclosing, suggested))


class SpanConstraints:
    """The decisions of a batch of examples, at their positions in its feature columns."""

    def __init__(
        self, examples: Sequence[SentenceExample], text: FeatureColumns, labels: Sequence[str]
    ) -> None:
        label_ids = {name: label_id for label_id, name in enumerate(labels, 1)}
        groups: list[list[tuple[int, int, int]]] = [[], [], []]
        for offset, example in zip(text.starts.tolist(), examples, strict=True):
            if example.spans:
                decisions = *split_by_nesting(example), get_rejected_spans(example)
                for group, spans in zip(groups, decisions, strict=True):
                    group += [(offset + s.start, offset + s.end, label_ids[s.label]) for s in spans]
        self.outer, self.inner, self.rejected = (
            SpanArray(*np.array(spans, np.int32).reshape(-1, 3).T.copy()) for spans in groups
        )
        self.documents = np.array([example.document_id for example in examples])
        self._reviewed = text.expand_by_text(np.array([example.reviewed for example in examples]))
        self._size = text.size

    def build_tag_constraints(self, level: int) -> Array:
        """Return the tag constraint of each position at nesting `level`.

        Confirmed spans are forced. Other positions are outside if reviewed, and `ANY_TAG` if not.
        """
        tags = encode_bioes((self.outer, self.inner)[level], self._size)
        return np.where((tags > 0) | self._reviewed, tags, ANY_TAG).astype(np.int32)

    def forbid_rejected(self, sequences: SequenceBatch, crf: Crf) -> SequenceBatch:
        """Constrain `sequences` in place so that no label is possible on a rejected range.

        A constraint applies to one position, so use the one with the lowest marginal under `crf`.
        The most probable alternative spans differ there, and so remain possible.
        """
        constraints = sequences.constraints
        for start, end, label in zip(*self.rejected, strict=True):
            containing = np.flatnonzero((sequences.starts <= start) & (end <= sequences.ends))
            positions = np.arange(start, end)
            if len(containing) == 0 or (constraints[positions] != ANY_TAG).all():
                continue
            sequence = sequences.select(containing[:1])
            length = len(positions)
            tags = encode_bioes(SpanArray(*np.array([[0], [length], [label]])), length)
            lattice = crf.compute_lattice(sequence)
            marginals = lattice.marginals[positions - sequence.starts[0], tags]
            weakest = np.where(constraints[positions] == ANY_TAG, marginals, np.inf).argmin()
            constraints[positions[weakest]] = bioes.exclude_position((tags[weakest] - 1) % 4 + 1)
        return sequences

    def get_confirmed_labels(self, ranges: SpanArray) -> Array:
        """Return the ID of the label confirmed on exactly each of `ranges`, or 0."""
        labels = np.zeros(len(ranges.starts), np.int32)
        for spans in (self.outer, self.inner):
            ends, values = np.zeros((2, self._size), np.int32)
            ends[spans.starts], values[spans.starts] = spans.ends, spans.values
            labels += values[ranges.starts] * (ends[ranges.starts] == ranges.ends)
        return labels

    def get_undecided_mask(self, ranges: SpanArray, level: int) -> Array:
        """Return a mask of the `ranges` neither rejected nor overlapping a span of `level`."""
        overlaps = get_overlap_mask(ranges, (self.outer, self.inner)[level], self._size)
        return np.logical_not(overlaps | get_same_range_mask(ranges, self.rejected))
