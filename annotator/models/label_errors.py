"""Label error detection by cross-validation and by consistency across the corpus."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotator.domain.layers import Layer
from annotator.domain.progress import ProgressCallback, ignore_progress
from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span, State, group_overlapping_spans, spans_overlap
from annotator.models.augmentation import get_confirmed_spans
from annotator.models.base import Model
from annotator.models.crf import batch_training
from annotator.models.crf.hash_index import HashIndex
from annotator.models.features import matching

FOLD_COUNT = 4
_MAX_FOLD_CHARACTERS = 600_000  # of training text
_BATCH_SIZE = 500  # examples
_MAJORITY_RATIO = 2  # a string's majority label outnumbers its other uses by this factor
_PSEUDOCOUNT = 0.5

# Rounded from a logistic regression on corrupted training sentences of resume, weibo and CLUENER.
# Annotators miss spans, select the wrong label and misplace a boundary by one character. Model
# errors are larger.
_CONFIDENCE_WEIGHT, _NEW_SUPPORT_WEIGHT, _OLD_SUPPORT_WEIGHT = 0.35, 0.1, 0.6
_MISSED_LOG_ODDS, _LOG_ODDS_BY_SHIFT = 1.3, {0: 1.0, 1: 2.0}


def predict_out_of_fold(
    create_model: Callable[[], Model],
    examples: Sequence[SentenceExample],
    progress: ProgressCallback = ignore_progress,
) -> list[list[Span]]:
    """Return the spans of each of `examples`, as predicted by a model of the other folds.

    `create_model` returns an untrained model. Report to `progress`.
    """
    order = np.random.default_rng(0).permutation(len(examples)).tolist()
    predicted: list[list[Span]] = [[] for _ in examples]
    for fold in range(FOLD_COUNT):
        test_indexes = order[fold::FOLD_COUNT]
        training = [
            examples[index] for rank, index in enumerate(order) if rank % FOLD_COUNT != fold
        ]
        lengths = np.cumsum([len(example.text) for example in training])
        training = training[: np.searchsorted(lengths, _MAX_FOLD_CHARACTERS) + 1]

        def report_progress(task: str, done: int, total: int, fold: int = fold) -> None:
            progress("Cross-validating", 100 * fold + 100 * done // total, 100 * FOLD_COUNT)

        model = create_model()
        if test_indexes and training:
            model.update_gazetteer(training)
            batch_training.train_model(model, training, report_progress)
        for start in range(0, len(test_indexes), _BATCH_SIZE):
            report_progress("", 1, 1)
            batch = test_indexes[start : start + _BATCH_SIZE]
            unlabelled = [replace(examples[index], spans=(), reviewed=False) for index in batch]
            for index, spans in zip(batch, model.predict_spans(unlabelled), strict=True):
                predicted[index] = spans
    return predicted


class LabelUsage(NamedTuple):
    """How often a string occurs elsewhere with a given label, and how often without it."""

    labelled_count: int
    other_count: int


@dataclass(frozen=True)
class SuspectedLabelError:
    """A proposal to replace the spans `old` with `new` in the example at `example_index`.

    `confidence` is the model's confidence in `new`. Each usage is that of the least supported
    span.
    """

    example_index: int
    old: tuple[Span, ...]
    new: tuple[Span, ...]
    confidence: float
    old_usage: LabelUsage | None
    new_usage: LabelUsage | None


class _OccurrenceIndex:
    """The occurrences and labels of every string that was labelled or predicted."""

    def __init__(
        self, examples: Sequence[SentenceExample], predicted: Sequence[Sequence[Span]]
    ) -> None:
        labelled = [get_confirmed_spans(example) for example in examples]
        words = {
            example.text[span.start : span.end]
            for example, *span_lists in zip(examples, labelled, predicted, strict=True)
            for spans in span_lists
            for span in spans
        }
        index, texts = HashIndex(), [example.text for example in examples]
        rows = matching.add_words(index, sorted(words))
        is_word = np.zeros(index.size, np.bool_)
        is_word[rows] = True
        codes = matching.encode_text(matching.SEPARATOR.join(texts))
        matches = matching.find_matches(codes, index, is_word)
        offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
        indexes = np.searchsorted(offsets, matches.starts, "right") - 1
        locations = indexes, matches.starts - offsets[indexes], matches.ends - offsets[indexes]
        self._label_counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._occurrences: dict[tuple[int, int, int], tuple[int, str | None]] = {}
        columns = (column.tolist() for column in (matches.values, *locations))
        for row, example_index, start, end in zip(*columns, strict=True):
            label = _get_range_label(labelled[example_index], start, end)
            self._occurrences[example_index, start, end] = row, label
            if label is not None:
                self._label_counts[row][label] += 1

    def get_usage(self, example_index: int, span: Span) -> LabelUsage:
        """Return how the text of `span`, in example `example_index`, is labelled elsewhere."""
        row, current_label = self._occurrences.get((example_index, span.start, span.end), (0, None))
        counts = self._label_counts[row]
        labelled = counts[span.label] - (current_label == span.label)
        return LabelUsage(labelled, counts.total() - (current_label is not None) - labelled)

    def find_min_usage(self, example_index: int, spans: Sequence[Span]) -> LabelUsage | None:
        """Return the least supportive usage of `spans` in example `example_index`, if any."""
        usages = (self.get_usage(example_index, span) for span in spans)
        return min(usages, key=_compute_support, default=None)

    def find_inconsistencies(self) -> defaultdict[int, list[Span]]:
        """Return, by example index, the occurrences that lack their string's majority label."""
        spans = defaultdict(list)
        for (example_index, start, end), (row, current) in self._occurrences.items():
            if current is None:
                continue
            label = self._label_counts[row].most_common(1)[0][0]
            if label not in ("", current):
                span = Span(start, end, label, confidence=0.0)
                usage = self.get_usage(example_index, span)
                if usage.labelled_count >= _MAJORITY_RATIO * max(usage.other_count, 1):
                    spans[example_index].append(span)
        return spans


def _get_range_label(spans: Sequence[Span], start: int, end: int) -> str | None:
    """Return the label of a range: "" if it has none, `None` if it is inside a longer span."""
    enclosing = [span for span in spans if span.start <= start and end <= span.end]
    exact = (span.label for span in enclosing if (span.start, span.end) == (start, end))
    return next(exact, None if enclosing else "")


def find_label_errors(
    examples: Sequence[SentenceExample], predicted: Sequence[Sequence[Span]], layer: Layer
) -> list[SuspectedLabelError]:
    """Return the suspected errors among the labels of `layer` in `examples`.

    A label is suspected if it differs from `predicted`, or from its string's majority label.
    """
    occurrences = _OccurrenceIndex(examples, predicted)
    inconsistent, suspects = occurrences.find_inconsistencies(), []
    for example_index, example in enumerate(examples):
        confirmed, proposed = get_confirmed_spans(example), list(predicted[example_index])
        agreed = {span.key for span in confirmed} & {span.key for span in proposed}
        for span in sorted(inconsistent[example_index], key=lambda span: span.start - span.end):
            span = replace(span, layer=layer)
            overlapping = [proposal for proposal in proposed if spans_overlap(span, proposal)]
            # The majority label overrides the model only if the model repeats the same range.
            if all(
                proposal.key in agreed and proposal.key[:2] == span.key[:2]
                for proposal in overlapping
            ):
                proposed = [proposal for proposal in proposed if proposal not in overlapping]
                proposed.append(span)
                agreed -= {proposal.key for proposal in overlapping}
        rejected = {span.key for span in example.spans if span.state is State.REJECTED}
        disputed = (span for span in (*confirmed, *proposed) if span.key not in agreed)
        for group in group_overlapping_spans(disputed):
            old = tuple(span for span in group if span.confidence is None)
            new = tuple(span for span in group if span.confidence is not None)
            if rejected.isdisjoint(span.key for span in new):
                confidence = min((span.confidence or 0.0 for span in new), default=0.0)
                usages = (occurrences.find_min_usage(example_index, spans) for spans in (old, new))
                suspects.append(SuspectedLabelError(example_index, old, new, confidence, *usages))
    return suspects


def _compute_support(usage: LabelUsage | None) -> float:
    """Return the log odds that a string has its label, given its other occurrences."""
    if not usage:
        return 0.0
    return math.log((usage.labelled_count + _PSEUDOCOUNT) / (usage.other_count + _PSEUDOCOUNT))


def compute_error_log_odds(suspect: SuspectedLabelError) -> float:
    """Return the log odds that the labels of `suspect` are wrong, up to a constant."""
    old, new = suspect.old, suspect.new
    confidence = min(max(suspect.confidence, 0.05), 0.999) if new else 0.5
    prior = _MISSED_LOG_ODDS if not old else 0.0
    if len(old) == len(new) == 1:
        shift = abs(old[0].start - new[0].start) + abs(old[0].end - new[0].end)
        prior = _LOG_ODDS_BY_SHIFT.get(shift, 0.0)
    return (
        _CONFIDENCE_WEIGHT * math.log(confidence / (1 - confidence))
        + _NEW_SUPPORT_WEIGHT * _compute_support(suspect.new_usage)
        - _OLD_SUPPORT_WEIGHT * _compute_support(suspect.old_usage)
        + prior
    )
