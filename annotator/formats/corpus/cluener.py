"""CLUENER's JSON Lines: offsets grouped by label and by text, with an inclusive end."""

from collections.abc import Iterable, Iterator

from annotator.domain.records import Record
from annotator.domain.spans import Range
from annotator.formats.io.json_fields import coerce_integer
from annotator.formats.io.json_records import (
    JsonObject,
    build_record,
    convert_objects,
    extract_text,
    parse_quoted_spans,
    partition_keys,
)
from annotator.formats.source import SourceFile
from annotator.formats.writer import ExportOutput
from annotator.messages import Message

_STANDARD_KEYS = {"text", "label", "name", "date"}


def matches_object(values: JsonObject) -> bool:
    """Return whether the JSON object `values` is a CLUENER record."""
    return isinstance(partition_keys(values, _STANDARD_KEYS)[0].get("label"), dict)


def read_records(source: SourceFile) -> Iterator[Record]:
    """Yield a record for each JSON object of `source`."""
    return convert_objects(source, _parse_record)


def _parse_record(source: SourceFile, values: JsonObject) -> Record:
    standard, metadata = partition_keys(values, _STANDARD_KEYS)
    text = extract_text(source, standard, metadata)
    try:
        items = [
            {
                "start": start,
                "end": coerce_integer(last) + 1,
                "label": label,
                "text": quoted_text,
            }
            for label, mentions in standard.get("label", {}).items()
            for quoted_text, offsets in mentions.items()
            for start, last in offsets
        ]
    except AttributeError, TypeError, ValueError:
        raise ValueError(Message('"label" must look like {"name": {"张三": [[0, 1]]}}')) from None
    gaps: list[Range] = []
    spans = parse_quoted_spans(source, text, items, gaps)
    return build_record(
        source, text, spans, "label" in standard, standard, metadata, gaps=tuple(gaps)
    )


def write_records(records: Iterable[Record], output: ExportOutput) -> None:
    """Write one JSON line to `output` for each of `records`."""
    for record in records:
        mentions_by_label: dict[str, dict[str, list[Range]]] = {}
        for span in record.spans:
            mentions = mentions_by_label.setdefault(span.label, {})
            quoted_text = record.text[span.start : span.end]
            mentions.setdefault(quoted_text, []).append((span.start, span.end - 1))
        output.write_json_line({"text": record.text, "label": mentions_by_label})
