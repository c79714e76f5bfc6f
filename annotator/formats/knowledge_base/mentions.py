"""Read mentions to link from JSON or a table: `mention`, or `text` with `start` and `end`."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from annotator.domain.knowledge_base import LinkDecision, Mention
from annotator.domain.spans import NIL_LINK
from annotator.errors import UserError
from annotator.formats.io import table_reader
from annotator.formats.io.file_errors import format_location
from annotator.formats.io.json_fields import coerce_integer
from annotator.formats.io.json_records import partition_keys
from annotator.formats.io.text_files import read_lines
from annotator.formats.knowledge_base import jsonl
from annotator.messages import Message

_STANDARD_KEYS = ("mention", "text", "start", "end", "label", "id")

type _LocatedRecords = Iterator[tuple[str, dict[str, Any]]]


def read_mentions(path: Path, encoding: str | None = None) -> list[tuple[Mention, dict[str, Any]]]:
    """Return each mention in `path` with its record. Plain text has one mention per line.

    `encoding` is detected if it is None. Raise `UserError` if a record is invalid.
    """
    return [
        (_parse_mention(location, record), record)
        for location, record in _read_records(path, encoding)
    ]


def read_decisions(path: Path, encoding: str | None = None) -> list[LinkDecision]:
    """Return each mention in `path` with its linked `id`. A null or empty `id` means NIL.

    `encoding` is detected if it is None. Raise `UserError` if a record is invalid.
    """
    decisions = []
    for location, record in _read_records(path, encoding):
        link = record.get("id", ...)
        link = coerce_integer(link) if isinstance(link, float) else link
        if not isinstance(link, str | int | None):
            raise UserError(
                '{location}: a decision needs an "id", which is null for none.', location=location
            )
        link = NIL_LINK if link is None else str(link).strip()
        decisions.append(LinkDecision(_parse_mention(location, record), link))
    return decisions


def _read_records(path: Path, encoding: str | None) -> _LocatedRecords:
    read = (
        _read_table_records
        if path.suffix.lower() in table_reader.TABLE_SUFFIXES
        else _read_text_records
    )
    for location, record in read(path, encoding):
        standard, metadata = partition_keys(record, _STANDARD_KEYS)
        yield location, standard | metadata


def _read_text_records(path: Path, encoding: str | None) -> _LocatedRecords:
    lines = list(read_lines(path, encoding))
    first_line = next(filter(None, map(str.strip, lines)), "")
    if first_line.startswith(("{", "[")) or path.suffix.lower() in (".jsonl", ".json"):
        return jsonl.iter_json_records(path, lines)
    numbered_lines = enumerate(map(str.strip, lines), 1)
    return (
        (format_location(path, number), {"mention": line})
        for number, line in numbered_lines
        if line
    )


def _read_table_records(path: Path, encoding: str | None) -> _LocatedRecords:
    tables = table_reader.select_data_sheets(
        table_reader.read_sheets(path, encoding),
        lambda cell: table_reader.normalize_heading(cell) in _STANDARD_KEYS,
    )
    for header, sheet in tables:
        names = header.cells if header else ["mention"]
        keys = table_reader.make_unique(names)
        for row in sheet.rows:
            if not header and any(map(str.strip, row.cells[1:])):
                raise sheet.build_error(
                    row, Message("there are several columns, and none is headed “mention”")
                )
            record = {
                key: cell if cell.strip() else None
                for name, key, cell in zip_longest(names, keys, row.cells, fillvalue="")
                if name.strip()
            }
            yield format_location(sheet.display_path, row.line), record


def _parse_mention(location: str, record: dict[str, Any]) -> Mention:
    mention, text = record.get("mention"), record.get("text")
    start, end = coerce_integer(record.get("start")), coerce_integer(record.get("end"))
    label = record.get("label") or record.get("type")
    label = label if isinstance(label, str) else ""
    if not isinstance(text, str | None):
        raise UserError('{location}: "text" must be a string.', location=location)
    if text is not None and start is not None:
        if end is None and isinstance(start, int) and isinstance(mention, str):
            end = start + len(mention)
        if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text)):
            raise UserError(
                "{location}: {start!r}–{end!r} is not a range in the text's {length} characters.",
                location=location,
                start=start,
                end=end,
                length=len(text),
            )
        if mention not in (None, text[start:end]):
            raise UserError(
                "{location}: {start}–{end} of the text is “{text}”, not “{mention}”. Offsets "
                "count code points from 0, and the end is exclusive.",
                location=location,
                start=start,
                end=end,
                text=text[start:end],
                mention=mention,
            )
        return Mention(text[start:end], label, text[:start], text[end:])
    if not isinstance(mention, str):
        raise UserError('{location}: the record has no "mention" string.', location=location)
    before, _, after = (text or "").partition(mention or "\0")
    return Mention(mention, label, before, after)
