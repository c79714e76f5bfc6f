"""BIOES tagging: each tag is outside, or a label with begin, inside, end or single."""

import numpy as np

from annotator.models.arrays import Array
from annotator.models.compiling import kernel
from annotator.models.crf.forward_backward import Lattice, Tagset
from annotator.models.features.matching import BEGIN, END, INSIDE, SINGLE, SpanArray
from annotator.models.spans.candidates import SpanCandidates

BOUNDARY_SHARING = 0.2
"""The fraction of a tag's gradient that is shared with the same position of other labels."""

_LABEL_SHARING = 0.2  # the fraction shared with the other positions of the same label

_MIN_PROBABILITY = 0.02  # less probable spans do not affect the suggestions


def exclude_position(position: Array) -> Array:
    """Return the constraint that forbids the BIOES `position` for every label."""
    return -1 - position


def build_tagset(label_count: int, boundary_sharing: float = BOUNDARY_SHARING) -> Tagset:
    """Return the BIOES tagset for `label_count` labels, with `boundary_sharing` of gradients."""
    tags = np.arange(4 * label_count + 1)
    label, position = (tags + 3) // 4, np.where(tags > 0, (tags - 1) % 4 + 1, 0)
    same_label, same_position = label[:, None] == label, position[:, None] == position
    open_after, open_before = np.isin(position, (BEGIN, INSIDE)), np.isin(position, (INSIDE, END))
    allowed = np.where(open_after[:, None], open_before & same_label, ~open_before)
    subsets = position != np.array([[BEGIN], [INSIDE], [END], [SINGLE]])
    sharing = np.eye(len(tags)) + boundary_sharing * same_position + _LABEL_SHARING * same_label
    return Tagset(allowed, subsets, (sharing / sharing[0, 0]).astype(np.float32))


def extract_candidates(
    lattice: Lattice, positions: Array, min_probability: float = _MIN_PROBABILITY
) -> SpanCandidates:
    """Return the spans of `lattice` above `min_probability`.

    `positions` gives the text position of each lattice row.
    """
    count = len(positions) // 4
    while True:
        buffer = np.empty((4, count + 1))
        count = _enumerate_spans(
            lattice.bounds,
            lattice.marginals,
            lattice.backward,
            lattice.potentials,
            min_probability,
            buffer,
        )
        if count < buffer.shape[1]:
            break
    first, last, label = buffer[:3, :count].astype(np.int32)
    starts, ends = positions[first].astype(np.int32), positions[last].astype(np.int32) + 1
    return SpanCandidates(SpanArray(starts, ends, label), buffer[3, :count])


@kernel
def _enumerate_spans(
    bounds: Array,
    marginals: Array,
    backward: Array,
    trans: Array,
    min_probability: float,
    out: Array,
) -> int:
    """From each start, track the probabilities that the span continues and that it ends."""
    count = 0
    for sequence in range(len(bounds) - 1):
        stop = bounds[sequence + 1]
        for first in range(bounds[sequence], stop):
            for base in range(0, len(trans) - 1, 4):
                tag, last = base + BEGIN, first
                p_open, p_end = marginals[first, tag], marginals[first, base + SINGLE]
                while True:
                    if p_end > min_probability and count < out.shape[1]:
                        out[0, count], out[1, count] = first, last
                        out[2, count], out[3, count] = base // 4 + 1, p_end
                    count += p_end > min_probability
                    last += 1
                    if p_open < min_probability or last == stop:
                        break
                    inside = trans[tag, base + INSIDE] * backward[last, base + INSIDE]
                    end = trans[tag, base + END] * backward[last, base + END]
                    p_end, p_open = p_open * end / (inside + end), p_open * inside / (inside + end)
                    tag = base + INSIDE
    return count
