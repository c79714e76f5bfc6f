"""The ranking of the spans and labels that a model offers besides its suggestions."""

import numpy as np

from annotator.models.arrays import Array
from annotator.models.features.columns import FeatureColumns
from annotator.models.spans.candidates import SpanCandidates

MIN_ALTERNATIVE_PROBABILITY = 0.0005
"""Less probable spans are not alternatives."""

MAX_ALTERNATIVE_COUNT = 60
"""The limit for one sentence and layer."""


def select_best_labels(candidates: SpanCandidates) -> SpanCandidates:
    """Return the most probable of `candidates` for each range."""
    starts, ends, _ = candidates.spans
    order = np.lexsort((-candidates.probabilities, ends, starts))
    ranges = starts[order].astype(np.int64) << 32 | ends[order]
    return candidates.select(order[np.unique(ranges, return_index=True)[1]])


def compute_label_probabilities(
    candidates: SpanCandidates, marginals: Array, positions: Array, text: FeatureColumns
) -> Array:
    """Return the probability of each label at each position of `text`, given that it has one.

    `marginals` has the CRF's tag probabilities at `positions`. They decide where `candidates`,
    which include the base model's spans, have little probability.
    """
    label_count = marginals.shape[1] // 4
    starts, ends, labels = candidates.spans
    deltas = np.zeros((text.size + 1, label_count))
    np.add.at(deltas, (starts, labels - 1), candidates.probabilities)
    np.subtract.at(deltas, (ends, labels - 1), candidates.probabilities)
    scores = deltas.cumsum(axis=0)[:-1].clip(0)
    scores[positions] += marginals[:, 1:].reshape(len(positions), label_count, 4).sum(axis=2)
    return np.asarray(scores / np.maximum(scores.sum(axis=1, keepdims=True), 1e-30))
