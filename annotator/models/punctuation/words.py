"""Word-level feature columns, which are independent of the punctuation marks."""

import numpy as np

from annotator.models.arrays import Array, find_next_true, find_previous_true
from annotator.models.features.lexicon import get_lexicon
from annotator.models.punctuation.gaps import Gaps

_LENGTH_BINS = (
    np.searchsorted([1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 45, 70], np.arange(72)) + 1
)
_BRACKETS = [ord(bracket) for bracket in "“”()《》"]
_BIGRAM_MULTIPLIER = 31_337  # hashes two characters with few collisions


def bin_lengths(lengths: Array) -> Array:
    """Return the bin of each of `lengths`. Bins widen as lengths grow."""
    return _LENGTH_BINS.take(lengths, mode="clip")


def pack_flags(*flags: Array) -> Array:
    """Pack the Boolean columns `flags` into one column of non-zero integers."""
    column = np.ones(len(flags[0]), np.int32)
    for flag in flags:
        column = 2 * column + flag
    return column


def shift_column(column: Array, offset: int = 1) -> Array:
    """Return `column` rotated left by `offset`. The values that wrap around land in padding."""
    return np.concatenate((column[offset:], column[:offset]))


def _find_repeats(values: Array, line: Array) -> Array:
    """Return each value's previous position in its line, or else its next, or else 0."""
    keys = line << 32 | values.astype(np.uint32)
    order = np.argsort(keys, kind="stable")
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    result = np.zeros(len(values), np.intp)
    result[order[repeats]] = order[repeats + 1]
    result[order[repeats + 1]] = order[repeats]
    return result


class WordColumns(dict[str, Array]):
    """Feature columns with one position per word.

    `offsets` counts the word characters up to each gap. `repeats` is another position of the same
    word in the line, and `bigram_repeats` of the two characters around the gap.
    """

    def __init__(self, gaps: Gaps) -> None:
        self.gaps = gaps
        self.offsets = np.cumsum(np.where(gaps.is_padding, 0, gaps.starts - gaps.word_starts))
        self.line_lengths = np.diff(self.offsets[gaps.line_ends], prepend=0)
        self._add_lexical_columns()
        initials = [ord(name[:1] or "x") for name in get_lexicon().pos_names]
        initial_table = np.array([*initials, ord("x")], np.uint8)
        self._pos_initials = initial_table.take(self["pos"], mode="clip")
        self._add_context_columns()
        self._add_repetition_columns()

    def has_pos(self, initials: str) -> Array:
        """Return a mask of the words whose POS tag starts with one of `initials`; x is unknown."""
        table = np.zeros(128, np.bool_)
        table[list(initials.encode())] = True
        return table[self._pos_initials]

    def _add_lexical_columns(self) -> None:
        gaps, text, tables = self.gaps, self.gaps.columns, get_lexicon()
        starts, ends, rows = gaps.word_starts, gaps.starts, text.words.values[gaps.word_indexes]
        self["word"] = text.word_ids[gaps.word_indexes]
        self["pos"] = text.word_pos[gaps.word_indexes]
        self["length"] = np.minimum(ends - starts, 5)
        first, last = self["first"], self["last"] = text.codes[starts], text.codes[ends - 1]
        is_long = ends - starts > 1
        second_last = np.where(is_long, text.codes[ends - 2], shift_column(last, -1))
        second = np.where(is_long, text.codes[starts + 1], shift_column(first))
        self["last_two"] = last * _BIGRAM_MULTIPLIER + second_last
        self["first_two"] = first * _BIGRAM_MULTIPLIER + second
        self["first_kind"] = tables.characters["char_400"].take(first, mode="clip")
        self["last_kind"] = tables.characters["char_400"].take(last, mode="clip")
        for name, table in (("kind", "word_1500"), ("family", "word_100")):
            cluster = tables.clusters[table][rows].astype(np.int32)
            self[name] = np.where(cluster > 0, cluster, self["pos"] + (1 << 16))

    def _add_context_columns(self) -> None:
        """Add the open bracket, governing preposition, next function word and nearest verbs."""
        word, positions, edge = self["word"], np.arange(self.gaps.size), self.gaps.is_padding
        bracket = find_previous_true(np.isin(self["last"], _BRACKETS) | edge)
        self["quoted"] = self["last"][bracket] * 4 + np.minimum((positions - bracket) // 3, 3)
        governor = find_previous_true(self.has_pos("pc") | edge)
        self["governor"] = np.where(positions - governor < 12, word[governor], 0)
        cue = shift_column(find_next_true(self.has_pos("ucfdp") | edge))
        self["cue_ahead"] = word[cue] * 8 + np.clip(cue - positions, 1, 6)
        verb = self.has_pos("v") | edge
        for side, nearest in (
            ("behind", find_previous_true(verb)),
            ("ahead", shift_column(find_next_true(verb))),
        ):
            distance = np.abs(nearest - positions)
            self[f"verb_{side}"] = np.where(distance < 9, word[nearest], 0)
            self[f"to_verb_{side}"] = np.minimum(distance, 5) + 1

    def _add_repetition_columns(self) -> None:
        """Add columns for repeated words and word shapes, as in lists and parallel clauses."""
        word, positions = self["word"], np.arange(self.gaps.size)
        same = [self[name] for name in ("family", "length", "last", "first")]
        self["alike"] = pack_flags(*(column == shift_column(column) for column in same))
        self["echo"] = pack_flags(
            *(
                shift_column(c, -back) == shift_column(c, on)
                for back, on in ((1, 1), (0, 2))
                for c in same[::2]
            ),
            *(shift_column(word, -back) == shift_column(word) for back in (1, 2, 3)),
            *(word == shift_column(word, on) for on in (2, 3, 4)),
        )
        self.repeats = _find_repeats(word, self.gaps.line_indexes)
        bigrams = self["last"] * _BIGRAM_MULTIPLIER + shift_column(self["first"])
        self.bigram_repeats = _find_repeats(bigrams, self.gaps.line_indexes)
        self["since"] = np.where(self.repeats > 0, bin_lengths(positions - self.repeats) + 1, 1)
