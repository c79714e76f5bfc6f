"""The forward-backward algorithm over a chain of tags, with per-position constraints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.models.arrays import Array
from annotator.models.compiling import kernel

ANY_TAG = -1
"""The constraint that allows every tag."""

_MIN_RELATIVE_SCORE = -40.0  # relative to the best score, so that a forced tag stays possible


@dataclass(frozen=True)
class Tagset:
    """The tags of a chain, which starts and ends as if tag 0 were on either side.

    A position's constraint is a tag index, `ANY_TAG`, or -2 - n to allow `tag_subsets[n]`.
    `gradient_sharing[tag]` distributes a tag's gradient over related tags.
    """

    allowed_transitions: Array
    tag_subsets: Array
    gradient_sharing: Array

    def __len__(self) -> int:
        return len(self.allowed_transitions)

    @cached_property
    def masks(self) -> Array:
        """A Boolean row of allowed tags for each constraint value."""
        rows = [np.eye(len(self)), self.tag_subsets[::-1], np.ones((1, len(self)))]
        return np.concatenate(rows).astype(np.bool_)

    @cached_property
    def successors(self) -> tuple[Array, Array]:
        """The concatenated lists of each tag's successors, and the offset of each list."""
        sources, targets = np.nonzero(self.allowed_transitions)
        offsets = np.searchsorted(sources, np.arange(len(self) + 1))
        return targets.astype(np.uint32), offsets.astype(np.uint32)


@dataclass(frozen=True)
class Lattice:
    """The tag marginals of concatenated sequences. Sequence n starts at `bounds[n]`.

    Given tag i at position t, the probability of tag j at t + 1 is proportional to
    `potentials[i, j] * backward[t + 1, j]`. `pair_counts` has the expected transition counts.
    """

    bounds: Array
    marginals: Array
    backward: Array
    potentials: Array
    pair_counts: Array


def run_forward_backward(
    tagset: Tagset, scores: Array, transitions: Array, bounds: Array, constraints: Array
) -> Lattice:
    """Return the lattice of the sequences delimited by `bounds`, under `constraints`.

    `scores` has a row per position, and `transitions` a row per tag of `tagset`.
    """
    potentials = np.exp(transitions, dtype=np.float64) * tagset.allowed_transitions
    marginals, backward = np.zeros(scores.shape), np.empty(scores.shape)
    pair_counts = np.zeros(potentials.shape)
    _compute_emissions(scores, tagset.masks, constraints, backward)
    _forward_backward_kernel(
        bounds,
        potentials,
        *tagset.successors,
        marginals,
        backward,
        pair_counts,
        np.empty(len(tagset)),
    )
    return Lattice(bounds, marginals, backward, potentials, pair_counts)


@kernel
def _compute_emissions(scores: Array, masks: Array, constraints: Array, weights: Array) -> None:
    for t in range(len(scores)):
        max_score = scores[t, 0]
        for tag in range(scores.shape[1]):
            max_score = max(max_score, scores[t, tag])
        for tag in range(scores.shape[1]):
            allowed = masks[constraints[t], tag]
            relative = np.float32(max(scores[t, tag] - max_score, _MIN_RELATIVE_SCORE))
            weights[t, tag] = np.exp(relative) if allowed else 0.0


@kernel
def _forward_backward_kernel(
    bounds: Array,
    trans: Array,
    succ: Array,
    offsets: Array,
    alpha: Array,
    backward: Array,
    counts: Array,
    beta: Array,
) -> None:
    """On entry `backward` holds the emission weights. On exit `alpha` holds the marginals."""
    tag_count = len(trans)
    for sequence in range(len(bounds) - 1):
        start, stop = bounds[sequence], bounds[sequence + 1]
        for t in range(start, stop):
            total = 1e-300
            for j in range(tag_count):
                alpha[t, j] = (trans[0, j] > 0 if t == start else alpha[t, j]) * backward[t, j]
                total += alpha[t, j]
            for i in range(tag_count):
                alpha[t, i] /= total
                if alpha[t, i] > 0 and t + 1 < stop:
                    for k in range(offsets[i], offsets[i + 1]):
                        alpha[t + 1, succ[k]] += alpha[t, i] * trans[i, succ[k]]
        for t in range(stop - 1, start - 1, -1):
            total = 1e-300
            for i in range(tag_count):
                b = 1.0 if t + 1 == stop and trans[i, 0] > 0 else 0.0
                if alpha[t, i] > 0 and t + 1 < stop:
                    for k in range(offsets[i], offsets[i + 1]):
                        b += trans[i, succ[k]] * backward[t + 1, succ[k]]
                beta[i] = b
                total += alpha[t, i] * b
            for i in range(tag_count):
                scale = alpha[t, i] / total
                alpha[t, i] = scale * beta[i]
                backward[t, i] *= beta[i] / total
                if alpha[t, i] > 1e-3 and t + 1 < stop:
                    for k in range(offsets[i], offsets[i + 1]):
                        counts[i, succ[k]] += scale * trans[i, succ[k]] * backward[t + 1, succ[k]]
