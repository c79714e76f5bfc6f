"""Flagging the search hits to which the model would not assign a given label."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import quantiles

from annotator.domain.layers import Label
from annotator.domain.progress import ProgressCallback, ignore_progress
from annotator.domain.records import SentenceExample
from annotator.domain.spans import Range, Span
from annotator.hits import Hit
from annotator.models.base import Model
from annotator.models.features.columns import FeatureColumns
from annotator.project import Project
from annotator.storage.queries.sentences import find_sentences_at
from annotator.training import datasets
from annotator.training.predictor import Predictor

_BATCH_SIZE = 400  # sentences
# A hit is unlikely below this fraction of the 90th-percentile confidence for the same string.
_MIN_CONFIDENCE_RATIO = 0.5

type HitExample = tuple[SentenceExample, Range]
"""A sentence without decisions, and the range of a hit in it."""


def flag_unlikely_hits(
    project: Project,
    hits: Sequence[Hit],
    label: Label,
    progress: ProgressCallback = ignore_progress,
) -> list[bool]:
    """Return, for each of `hits`, whether it should be reviewed before it is given `label`."""
    predictor, cases = Predictor(project, [label.layer]), []
    with project.database.begin_read() as connection:
        sentences = find_sentences_at(connection, ((hit.document_id, hit.end - 1) for hit in hits))
    for hit, sentence in zip(hits, sentences, strict=True):
        assert sentence is not None
        sentence = sentence._replace(
            start=min(sentence.start, hit.start), end=max(sentence.end, hit.end)
        )
        text = predictor.get_document_text(project, hit.document_id)
        example = datasets.build_training_example(text, sentence, (), label.layer)
        # Treat it as part of a new document, so that the model does not rely on earlier mentions.
        example = replace(example, reviewed=False, document_id=-1)
        cases.append((example, (hit.start - sentence.start, hit.end - sentence.start)))
    return flag_unlikely_cases(predictor.get_model(label.layer), cases, label.name, progress)


def flag_unlikely_cases(
    model: Model,
    cases: Sequence[HitExample],
    label: str,
    progress: ProgressCallback = ignore_progress,
) -> list[bool]:
    """Return, for each of `cases`, whether `model` finds `label` unlikely for its range.

    A range is unlikely if the model prefers another span there, or has much less confidence than
    for the same string elsewhere. If the model predicts nothing, it is unlikely if it splits a
    word.
    """
    scores: list[tuple[float, bool, bool]] = []
    for batch_start in range(0, len(cases), _BATCH_SIZE):
        progress("Checking the hits", batch_start, len(cases))
        batch = cases[batch_start : batch_start + _BATCH_SIZE]
        suggested = model.predict_spans([example for example, _ in batch])
        split_flags = _detect_split_words(batch)
        for (_, extent), spans, splits_word in zip(batch, suggested, split_flags, strict=True):
            scores.append((*_score_range(spans, extent, label), splits_word))
    strings = [example.text[start:end] for example, (start, end) in cases]
    confidences = defaultdict(list)
    for string, (confidence, _, _) in zip(strings, scores, strict=True):
        confidences[string].append(confidence)
    reference = {s: quantiles(c * 2, n=10, method="inclusive")[-1] for s, c in confidences.items()}
    return [
        confidence < _MIN_CONFIDENCE_RATIO * reference[string]
        or (not confidence and (has_conflict or splits_word))
        for string, (confidence, has_conflict, splits_word) in zip(strings, scores, strict=True)
    ]


def _score_range(suggested: list[Span], extent: Range, label: str) -> tuple[float, bool]:
    """Return the confidence of `label` on `extent`, and whether a different range overlaps it."""
    start, end = extent
    overlapping = [span for span in suggested if span.start < end and start < span.end]
    matches = [
        span.confidence or 0.0 for span in overlapping if span.key[:3] == (start, end, label)
    ]
    return max(matches, default=0.0), any((span.start, span.end) != extent for span in overlapping)


def _detect_split_words(cases: Sequence[HitExample]) -> list[bool]:
    analysis = FeatureColumns([example.text for example, _ in cases])
    word_boundaries = set(analysis.words.starts.tolist())
    return [
        not {offset + start, offset + end} <= word_boundaries
        for offset, (_, (start, end)) in zip(analysis.starts.tolist(), cases, strict=True)
    ]
