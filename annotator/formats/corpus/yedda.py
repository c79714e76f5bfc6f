"""YEDDA's inline markup: [@美国#Location*] is confirmed, and [$美国#Location*] is suggested."""

import re
from collections.abc import Iterable, Iterator

from annotator.domain.records import Record
from annotator.domain.spans import Span, State
from annotator.formats.corpus.manifest import apply_manifest
from annotator.formats.io.span_utils import escape_name, interleave_spans, unescape_name
from annotator.formats.source import SourceFile
from annotator.formats.writer import ExportOutput
from annotator.messages import Message

_FORBIDDEN_CHARACTER = r"[#*\[\]]"
_CLOSING_MARK = r"#([^#*\[\]\r\n]{1,200})\*\]"
_MARK = re.compile(rf"(\[[@$])|{_CLOSING_MARK}")


def matches_text(text: str) -> bool:
    """Return whether `text` contains a span in YEDDA's markup."""
    return "*]" in text and bool(_parse_markup(text)[1])


def read_records(source: SourceFile) -> Iterator[Record]:
    """Yield the one record of `source`. Unmatched marks stay in the text."""
    text, spans, unmatched_offsets = _parse_markup(source.text)
    for offset in unmatched_offsets:
        source.line = source.text.count("\n", 0, offset) + 1
        source.warn(
            Message("marks kept as text"), Message("a span is opened or closed, but not both")
        )
    source.line = 0
    has_confirmed_spans = any(span.state is State.CONFIRMED for span in spans)
    name = source.path.stem.removesuffix(".txt")
    record = Record(text, tuple(spans), has_confirmed_spans, name)
    yield apply_manifest(source, record)


def _parse_markup(markup: str) -> tuple[str, list[Span], list[int]]:
    """Return the plain text of `markup`, its spans, and the offsets of unmatched marks."""
    marks, unmatched_offsets, opening_offsets = list(_MARK.finditer(markup)), [], []
    for mark in marks:
        if mark[1]:
            opening_offsets.append(mark.start())
        elif opening_offsets:
            opening_offsets.pop()
        else:
            unmatched_offsets.append(mark.start())
    unpaired = {*unmatched_offsets, *opening_offsets}
    parts, spans, open_spans, offset, length = [], [], [], 0, 0
    for mark in marks:
        if mark.start() not in unpaired:
            parts.append(markup[offset : mark.start()])
            offset, length = mark.end(), length + len(parts[-1])
            if mark[1]:
                open_spans.append((length, State.CONFIRMED if mark[1] == "[@" else State.SUGGESTED))
                continue
            start, state = open_spans.pop()
            if start < length:
                spans.append(Span(start, length, unescape_name(mark[2].strip()), state=state))
    return "".join([*parts, markup[offset:]]), spans, sorted(unpaired)


def write_records(records: Iterable[Record], output: ExportOutput) -> None:
    """Add a .txt.ann file to `output` for each of `records` whose markup parses back intact."""
    for record in records:
        markup = "".join(map(_format_segment, interleave_spans(record.text, record.spans)))
        text, spans, _ = _parse_markup(markup)
        if text == record.text and {s.key[:3] for s in spans} == {s.key[:3] for s in record.spans}:
            output.add_file(f"{output.register_document(record)}.txt.ann", markup.encode())
        else:
            output.count_omitted(Message("documents whose own text looks like YEDDA's marks"))


def _format_segment(segment: str | tuple[Span, bool]) -> str:
    if isinstance(segment, str):
        return segment
    span, is_opening = segment
    if is_opening:
        return "[@" if span.state is State.CONFIRMED else "[$"
    return f"#{escape_name(span.label, _FORBIDDEN_CHARACTER)}*]"
