"""Name normalization and segmentation for comparison and indexing."""

import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from annotator.domain.knowledge_base import Entity
from annotator.models.features.normalization import normalize_text

type Segmenter = Callable[[str], Iterable[str]]
"""Segments a run of Chinese characters into words."""

MAX_NAME_LENGTH = 120
"""Only this many characters of a name or mention are compared."""

_DIGITS = dict(zip("〇零一二两三四五六七八九", "001223456789", strict=True))
_NUMERAL = f"[{''.join(_DIGITS)}十]"
_NUMBER = re.compile(f"{_NUMERAL}(?:[百千]?{_NUMERAL})*[百千]?")
_SPACE_IN_NUMBER = re.compile(f"(?<={_NUMERAL}) (?={_NUMERAL})")
_POWERS = {"十": 10, "百": 100, "千": 1000}
_ROMAN = {
    numeral: str(n)
    for n, numeral in enumerate(["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"], 1)
}
_ROMAN_SIGNS = {0x2160 + n + case: f" {n + 1} " for n in range(12) for case in (0, 16)}
_ROMAN_WORD = re.compile(f"(?<=[^a-z])(?:{'|'.join(_ROMAN)})(?![a-z])")
_HAN = re.compile("[\u3400-\u9fff]+")
_RUN = re.compile(r"[a-z]+|[0-9]+|[^\W_a-z0-9]+")
_UNIT = re.compile(r"[a-z]+|[0-9]+|\S")
_ACCENT = re.compile("[\u0300-\u036f'’]")
_BRACKETED = re.compile(r"[(（\[【]([^()（）\[\]【】]*)[)）\]】]")
_PART_SEPARATOR = re.compile("[,，;；/／、]")


class NameFormKind(IntEnum):
    """The origin of a name form. The values are stored."""

    NAME = 0
    ALIAS = 1
    ENGLISH = 2
    OUTSIDE_BRACKETS = 3
    INSIDE_BRACKETS = 4


class NameForm(NamedTuple):
    """One name of an entity. `words` is the normalized, space-separated form of `source`."""

    kind: NameFormKind
    words: str
    source: str


class ParsedName:
    """Normalized words split into units: Chinese characters, Latin words and numbers."""

    __slots__ = ("key", "pairs", "text", "units", "words")

    def __init__(self, words: str) -> None:
        self.text = words
        numbered = convert_numerals(words)
        self.words = numbered.split()
        self.units = split_units(numbered)
        self.key = "".join(self.units)
        self.pairs = [a + b for a, b in pairwise(self.units)]


def normalize_name(text: str) -> str:
    """Return the single-script runs of `text` without case, accents, width or punctuation."""
    text = normalize_text(text[:MAX_NAME_LENGTH])
    if _HAN.fullmatch(text):
        return text
    decomposed = unicodedata.normalize("NFKD", text.translate(_ROMAN_SIGNS))
    stripped = _ACCENT.sub("", decomposed).casefold()
    stripped = _ROMAN_WORD.sub(lambda match: f" {_ROMAN[match[0]]} ", stripped)
    return " ".join(_RUN.findall(stripped) or text.split())


def split_units(words: str) -> list[str]:
    """Split `words` into Chinese characters, Latin words and numbers."""
    return _UNIT.findall(words)


def convert_numerals(words: str) -> str:
    """Replace the Chinese numerals in `words` with digits: 长征十一号 becomes 长征11号."""
    return _NUMBER.sub(_convert_number, words)


def _convert_number(match: re.Match[str]) -> str:
    if not _POWERS.keys() & match[0]:
        return "".join(_DIGITS[numeral] for numeral in match[0])
    total = digit = 0
    for numeral in match[0]:
        if numeral in _POWERS:
            total, digit = total + (digit or 1) * _POWERS[numeral], 0
        else:
            digit = int(_DIGITS[numeral])
    return str(total + digit)


def strip_bracketed(text: str) -> str:
    """Return `text` with each bracketed part replaced by a space."""
    return _BRACKETED.sub(" ", text)


def segment_into_pairs(run: str) -> list[str]:
    """Split `run` into two-character words, the commonest length. It needs no dictionary."""
    return [run[start : start + 2] for start in range(0, len(run), 2)]


def extract_name_forms(entity: Entity, segment: Segmenter = segment_into_pairs) -> list[NameForm]:
    """Return the names of `entity`, followed by their parts outside and inside brackets.

    `segment` splits them into words.
    """
    names = [(NameFormKind.NAME, entity.name)] if entity.name else []
    names += [(NameFormKind.ALIAS, alias) for alias in entity.aliases]
    names += [(NameFormKind.ENGLISH, name) for name in entity.english]
    texts = [(kind, source, source) for kind, source in names]
    for _, source in names:
        if brackets := _BRACKETED.findall(source):
            texts.append((NameFormKind.OUTSIDE_BRACKETS, strip_bracketed(source), source))
            parts = (part for inside in brackets for part in _PART_SEPARATOR.split(inside))
            texts += [(NameFormKind.INSIDE_BRACKETS, part, source) for part in parts]
    forms: dict[str, NameForm] = {}
    for kind, text, source in texts:
        if (key := normalize_name(text)) and key not in forms:
            words = _HAN.sub(lambda run: _SPACE_IN_NUMBER.sub("", " ".join(segment(run[0]))), key)
            forms[key] = NameForm(kind, words, source)
    return list(forms.values())


def pack_forms(forms: Iterable[NameForm], name: str) -> str:
    """Serialize `forms`, omitting each source that equals the entity's `name`."""
    return "\n".join(
        f"{kind:d}{words}\t{source * (source != name)}" for kind, words, source in forms
    )


def unpack_forms(packed: str, name: str) -> list[NameForm]:
    """Return the forms that `pack_forms` serialized as `packed`, for the entity called `name`."""
    lines = (line.partition("\t") for line in packed.split("\n") if line)
    return [
        NameForm(NameFormKind(int(head[0])), head[1:], source or name) for head, _, source in lines
    ]


MAX_WORD_LENGTH = 3
"""Abbreviations use the parts of names such as 哈尔滨工业大学, which is one word to jieba."""


@cache
def load_short_word_segmenter() -> Segmenter:
    """Return a jieba segmenter without long words. It loads in 0.5 s, so only imports use it."""
    # jieba's source has invalid escape sequences, which warn when it is first compiled.
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        import jieba

    tokenizer = jieba.Tokenizer()
    with tokenizer.get_dict_file() as file:
        short = [line for line in file if len(line.split()[0].decode()) <= MAX_WORD_LENGTH]
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(io.BytesIO(b"".join(short)))
    tokenizer.initialized = True

    @lru_cache(maxsize=50_000)
    def segment(run: str) -> list[str]:
        route: dict[int, tuple[float, int]] = {}
        tokenizer.calc(run, tokenizer.get_DAG(run), route)
        words, start = [], 0
        while start < len(run):
            words.append(run[start : route[start][1] + 1])
            start = route[start][1] + 1
        return words

    return segment
