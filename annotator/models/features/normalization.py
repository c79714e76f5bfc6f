"""Width and script normalization. It maps characters one to one, so offsets are stable."""

import unicodedata
from functools import cache

import opencc

_HAN = range(0x3400, 0xA000)
_FULL_WIDTH = [0x3000, *range(0xFF01, 0xFF5F)]
_CHINESE_MARKS = "，；：？！"  # distinct from their half-width forms
_VARIANTS = {"「": "“", "」": "”", "『": "‘", "』": "’", "‧": "·", "•": "·", "・": "·", "妳": "你"}


@cache
def get_normalization_table() -> dict[int, int]:
    """Return a map from code points to their half-width or Simplified Chinese forms."""
    simplified = opencc.OpenCC("t2s").convert("\n".join(map(chr, _HAN))).split("\n")
    table = dict(zip(_HAN, map(ord, simplified), strict=True))
    for code in _FULL_WIDTH:
        if chr(code) not in _CHINESE_MARKS:
            table[code] = ord(unicodedata.normalize("NFKC", chr(code)))
    table |= {ord(variant): ord(standard) for variant, standard in _VARIANTS.items()}
    return {code: target for code, target in table.items() if code != target}


def normalize_text(text: str) -> str:
    """Return `text` in half-width and Simplified Chinese characters, at the same length."""
    return text.translate(get_normalization_table())
