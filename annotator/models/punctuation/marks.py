"""The punctuation marks, which are the CRF tags, and parsing of the text between words."""

import re
from functools import lru_cache

MARKS = ("", "，", "。", "、", "？", "！", "：", "……", "；", " ")
"""The last two are recognized but never proposed."""

NO_MARK, COMMA, STOP, ENUMERATION, QUESTION = range(5)
EXCLAMATION, COLON, ELLIPSIS, SEMICOLON, SPACE = range(5, 10)
PROPOSABLE = slice(COMMA, SEMICOLON)
ENDINGS = [STOP, QUESTION, EXCLAMATION, ELLIPSIS]

_SPACES = " \u3000\xa0"
_FULL_WIDTH_TABLE = str.maketrans(",.?!:;｡､", "，。？！：；。、", _SPACES)
FILLERS = "".join([*MARKS, *map(chr, _FULL_WIDTH_TABLE)])
"""The characters that an edit may delete."""

_EXPRESSIVE_PATTERN = re.compile(r"[？！…]{2,}|…|(.)\1{2,}|.*[？！…].*[？！…].*")


def exclude_tag(tag: int) -> int:
    """Return the constraint that forbids only `tag`."""
    return -2 - tag


@lru_cache(maxsize=4096)
def parse_marks(typed: str) -> tuple[int, str | None]:
    """Return the tag of the `typed` fillers, and their normalized form.

    The form is `None` for expressive punctuation, such as ！！！, which is never changed.
    """
    marks = typed.translate(_FULL_WIDTH_TABLE)
    if not marks:
        return SPACE, typed
    if re.fullmatch(r"\.{3,6}", typed.strip()):
        return ELLIPSIS, MARKS[ELLIPSIS]
    if marks in MARKS:
        return MARKS.index(marks), typed if marks in typed else marks
    strongest = max(marks, key="、，；：。…！？".index)
    tag = ELLIPSIS if strongest == "…" else MARKS.index(strongest)
    return tag, None if _EXPRESSIVE_PATTERN.fullmatch(marks) or tag == ELLIPSIS else strongest
