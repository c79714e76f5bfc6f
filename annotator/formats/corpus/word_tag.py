"""word/tag text: the MSRA corpus, and People's Daily with its [compound]nt brackets."""

import re
from collections.abc import Iterator
from itertools import islice

from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.formats.io.span_utils import UNSUPPORTED_ANNOTATIONS
from annotator.formats.io.text_files import split_lines
from annotator.formats.source import SourceFile
from annotator.messages import Message

_TOKEN = re.compile(r"(\[(?!/))?(.+?)(?:\{\w+\})?/([A-Za-z]{1,6}\d?)(?:\]/?([A-Za-z]+))?")
_LINE_ID = re.compile(r"\d{8}-\d\d-\d{3}-\d{3}")
_LABEL_BY_TAG = {"nr": "PER", "ns": "LOC", "nt": "ORG", "t": "EXPLICIT"}
_SIGNATURE_TAGS = {*_LABEL_BY_TAG, "o", "n", "v", "w", "u"}
_COMPOUND_SURNAMES = (
    *("欧阳", "司马", "诸葛", "上官", "东方"),
    *("司徒", "皇甫", "令狐", "夏侯", "慕容"),
)
_SAMPLE_LINE_COUNT = 30


def matches_text(text: str) -> bool:
    """Return whether over 80% of the first words of `text` have the form word/tag."""
    words = [
        word
        for line in islice(split_lines(text[:20_000]), _SAMPLE_LINE_COUNT)
        for word in line.split()
    ]
    tags = [match[3] for word in words if (match := _TOKEN.fullmatch(word))]
    return len(tags) > max(1, len(words) * 0.8) and not _SIGNATURE_TAGS.isdisjoint(tags)


def read_records(source: SourceFile) -> Iterator[Record]:
    """Yield a reviewed record for each line of `source`."""
    seen_tags: set[str] = set()
    for line in source.iter_lines():
        try:
            yield _parse_line(line.split(), seen_tags)
        except ValueError as error:
            source.report_unreadable(str(error))
    if seen_tags - {*_LABEL_BY_TAG, "o"}:
        source.line = 0
        source.warn(
            UNSUPPORTED_ANNOTATIONS,
            Message("word boundaries, and parts of speech other than nr, ns, nt and t"),
        )


def _parse_line(words: list[str], seen_tags: set[str]) -> Record:
    """Return the record for the tagged `words`, and add their tags to `seen_tags`."""
    text, name, compound_start = "", None, None
    chunks: list[tuple[int, int, str]] = []
    for word in words:
        match = _TOKEN.fullmatch(word)
        if not match:
            raise ValueError(
                Message(
                    "expected a word and its tag, such as 北京/ns, not {word!r}", word=word[:40]
                )
            )
        opening_bracket, word, tag, compound_tag = match.groups()
        if not text and _LINE_ID.fullmatch(word):
            name = word
            continue
        seen_tags.add(tag)
        tag = "nr" if tag in ("nrf", "nrg") else tag
        start, text = len(text), text + word
        if opening_bracket:
            compound_start = start
        if compound_tag and compound_start is not None:
            chunks = [
                span
                for span in chunks
                if span[0] < compound_start or compound_tag not in _LABEL_BY_TAG
            ]
            chunks += [(compound_start, len(text), compound_tag)] * (compound_tag in _LABEL_BY_TAG)
            if compound_tag not in _LABEL_BY_TAG and tag in _LABEL_BY_TAG:
                chunks.append((start, len(text), tag))
            compound_start = None
        elif (
            chunks
            and chunks[-1][1:] == (start, tag)
            and _continues_span(text[chunks[-1][0] : start], tag)
        ):
            chunks[-1] = chunks[-1][0], len(text), tag
        elif tag in _LABEL_BY_TAG:
            chunks.append((start, len(text), tag))
    spans = (
        Span(start, end, _LABEL_BY_TAG[tag], Layer.TIME if tag == "t" else Layer.ENTITIES)
        for start, end, tag in chunks
    )
    return Record(text, tuple(spans), True, name)


def _continues_span(previous_text: str, tag: str) -> bool:
    """Return whether a token with `tag` extends the span `previous_text` of the same tag.

    The corpus splits a date into its fields, and a surname from the given name.
    """
    return tag == "t" or (
        tag == "nr" and (len(previous_text) == 1 or previous_text in _COMPOUND_SURNAMES)
    )
