"""Quality estimates from comparing displayed suggestions with the final annotations."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from annotator.domain.layers import Layer
from annotator.domain.sampling import SamplingMethod
from annotator.domain.spans import Span, State, spans_overlap
from annotator.models.metrics import Score, Scores
from annotator.project import Project
from annotator.storage import review_counts, suggestion_log

FORECAST_SENTENCE_COUNT = 200
"""The model has plateaued if this many more sentences would add less than `_MIN_F1_GAIN`."""

_MIN_F1_GAIN = 0.005
_MAX_OUTCOME_COUNT = 10_000  # the newest are read
_ESTIMATE_WINDOW_SIZE = 100  # random sentences; older ones measured a worse model
_MIN_ESTIMATE_SENTENCE_COUNT = 10  # with at least one span
_MIN_TREND_SENTENCE_COUNT = 40
_TREND_START_FRACTION = 0.125  # of the reviewed sentences: the last three doublings


@dataclass(frozen=True)
class ReviewOutcome:
    """The displayed and the final spans of one layer of a confirmed sentence.

    `review_index` is the number of sentences that were reviewed before it.
    """

    document_id: int
    sampling_method: SamplingMethod
    review_index: int
    displayed_spans: tuple[Span, ...]
    final_spans: tuple[Span, ...]

    @cached_property
    def accepted_keys(self) -> frozenset[object]:
        """The keys of the displayed spans that are among the final spans."""
        return frozenset(
            {span.key for span in self.displayed_spans} & {span.key for span in self.final_spans}
        )

    @property
    def span_count(self) -> int:
        """The number of displayed spans plus the number of final spans."""
        return len(self.displayed_spans) + len(self.final_spans)

    def iter_errors(self) -> Iterator[tuple[Span | None, Span | None]]:
        """Yield each wrong suggestion with its correction or `None`, then `(None, missed span)`."""
        missed = [span for span in self.final_spans if span.key not in self.accepted_keys]
        for wrong in (span for span in self.displayed_spans if span.key not in self.accepted_keys):
            overlapping = [span for span in missed if spans_overlap(span, wrong)]
            correction = min(overlapping, key=lambda s: s.key[:2] != wrong.key[:2], default=None)
            if correction:
                missed.remove(correction)
            yield wrong, correction
        yield from ((None, span) for span in missed)


@dataclass(frozen=True)
class F1Estimate:
    """An F1 score with the half-width `margin` of its 95% confidence interval."""

    f1: float
    margin: float
    sentence_count: int


@dataclass(frozen=True)
class QualityEstimate:
    """A layer's F1 on random sentences, and whether more annotation would improve it.

    Each is `None` if there is too little data.
    """

    estimate: F1Estimate | None
    is_improving: bool | None


def read_outcomes(
    project: Project, layer: Layer, *, limit: int = _MAX_OUTCOME_COUNT, since: float = 0
) -> list[ReviewOutcome]:
    """Return the last `limit` outcomes of `layer` in `project` from timestamp `since`.

    The oldest comes first. The final spans are the current ones, so a later correction counts
    against the model.
    """
    with project.database.begin_read() as connection:
        entries = suggestion_log.read_recent_entries(connection, layer, limit, since)
        stored = project.get_spans(entry.sentence_id for entry in entries)
        first_index = count_reviewed(project, layer) - len(entries)
    outcomes = []
    for index, entry in enumerate(entries, first_index):
        method, displayed = entry.snapshot.sampling_method, entry.snapshot.spans
        if displayed is not None:
            final = _filter_confirmed(stored[entry.sentence_id], layer)
            outcomes.append(ReviewOutcome(entry.document_id, method, index, displayed, final))
    return outcomes


def _filter_confirmed(spans: Iterable[Span], layer: Layer) -> tuple[Span, ...]:
    return tuple(span for span in spans if span.layer is layer and span.state is State.CONFIRMED)


def count_reviewed(project: Project, layer: Layer) -> int:
    """Return the number of sentences of `project` that are reviewed in `layer`."""
    with project.database.begin_read() as connection:
        return review_counts.count_reviewed_sentences(connection, [layer])[0]


def score_outcomes(outcomes: Iterable[ReviewOutcome]) -> Scores:
    """Score the displayed spans of `outcomes` against their final spans."""
    result = Scores()
    for outcome in outcomes:
        result.add_example(outcome.final_spans, outcome.displayed_spans)
    return result


def filter_representative(outcomes: Iterable[ReviewOutcome]) -> list[ReviewOutcome]:
    """Return `outcomes` without the sentences that were selected by uncertainty."""
    return [
        outcome for outcome in outcomes if outcome.sampling_method is not SamplingMethod.UNCERTAINTY
    ]


def estimate_quality(outcomes: Sequence[ReviewOutcome]) -> QualityEstimate:
    """Estimate the current quality and its trend from `outcomes`."""
    random_outcomes = [
        outcome for outcome in outcomes if outcome.sampling_method is SamplingMethod.RANDOM
    ]
    return QualityEstimate(
        estimate_f1(random_outcomes[-_ESTIMATE_WINDOW_SIZE:]),
        _is_improving(filter_representative(outcomes)),
    )


def estimate_f1(outcomes: Sequence[ReviewOutcome]) -> F1Estimate | None:
    """Estimate F1 from `outcomes`, or return `None` if there are too few.

    The interval treats sentences, not spans, as independent, and stays positive without errors.
    """
    nonempty = [outcome for outcome in outcomes if outcome.span_count]
    if len(nonempty) < _MIN_ESTIMATE_SENTENCE_COUNT:
        return None
    score = score_outcomes(nonempty).overall
    span_count = score.predicted_count + score.gold_count
    standard_error = math.hypot(*_compute_residuals(nonempty, score), 2) / span_count
    return F1Estimate(score.f1, 1.96 * standard_error, len(outcomes))


def _compute_residuals(outcomes: Iterable[ReviewOutcome], score: Score) -> list[float]:
    """Return each sentence's contribution to the F1 numerator, minus its expected value."""
    return [2 * len(outcome.accepted_keys) - score.f1 * outcome.span_count for outcome in outcomes]


def _is_improving(outcomes: Sequence[ReviewOutcome]) -> bool | None:
    """Regress F1 on the log of the reviewed count, and test the upper bound of the slope."""
    reviewed_count = outcomes[-1].review_index + 1 if outcomes else 0
    nonempty = [
        outcome
        for outcome in outcomes
        if outcome.review_index >= _TREND_START_FRACTION * reviewed_count and outcome.span_count
    ]
    if len(nonempty) < _MIN_TREND_SENTENCE_COUNT:
        return None
    sizes = [outcome.span_count for outcome in nonempty]
    logs = [math.log(outcome.review_index + 1) for outcome in nonempty]
    mean_log = fmean(logs, sizes)
    residuals = _compute_residuals(nonempty, score_outcomes(nonempty).overall)
    terms = [(log - mean_log) * residual for log, residual in zip(logs, residuals, strict=True)]
    variance = sum(size * (log - mean_log) ** 2 for log, size in zip(logs, sizes, strict=True))
    upper_slope = (sum(terms) + math.hypot(*terms)) / variance
    return upper_slope * math.log1p(FORECAST_SENTENCE_COUNT / reviewed_count) >= _MIN_F1_GAIN
