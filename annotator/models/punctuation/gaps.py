"""Lines as words and the gaps between them, where marks can be inserted or replaced."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from annotator.models.arrays import Array, find_next_true, find_previous_true
from annotator.models.features.columns import FeatureColumns
from annotator.models.features.lexicon import get_lexicon
from annotator.models.features.matching import SEPARATOR
from annotator.models.features.templates import MAX_OFFSET
from annotator.models.punctuation.marks import ENDINGS, FILLERS, MARKS, NO_MARK, SPACE, parse_marks

_OTHER, _EDGE, _HAN, _NARROW, _WIDE, _OPENER, _CLOSER, _EMOJI, _FILLER = range(9)
_CATEGORIES = {"Ps": _OPENER, "Pi": _OPENER, "Pe": _CLOSER, "Pf": _CLOSER, "So": _EMOJI}
_CATEGORIES |= dict.fromkeys(("Lu", "Ll", "Nd"), _NARROW)

# Protected text that adjacent characters alone do not identify. The first character is matched
# separately, so that the search skips Chinese text quickly.
_PROTECTED_PATTERN = re.compile(
    r"""[A-Za-z0-9:;《(（`<第]
    (?: (?<=[hfw])(?:ttps?://|tp://|ww\.) [!-~]* (?:(?<=[/=\#])\w+[!-~]*)* (?<![,;])  # an address
      | (?<![A-Za-z].)(?<=[A-Za-z])[a-z']*+ (?:,?[ ][A-Za-z']++){2,}[.?!]+[ ]?  # English
      | (?<=[0-9A-Za-z])\.[ ]?(?=[^\W\d])                    # 1.质量, Mr.王
      | (?<=[:;])(?P<smiley>[-'^]?(?:[)\]]|[DPp](?!\w)|\((?![^()\x01]*\))))
      | (?<=[(（])[^\u4e00-\u9fff()（）\x01]{1,30}[)）]       # (^.^)
      | (?<=《)[^《》\x01]{1,60}》 | (?<=`)[^`\x01]+` | (?<=<)[A-Za-z/][^<>\x01]*>
      | (?<=\x01第)\w{1,5}[章节節条條回课課][ \u3000]+ )""",
    re.VERBOSE,
)


@cache
def _get_character_classes() -> Array:
    categories = map(unicodedata.category, map(chr, range(0x10000)))
    classes = np.zeros(0x110000, np.uint8)
    classes[:0x10000] = [_CATEGORIES.get(name, _OTHER) for name in categories]
    classes[0x1F000:0x1FB00] = _EMOJI
    classes[0xFF10:0xFF5B][classes[0xFF10:0xFF5B] == _NARROW] = _WIDE
    classes[0x3400:0xA000] = classes[0xF900:0xFB00] = classes[0x20000:0x32400] = _HAN
    classes[list(map(ord, "%％‰℃°○〇"))] = _WIDE
    classes[list(map(ord, FILLERS))] = _FILLER
    classes[ord(SEPARATOR)] = _EDGE
    return classes


class Gaps:
    """Position n is a word and the gap after it, from `starts[n]` to `ends[n]` in `text`.

    Line n has the positions from `line_starts[n]` to `line_ends[n]`, with padding between lines.
    `typed` is the mark in each gap, and `is_editable` is whether the model may change it.
    `normalized_marks` maps gaps with half-width or repeated marks to their standard form.
    """

    def __init__(self, lines: Sequence[str]) -> None:
        # keep the padding distinct
        lines = [line.replace(SEPARATOR, "\x02") or " " for line in lines]
        self.columns = FeatureColumns(lines)
        self.text = (SEPARATOR * MAX_OFFSET).join(["", *lines, ""])
        self._codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        classes, words = _get_character_classes()[self._codes], self.columns.words
        opening = classes[words.starts]
        copies = np.where(opening == _EDGE, MAX_OFFSET, opening != _FILLER)
        self.word_indexes = np.repeat(np.arange(len(copies)), copies)
        self.size = len(self.word_indexes)
        self.word_starts = words.starts[self.word_indexes]
        self.starts = words.ends[self.word_indexes]
        self.ends = np.maximum(np.roll(self.word_starts, -1), self.starts)
        self.is_padding = opening[self.word_indexes] == _EDGE
        pads = np.flatnonzero(self.is_padding)[::MAX_OFFSET]
        self.line_starts, self.line_ends = pads[:-1] + MAX_OFFSET, pads[1:]
        self.line_indexes = np.repeat(
            np.arange(len(lines)), np.diff(pads[1:-1], prepend=0, append=self.size)
        )
        self.is_final = np.roll(self.is_padding, -1) & ~self.is_padding
        self._parse_marks()
        self._find_editable_gaps(classes)

    def _parse_marks(self) -> None:
        first = self._codes.take(self.starts, mode="clip")
        self.typed = np.zeros(self.size, np.int32)
        single = np.flatnonzero(self.ends - self.starts == 1)
        for tag, mark in enumerate(MARKS):
            if len(mark) == 1:
                self.typed[single[first[single] == ord(mark)]] = tag
        self._is_expressive = np.zeros(self.size, np.bool_)
        self.normalized_marks: dict[int, str] = {}
        for gap in np.flatnonzero((self.ends > self.starts) & (self.typed == NO_MARK)).tolist():
            typed = self.text[self.starts[gap] : self.ends[gap]]
            self.typed[gap], normalized = parse_marks(typed)
            if normalized is None:
                self._is_expressive[gap] = True
            elif normalized != typed:
                self.normalized_marks[gap] = normalized
        self._is_ascii = (first < 0x80) & (self.ends > self.starts)

    def _find_editable_gaps(self, classes: Array) -> None:
        left, right = classes[self.starts - 1], np.roll(classes[self.word_starts], -1)
        # A bracket or quotation mark takes the script of the words beyond it.
        behind = left[find_previous_true((left != _OPENER) & (left != _CLOSER))]
        ahead = right[find_next_true((right != _OPENER) & (right != _CLOSER))]
        chinese = (behind == _HAN) | (ahead == _HAN) | (behind == _WIDE) & (ahead == _EDGE)
        chinese |= (behind == _WIDE) & (ahead == _WIDE) & (self.typed == SPACE)
        protected = np.zeros(len(classes) + 1, np.bool_)
        for match in _PROTECTED_PATTERN.finditer(self.text):
            protected[match.start() + 1 : match.end() + bool(match["smiley"])] = True
        # The dots in 名单.txt, 约翰.史密斯 and 一二.九 do not end a sentence.
        pos, joining = self.columns.word_pos[self.word_indexes], right == _NARROW
        for names in (("nr", "nrt", "nrfg"), ("m",)):
            has_pos = np.isin(pos, [get_lexicon().pos_names.index(name) for name in names])
            joining |= has_pos & np.roll(has_pos, -1) & (self.ends - self.starts == 1)
        dotted = (self._codes[self.ends - 1] == ord(".")) & joining
        allowed = chinese & ~protected[self.starts] & ~protected[self.ends] & ~dotted
        allowed &= (left != _OTHER) & (right != _OTHER)
        self.typed[self._is_ascii & ~allowed & ~(chinese & (self.typed != SPACE))] = NO_MARK
        self.typed[(self.is_final & (self.typed == SPACE)) | self.is_padding] = NO_MARK
        self.beside_latin = (left == _NARROW) | (right == _NARROW)
        allowed &= ~self._is_expressive & (left != _OPENER)
        self.normalized_marks = {
            gap: mark for gap, mark in self.normalized_marks.items() if allowed[gap]
        }
        self.is_editable = allowed & ~self.is_padding & (left != _EMOJI) & (right != _EMOJI)
        ended = np.roll(np.isin(self.typed, ENDINGS), 1) & (left == _CLOSER)  # 。”
        self.is_editable &= ~ended | (self.typed != NO_MARK)
        for gap in (self.line_starts - 1)[(self.ends > self.starts)[self.line_starts - 1]].tolist():
            self.normalized_marks.pop(gap, None)
            if allowed[gap] and self.text[self.starts[gap] : self.ends[gap]] in "，。、,":
                self.normalized_marks[gap] = ""

    def count_content_characters(self) -> Array:
        """Return the number of non-filler characters before each offset of `text`, and its end."""
        return np.append(0, np.cumsum(_get_character_classes()[self._codes] != _FILLER))

    def find_adjacent_gaps(self, start: int, end: int) -> slice:
        """Return the gaps that overlap or adjoin the range from `start` to `end` of `text`."""
        return slice(np.searchsorted(self.ends, start), np.searchsorted(self.starts, end, "right"))

    def find_gaps_after_words(self, start: int, end: int) -> slice:
        """Return the gaps after the words that end between `start` and `end` of `text`."""
        return slice(*np.searchsorted(self.starts, (start, end), "right"))
