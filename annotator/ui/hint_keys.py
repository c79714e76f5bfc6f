"""Assign hints: the one or two keys that choose a character of the sentence."""

from collections.abc import Sequence
from itertools import chain, pairwise, product
from math import ceil
from string import ascii_lowercase

from annotator.domain.alternatives import SentenceAlternatives
from annotator.domain.spans import Range, Span
from annotator.ui import graphemes

type Hints = dict[str, Range]
"""The range of the character that each key sequence chooses, in reading order."""

START_KEYS = ascii_lowercase
"""Letters only: digits choose alternatives, and Shift turns a digit into a symbol."""

END_KEYS = "123456789" + ascii_lowercase
"""Digits first, so that the hint of a short span's last character is the span's length."""


def build_start_hints(
    text: str, origin: int, spans: Sequence[Span], alternatives: SentenceAlternatives
) -> Hints:
    """Return hints for the characters of `text`, the sentence at offset `origin`.

    If there are too few one-key hints, they go to the starts of the displayed `spans`, then to the
    starts of the candidates and words of `alternatives`, and to punctuation last.
    """
    span_starts = {span.start for span in spans}
    likely_starts = {span.start for span in alternatives.candidates} | {span.end for span in spans}
    word_starts = set(alternatives.word_boundaries)

    def get_priority(character: Range) -> tuple[bool, ...]:
        start = character[0]
        is_alphanumeric = text[start - origin].isalnum()
        is_likely = start in likely_starts and (is_alphanumeric or start in word_starts)
        is_free = not any(span.start < start < span.end for span in spans)
        return start in span_starts, is_likely, is_alphanumeric, start in word_starts, is_free

    characters = [
        (start, end)
        for start, end in _list_characters(text, origin)
        if start in span_starts or not _is_inside_latin_word(text, start - origin)
    ]
    return assign_hints(sorted(characters, key=get_priority, reverse=True), START_KEYS)


def build_end_hints(text: str, origin: int) -> Hints:
    """Return hints for the last character of a span that starts `text`, at offset `origin`."""
    characters = [
        (start, end)
        for start, end in _list_characters(text, origin)
        if not _is_inside_latin_word(text, end - origin)
    ]
    return assign_hints(characters, END_KEYS)


def assign_hints(characters: Sequence[Range], keys: str) -> Hints:
    """Return hints made of `keys` for `characters`, which are in descending priority.

    As many characters as possible get one key. The last of `keys` are the prefixes of two-key
    hints, so no hint is a prefix of another. Characters beyond `len(keys) ** 2` get no hint.
    """
    characters = characters[: len(keys) ** 2]
    prefix_count = ceil(max(len(characters) - len(keys), 0) / (len(keys) - 1))
    single_count = len(keys) - prefix_count
    pairs = map("".join, product(reversed(keys[single_count:]), keys))
    hints = chain(
        zip(keys, sorted(characters[:single_count]), strict=False),
        zip(pairs, sorted(characters[single_count:]), strict=False),
    )
    return dict(sorted(hints, key=lambda hint: hint[1]))


def _list_characters(text: str, origin: int) -> list[Range]:
    return [
        (origin + start, origin + end)
        for start, end in pairwise(graphemes.list_boundaries(text))
        if not text[start:end].isspace()
    ]


def _is_inside_latin_word(text: str, index: int) -> bool:
    """Return whether `index` is between two ASCII letters or digits, too narrow for a hint each."""
    pair = text[max(index - 1, 0) : index + 1]
    return len(pair) == 2 and pair.isascii() and (pair.isalpha() or pair.isdigit())
