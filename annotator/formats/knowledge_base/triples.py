"""Read lines of the form 实体 ||| 属性 ||| 值, as in the NLPCC knowledge base."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile
from pathlib import Path

from annotator.domain.knowledge_base import Entity
from annotator.formats.io.file_errors import build_file_error, format_location
from annotator.formats.knowledge_base import fields
from annotator.messages import Message

_SEPARATOR = "|||"


def matches_format(first_lines: Iterable[str]) -> bool:
    """Return whether at least half of `first_lines`, after any title lines, are triples."""
    non_blank_lines = (line for line in first_lines if line.strip("| \t\r\n"))
    matches = list(dropwhile(lambda is_triple: not is_triple, map(_is_triple, non_blank_lines)))
    return sum(matches) >= len(matches) / 2 > 0


def _is_triple(line: str) -> bool:
    parts = _split_triple(line)
    return len(parts) == 3 and all(parts[:2]) and not parts[1].startswith("|")


def _is_title(line: str) -> bool:
    """Return whether `line` is a title, which a spreadsheet may have padded with separators."""
    return _SEPARATOR not in line.strip("| \t\r\n")


def _split_triple(line: str) -> list[str]:
    return [fields.collapse_whitespace(part) for part in line.split(_SEPARATOR, 2)]


def read_entities(path: Path, lines: Iterable[str]) -> Iterator[Entity]:
    """Yield the partial entities in `lines`. Raise `UserError`, naming `path`, for a bad line."""
    is_first = True
    for line_number, line in dropwhile(lambda pair: _is_title(pair[1]), enumerate(lines, 1)):
        parts = _split_triple(line)
        is_header, is_first = is_first and all(map(fields.is_heading, parts)), False
        if is_header or not any(part.strip("| ") for part in parts):
            continue
        try:
            if len(parts) < 3:
                raise ValueError(Message("a triple must look like 实体 ||| 属性 ||| 值"))
            yield from fields.convert_triple(parts[0], parts[1], parts[2].rstrip("| "))
        except ValueError as error:
            raise build_file_error(format_location(path, line_number), str(error)) from error
