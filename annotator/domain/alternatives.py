"""What a model offers for a sentence besides its suggestions, and Enter does not confirm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from annotator.domain.layers import Layer
from annotator.domain.spans import Span

type LabelKey = tuple[Layer, str]


@dataclass(frozen=True, slots=True)
class SentenceAlternatives:
    """The aids for correcting one sentence. Offsets are relative to the document.

    Attributes:
        start: The offset of the sentence.
        candidates: Labelled spans that might be right, the most probable first, each with that
            probability as its `confidence`. They may overlap, and include the suggestions.
        word_boundaries: The offsets at which a word starts or ends, in ascending order.
        label_scores: For each label, the probability that each character of the sentence has it,
            given that the character is in a span of that layer.
    """

    start: int = 0
    candidates: tuple[Span, ...] = ()
    word_boundaries: tuple[int, ...] = ()
    label_scores: Mapping[LabelKey, tuple[float, ...]] = field(default_factory=dict)

    def rank_labels(self, start: int, end: int) -> list[LabelKey]:
        """Return the labels by their probability for the range from `start` to `end`."""
        characters = slice(max(start - self.start, 0), end - self.start)
        scores = {key: fmean(row[characters] or (0,)) for key, row in self.label_scores.items()}
        for span in self.candidates:
            if (span.start, span.end) == (start, end):
                key = span.layer, span.label
                scores[key] = scores.get(key, 0) + (span.confidence or 0)
        return sorted(scores, key=scores.__getitem__, reverse=True)


def merge_alternatives(start: int, parts: Sequence[SentenceAlternatives]) -> SentenceAlternatives:
    """Return the union of `parts`, whose offsets are relative to the sentence at `start`."""
    candidates = [span.with_offset(start) for part in parts for span in part.candidates]
    return SentenceAlternatives(
        start,
        tuple(sorted(candidates, key=lambda span: -(span.confidence or 0))),
        tuple(sorted({start + offset for part in parts for offset in part.word_boundaries})),
        {key: row for part in parts for key, row in part.label_scores.items()},
    )
