"""Features of the placement CRF, at every gap, and of the selection CRF, per clause."""

import numpy as np

from annotator.domain.layers import Layer
from annotator.models.arrays import Array, find_next_true, find_previous_true
from annotator.models.encoder.base import (
    EmbeddingLookup,
    EmbeddingSource,
    get_encoder_input,
    strip_marks,
)
from annotator.models.features.templates import expand_window
from annotator.models.punctuation.gaps import Gaps
from annotator.models.punctuation.lines import JoinedLine
from annotator.models.punctuation.marks import ENDINGS, MARKS, NO_MARK, SEMICOLON
from annotator.models.punctuation.words import WordColumns, bin_lengths, pack_flags, shift_column

GAP_SIDE_OFFSETS = np.array([-1, 0])


def build_gap_embeddings(
    embeddings: EmbeddingSource, lines: list[JoinedLine], gaps: Gaps
) -> EmbeddingLookup:
    """Return a lookup of the embeddings of the characters on both sides of each of `gaps`.

    `gaps` are those of `lines`, and `embeddings` provides the vectors.
    Offsets count only characters that are not marks, so punctuation edits do not shift them.
    """
    counts = gaps.count_content_characters()
    texts, starts, origins = [], [], []
    for line, start, end in zip(lines, gaps.columns.starts, gaps.columns.ends, strict=True):
        offset = counts[start] + len(strip_marks(line.examples[0].before))
        # A typo correction may change the length, which invalidates all offsets in the line.
        is_aligned = counts[end] - counts[start] == len(strip_marks(line.text))
        for index, example in enumerate(line.examples):
            texts.append(get_encoder_input(Layer.PUNCTUATION, example))
            starts.append(offset if index else counts[start])
            origins.append(
                offset - len(strip_marks(example.before)) if is_aligned else counts[-1] + 1
            )
            offset += len(strip_marks(example.text))
    offsets = counts[gaps.starts][:, None] + GAP_SIDE_OFFSETS
    indexes = np.maximum(np.searchsorted(starts, offsets[:, 0], "right") - 1, 0)
    return EmbeddingLookup(embeddings, texts, indexes, offsets - np.array(origins)[indexes, None])


PLACEMENT_TEMPLATES = [
    *expand_window("word", -2, -1, 0, 1, 2, 3),
    *expand_window("word word[1]", -1, 0, 1),
    *("last", "first[1]", "last first[1]", "last_two", "first_two[1]"),
    *("word pos[1]", "pos word[1]", "pos[-1] word", "word[1] pos[2]"),
    *expand_window("pos pos[1] pos[2]", -2, -1, 0, 1),
    *expand_window("kind", -1, 0, 1, 2),
    *expand_window("family family[1]", -1, 0, 1),
    *("last_kind first_kind[1]", "length[-1] length length[1] length[2]"),
    *("alike pos pos[1]", "echo", "quoted pos[1]"),
    *("governor last", "governor pos[1] to_verb_behind", "cue_ahead pos"),
    *("to_verb_behind to_verb_ahead pos pos[1]", "verb_behind pos[1]", "verb_ahead pos"),
    *("ends_elsewhere pos", "begins_elsewhere", "ends_elsewhere begins_elsewhere"),
    *("pair_elsewhere", "since[1] pos[1]"),
    *("behind ahead", "behind pos typed_behind", "ahead pos[1] typed_ahead"),
    *("opening pos", "opening last", "ending pos[1]"),
]

SELECTION_TEMPLATES = [
    # From the paper: the parts of speech on both sides of each mark, in a window of five marks.
    *expand_window("pos next_pos", -2, -1, 0, 1, 2),
    *("pos[-1] next_pos[-1] pos next_pos", "pos next_pos pos[1] next_pos[1]"),
    # The words adjacent to the mark. The last word before it may be a sentence-final particle.
    *("word", "next_word", "previous_word", "second_word", "word next_word"),
    *("previous_word word", "next_word second_word", "last", "next_first", "last_two"),
    *("kind", "next_kind", "family next_family", "next_pos second_pos third_pos"),
    *("previous_pos pos", "previous_family", "second_family", "last_kind", "next_first_kind"),
    *("alike", "echo", "governor", "cue_ahead", "verb_behind", "to_verb_behind to_verb_ahead"),
    *("ends_elsewhere", "begins_elsewhere", "pair_elsewhere", "next_since next_pos"),
    # The clauses on both sides
    *("next_word[-1]", "next_word[-2]", "next_word[1]", "word[1]", "word[-1]", "last[1]"),
    *("next_word[-1] next_word", "next_word[-1] last", "second_word[-1]", "next_kind[-1]"),
    *("next_pos[-1] next_pos", "next_pos[-1] second_pos[-1] pos", "pos pos[1]"),
    *("next_family[-1] next_family", "family family[1]"),
    *("span span[1]", "span[-1] span", "span[1] span[2]", "span pos", "span[1] next_pos"),
    *("shape", "shape[1]", "shape[-1]", "shape[2]", "shape next_pos", "outline outline[1]"),
    *("parallel", "parallel[-1]", "parallel[1]", "parallel span", "quoted next_pos"),
    *("asking", "asking last", "adverb", "adverb[1]", "verb", "verb[1]", "link", "link[1]"),
    *("pronoun[1]", "place_in_line", "line", "line next_pos"),
    # The surrounding marks in the text
    *("typed[-1] typed[1]", "typed[-2] typed[-1] span", "typed[1] typed[2] span[1]"),
    *("typed[-1] shape", "typed[1] shape[1]", "typed[-1] next_word[-1]", "typed[1] next_pos"),
    *("sentence_behind sentence_ahead", "sentence_opening", "sentence_behind typed[-1]"),
    "line typed[-1] typed[1]",
]

_MAX_CLAUSE_LENGTH = 45  # a longer clause is treated as unpunctuated text
_LINE_BOUNDARY = len(MARKS)  # the pseudo-mark at both ends of a line
_QUESTION_CHARACTERS = [ord(character) for character in "吗呢么哪谁何怎啥否难几岂"]
_NEIGHBOUR_OFFSETS = {"previous": -1, "next": 1, "second": 2, "third": 3}


def build_placement_columns(words: WordColumns, typed: Array) -> dict[str, Array]:
    """Return the columns of the gaps after `words`, from the `typed` marks of the other gaps."""
    gaps = words.gaps
    is_boundary = gaps.is_padding | gaps.is_final
    marks = np.where(is_boundary, _LINE_BOUNDARY, typed)
    before = shift_column(find_previous_true(marks != NO_MARK), -1)
    after = shift_column(find_next_true(marks != NO_MARK))
    behind, ahead = words.offsets - words.offsets[before], words.offsets[after] - words.offsets
    unpunctuated = _has_no_other_in_line(
        ~is_boundary & (typed != NO_MARK) & (typed != SEMICOLON), gaps.line_indexes
    )
    unpunctuated |= behind + ahead > _MAX_CLAUSE_LENGTH
    return {
        **words,
        **_build_repetition_columns(words, marks),
        "behind": bin_lengths(behind) * 2 + unpunctuated,
        "ahead": bin_lengths(ahead) * 2 + unpunctuated,
        "typed_behind": marks[before],
        "typed_ahead": marks[after],
        "opening": np.where(unpunctuated & (behind > 12), 0, shift_column(words["word"])[before]),
        "ending": np.where(unpunctuated & (ahead > 12), 0, words["word"][after]),
    }


def _has_no_other_in_line(mask: Array, line: Array) -> Array:
    """Return, for each position, whether `mask` is false at all other positions of its line."""
    return np.asarray(np.bincount(line, mask)[line] == mask)


def _build_repetition_columns(words: WordColumns, marks: Array) -> dict[str, Array]:
    """Return columns for the marks next to other occurrences of the same words in the line."""
    word, repeat, pair = words["word"], words.repeats, words.bigram_repeats
    ends = 1 + 2 * marks[repeat] + (shift_column(word)[repeat] == shift_column(word))
    begins = 1 + 2 * marks[repeat - 1] + (word[repeat - 1] == shift_column(word, -1))
    return {
        "ends_elsewhere": np.where(repeat > 0, ends + 1, 1),
        "begins_elsewhere": shift_column(np.where(repeat > 0, begins + 1, 1)),
        "pair_elsewhere": np.where(pair > 0, marks[pair] + 1, 0),
    }


def build_selection_columns(words: WordColumns, typed: Array, indexes: Array) -> dict[str, Array]:
    """Return the columns of the clause-ending gaps at `indexes`, which must include padding.

    `words` has the columns of all gaps, and `typed` their marks.
    """
    marks = np.where(words.gaps.is_padding | words.gaps.is_final, _LINE_BOUNDARY, typed)
    by_gap = words | _build_repetition_columns(words, marks)
    columns = {name: column[indexes] for name, column in by_gap.items()}
    for prefix, offset in _NEIGHBOUR_OFFSETS.items():
        for name in ("word", "pos", "first", "first_kind", "kind", "family", "since"):
            columns[f"{prefix}_{name}"] = words[name].take(indexes + offset, mode="clip")
    return (
        columns
        | _build_clause_columns(words, indexes)
        | _build_sentence_columns(words, marks[indexes], indexes)
    )


def _build_clause_columns(words: WordColumns, indexes: Array) -> dict[str, Array]:
    """Return columns for the content of each clause and its similarity to the next."""
    begins, positions = np.append(0, indexes[:-1] + 1), np.arange(words.gaps.size)

    def find_first_word(mask: Array) -> Array:
        first = np.minimum.reduceat(np.where(mask, positions, len(positions)), begins)
        return np.where(first <= indexes, words["word"].take(first, mode="clip"), 1)

    pos_groups = {"verb": "v", "adverb": "d", "link": "cp", "pronoun": "r"}
    columns = {
        name: find_first_word(words.has_pos(initials)) for name, initials in pos_groups.items()
    }
    has_pos = [columns[name] > 1 for name in pos_groups]
    length, opening = np.diff(words.offsets[indexes], prepend=0), words["pos"][begins]
    structure = np.logical_or.reduceat(words.has_pos("u"), begins), length > 4, length > 9
    closing = [words[name][indexes] for name in ("last", "pos", "family")]
    compared = length, opening, words["first"][begins], *closing
    return columns | {
        "asking": find_first_word(
            np.isin(words["last"], _QUESTION_CHARACTERS)
            | np.isin(words["first"], _QUESTION_CHARACTERS)
        ),
        "span": bin_lengths(length),
        "outline": pack_flags(*has_pos[:2], *structure, words.gaps.is_padding[indexes]),
        "shape": pack_flags(*has_pos, *structure) * 128 + opening,
        "parallel": pack_flags(*(column == shift_column(column) for column in compared)),
    }


def _build_sentence_columns(words: WordColumns, marks: Array, indexes: Array) -> dict[str, Array]:
    """Return columns for each clause's position in its line and in its original sentence."""
    gaps, positions = words.gaps, np.arange(len(indexes))
    padding, line = gaps.is_padding[indexes], gaps.line_indexes[indexes]
    offsets = words.offsets[indexes]
    ending = np.isin(marks, ENDINGS)
    is_only, bound = _has_no_other_in_line(ending, line), ending | (marks == _LINE_BOUNDARY)
    before, after = shift_column(find_previous_true(bound), -1), shift_column(find_next_true(bound))
    first = np.minimum(positions - find_previous_true(padding), 5)
    last = np.minimum(find_next_true(padding) - positions, 4)
    opening = words["word"].take(indexes[before] + 1, mode="clip")
    return {
        "typed": marks + 1,
        "place_in_line": first * 5 + last + 1,
        "line": np.digitize(words.line_lengths[line], (20, 35, 50, 70, 100, 150)) * 2 + is_only + 1,
        "sentence_behind": np.clip((offsets - offsets[before]) // 10, 0, 9) * 2 + is_only + 1,
        "sentence_ahead": np.clip((offsets[after] - offsets) // 10, 0, 9) + 1,
        "sentence_opening": np.where(positions - before < 4, opening, 0),
    }
