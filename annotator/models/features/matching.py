"""Dictionary matching, selection of non-overlapping matches, and their BIOES encoding."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from annotator.models.arrays import Array
from annotator.models.compiling import kernel
from annotator.models.crf.hash_index import HashIndex, finalize_key, find_row, mix_hash
from annotator.models.features.normalization import get_normalization_table

SEPARATOR = "\x01"
"""Separates the texts or words that are concatenated into one array."""

_SEPARATOR_CODE = ord(SEPARATOR)
_SEED = np.uint64(0x5EED)

BEGIN, INSIDE, END, SINGLE = range(1, 5)
"""The position of a character within a span."""


class SpanArray(NamedTuple):
    """Ranges of a code point array, each with a value, sorted by start and then by length."""

    starts: Array
    ends: Array
    values: Array

    def select(self, indexes: Array) -> SpanArray:
        """Return the spans selected by `indexes`, an index array or Boolean mask."""
        return SpanArray(self.starts[indexes], self.ends[indexes], self.values[indexes])

    def with_values(self, values: Array) -> SpanArray:
        """Return the same ranges with other `values`."""
        return SpanArray(self.starts, self.ends, values)


NO_MATCHES = SpanArray(*np.zeros((3, 0), np.int32))


@cache
def _get_code_table() -> Array:
    table = np.arange(0x110000, dtype=np.int32)
    table[list(get_normalization_table())] = list(get_normalization_table().values())
    table[0] = ord(" ")  # 0 means no value in a column
    return table


def encode_text(text: str) -> Array:
    """Return the normalized code points of `text`."""
    return _get_code_table()[np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)]


@kernel
def _hash_prefixes(codes: Array, keys: Array) -> None:
    state = _SEED
    for i in range(len(codes)):
        state = _SEED if codes[i] == _SEPARATOR_CODE else mix_hash(state, codes[i])
        keys[i] = 0 if codes[i] == _SEPARATOR_CODE else finalize_key(state)


def compute_prefix_keys(words: Sequence[str]) -> tuple[Array, Array]:
    """Return the keys of all prefixes of `words`, and the index of each full word's key."""
    codes = encode_text(SEPARATOR.join(words))
    keys = np.empty(len(codes), np.uint64)
    _hash_prefixes(codes, keys)
    return keys, np.cumsum(np.fromiter(map(len, words), np.int64, len(words)) + 1) - 2


def add_words(index: HashIndex, words: Sequence[str]) -> Array:
    """Add `words` to `index` and return their rows. Prefixes let a search stop early."""
    keys, word_indexes = compute_prefix_keys(words)
    return index.add_keys(keys)[word_indexes]


@kernel
def _find_words(codes: Array, slots: Array, is_word: Array, out: Array) -> int:
    count = 0
    for start in range(len(codes)):
        state = _SEED
        for end in range(start, len(codes)):
            state = mix_hash(state, codes[end])
            row = find_row(slots, finalize_key(state))
            if row == 0:
                break
            if count < out.shape[1]:
                out[0, count], out[1, count], out[2, count] = start, end + 1, row
            count += is_word[row]
    return count


def find_matches(codes: Array, index: HashIndex, is_word: Array) -> SpanArray:
    """Return all occurrences of the words of `index` in `codes`, with their rows as values.

    Matches may overlap. `is_word` marks the rows that are words rather than prefixes.
    """
    count = 2 * len(codes)
    while True:
        buffer = np.empty((3, count + 1), np.int32)
        count = _find_words(codes, index.slots, is_word, buffer)
        if count < buffer.shape[1]:
            return SpanArray(*buffer[:, :count])


@kernel
def _maximize_gain(
    starts: Array, ends: Array, gains: Array, total: Array, choices: Array, out: Array
) -> int:
    match = len(starts) - 1
    for i in range(len(choices) - 1, -1, -1):
        total[i], choices[i] = total[i + 1], -1
        while match >= 0 and starts[match] == i:
            if gains[match] + total[ends[match]] > total[i]:
                total[i], choices[i] = gains[match] + total[ends[match]], match
            match -= 1
    i = count = 0
    while i < len(choices):
        if choices[i] < 0:
            i += 1
        else:
            out[count] = choices[i]
            i = ends[choices[i]]
            count += 1
    return count


def select_best(matches: SpanArray, gains: Array) -> Array:
    """Return the indexes of the non-overlapping `matches` with the largest sum of `gains`."""
    size = int(matches.ends.max(initial=0))
    total, choices, out = np.zeros(size + 1), np.empty(size, np.int32), np.empty(size, np.intp)
    count = _maximize_gain(
        matches.starts, matches.ends, gains.astype(np.float64), total, choices, out
    )
    return out[:count]


@kernel
def _match_backwards(starts: Array, ends: Array, longest: Array, selected: Array) -> None:
    for match in range(len(starts) - 1, -1, -1):
        longest[ends[match]] = match + 1
    i = len(longest) - 1
    while i > 0:
        if longest[i]:
            selected[longest[i] - 1] = True
            i = starts[longest[i] - 1]
        else:
            i -= 1


def select_reverse_maximum(matches: SpanArray) -> SpanArray:
    """Return the `matches` that reverse maximum matching selects: longest first, from the end."""
    selected = np.zeros(len(matches.starts), np.bool_)
    longest = np.zeros(matches.ends.max(initial=0) + 1, np.int32)
    _match_backwards(matches.starts, matches.ends, longest, selected)
    return matches.select(selected)


@kernel
def _write_tags(starts: Array, ends: Array, values: Array, column: Array) -> None:
    for match in range(len(starts)):
        base, last = 4 * (values[match] - 1), ends[match] - 1
        for i in range(starts[match], last):
            column[i] = base + (BEGIN if i == starts[match] else INSIDE)
        column[last] = base + (SINGLE if last == starts[match] else END)


def encode_bioes(matches: SpanArray, size: int) -> Array:
    """Return a column of length `size` with the BIOES tags of `matches`, and 0 elsewhere.

    Values start at 1: value 1 gives tags 1–4, value 2 gives 5–8, and so on.
    """
    column = np.zeros(size, np.int32)
    starts, ends, values = (np.ascontiguousarray(part, np.int32) for part in matches)
    _write_tags(starts, ends, values, column)
    return column


def get_overlap_mask(matches: SpanArray, reference: SpanArray, size: int) -> Array:
    """Return a mask of the `matches` that overlap `reference`, in a text of length `size`."""
    tags = encode_bioes(reference.with_values(np.ones_like(reference.starts)), size)
    covered = np.concatenate([[0], np.cumsum(tags > 0)])
    return np.asarray(covered[matches.ends] > covered[matches.starts])


def get_same_range_mask(matches: SpanArray, reference: SpanArray) -> Array:
    """Return a mask of the `matches` that have the same range as a span of `reference`."""
    return np.isin(*[m.starts.astype(np.int64) << 32 | m.ends for m in (matches, reference)])
