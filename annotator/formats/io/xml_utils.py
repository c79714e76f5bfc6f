"""Parsing and escaping for the XML formats."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.parsers.expat import ErrorString

from annotator.domain.records import Record
from annotator.formats.source import SourceFile
from annotator.formats.writer import ExportOutput
from annotator.messages import Message

_ILLEGAL_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"})


def has_root_tag(text: str, tag: str) -> bool:
    """Return whether `text` starts with an element named `tag`, after any XML prolog."""
    return bool(re.match(rf"\s*(?:<[?!][^>]*>\s*)*<{tag}", text))


def parse_xml(source: SourceFile, xml: str | bytes) -> Element:
    """Return the root element of `xml`. Raise `UserError` for `source` if it is invalid.

    The parser fetches no external entities, and rejects exponential entity expansion.
    """
    try:
        return fromstring(xml.lstrip())
    except ParseError as error:
        source.line = error.position[0]
        raise source.build_error(
            Message("not valid XML ({diagnostic})", diagnostic=ErrorString(error.code))
        ) from error


def get_local_name(tag: str) -> str:
    """Return `tag` without its namespace."""
    return tag.rpartition("}")[2]


def escape_xml(text: str) -> str:
    """Escape `text` for element content or a double-quoted attribute."""
    return text.translate(_ESCAPES)


def replace_illegal_characters(record: Record, output: ExportOutput) -> Record:
    """Return `record` with a space for each character that XML forbids.

    The replacements are counted as omissions of `output`.
    """
    text, count = _ILLEGAL_CHARACTER.subn(" ", record.text)
    output.count_omitted(Message("control characters, which become spaces"), count)
    return replace(record, text=text) if count else record
