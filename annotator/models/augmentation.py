"""Data augmentation: substitute names from unlabelled text into reviewed sentences."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span, State

_MIN_CONFIDENCE = 0.25  # low, because confidently predicted names add no information
_REVIEWED_NAME_FRACTION = 0.25  # substitutes taken from other reviewed sentences, which are correct


def get_confirmed_spans(example: SentenceExample) -> tuple[Span, ...]:
    """Return the confirmed spans of `example`."""
    return tuple(span for span in example.spans if span.state is State.CONFIRMED)


class NameAugmenter:
    """Replace names that were labelled once, as a proxy for unseen names.

    Other names are never replaced, so a label with a closed vocabulary is unaffected.
    """

    def __init__(self, annotated: Sequence[SentenceExample]) -> None:
        self._counts = Counter(
            example.text[span.start : span.end] for example in annotated for span in example.spans
        )
        self._singletons: defaultdict[str, list[str]] = defaultdict(list)
        for example in annotated:
            for span in self._find_replaceable_spans(example):
                self._singletons[span.label].append(example.text[span.start : span.end])
        self._predicted: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def collect_names(
        self, examples: Sequence[SentenceExample], predicted: Sequence[Sequence[Span]]
    ) -> None:
        """Store the unseen names among the `predicted` spans of `examples` as substitutes."""
        for example, spans in zip(examples, predicted, strict=True):
            for span in spans:
                name = example.text[span.start : span.end]
                is_eligible = (span.confidence or 0) >= _MIN_CONFIDENCE and not span.is_edit
                if is_eligible and len(name) > 1 and name not in self._counts:
                    self._predicted[span.label][name] = None

    def augment_examples(
        self, examples: Sequence[SentenceExample], rng: np.random.Generator
    ) -> list[SentenceExample]:
        """Return copies of the reviewed `examples`, with singleton names substituted by `rng`."""
        predicted = {label: list(names) for label, names in self._predicted.items()}
        copies = []
        for example in examples:
            singletons = [
                span for span in self._find_replaceable_spans(example) if span.label in predicted
            ]
            if example.reviewed and singletons:
                copy = replace(example, spans=get_confirmed_spans(example))
                for span in sorted(singletons, key=lambda span: -span.start):
                    uses_reviewed_name = rng.random() < _REVIEWED_NAME_FRACTION
                    names = (self._singletons if uses_reviewed_name else predicted)[span.label]
                    copy = _replace_name(copy, span, names[rng.integers(len(names))])
                copies.append(copy)
        return copies

    def _find_replaceable_spans(self, example: SentenceExample) -> list[Span]:
        """Return the singleton names that overlap no other span, which substitution would break."""
        spans = get_confirmed_spans(example)
        return [
            span
            for span in spans
            if self._counts[example.text[span.start : span.end]] == 1
            and sum(s.start < span.end and span.start < s.end for s in spans) == 1
        ]


def _replace_name(example: SentenceExample, old: Span, name: str) -> SentenceExample:
    growth = len(name) - (old.end - old.start)
    spans = [s.with_offset(growth) if s.start >= old.end else s for s in example.spans if s != old]
    text = example.text[: old.start] + name + example.text[old.end :]
    return replace(example, text=text, spans=(*spans, replace(old, end=old.end + growth)))
