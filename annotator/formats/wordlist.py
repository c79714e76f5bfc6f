"""Read dictionary files that have one entry on each line."""

import re
from pathlib import Path

from annotator.errors import UserError
from annotator.formats.io.table_reader import (
    TABLE_SUFFIXES,
    TableSheet,
    normalize_heading,
    parse_sheet,
    read_sheets,
    split_header,
)
from annotator.formats.io.text_files import read_lines
from annotator.formats.knowledge_base.fields import ColumnRole, assign_roles, is_heading

MAX_ENTRY_LENGTH = 100

type _Entries = list[tuple[int, str]]
"""Each entry with its line number."""

_ENTRY_HEADINGS = ("word", "words", "entry", "词", "词语", "词汇", "单词", "关键词", "詞", "詞語")
_SEPARATOR = re.compile(r"\t|(?<!\d),(?! )|,(?![\d ])")  # not as in 1,3-丁二烯 or Apple, Inc.
_POS_TAG = r"(?:[a-z]|n[a-z]{1,2}\d?|[a-z]g|[abdmpqrstuvw][dfijlnqrvz]|eng|ude\d)"
# jieba writes 北京 3400 ns, and HanLP 北京 ns 3400.
_TAGGED = re.compile(rf"(\S.*?)(?: +\d+ +{_POS_TAG}|(?: +{_POS_TAG} +\d+)+)")
_TAG_ONLY = re.compile(rf"(.*[^\x00-\x7f]) +{_POS_TAG}")
_NUMBERED = re.compile(r"(.*\S) +\d+")
_MIN_FREQUENCY_LINE_COUNT = 20  # fewer lines that all end in a number could be product names


def read_words(path: Path, encoding: str | None = None) -> list[str]:
    """Return the distinct entries of the dictionary at `path`, in order.

    `encoding` is detected if it is None. Raise `UserError` if the file is unreadable or empty,
    if an entry is too long, or if trailing numbers could be either frequencies or parts of names.
    """
    if path.suffix.lower() in TABLE_SUFFIXES:
        entries = [entry for sheet in read_sheets(path, encoding) for entry in _read_column(sheet)]
    else:
        lines = list(read_lines(path, encoding))
        entries = [
            (line_number, line.strip()) for line_number, line in enumerate(lines, 1) if line.strip()
        ]
        if all(_SEPARATOR.search(line) for _, line in entries):
            entries = _read_column(parse_sheet(path, lines))
        else:
            entries = _strip_annotations(path, entries)
    words = {}
    for line_number, entry in entries:
        word = " ".join(entry.strip().strip('"').splitlines())
        if len(word) > MAX_ENTRY_LENGTH:
            raise UserError(
                "{path}, line {line}: the entry is over {limit} characters. Put one entry on each "
                "line.",
                path=path,
                line=line_number,
                limit=MAX_ENTRY_LENGTH,
            )
        words[word] = True
    words.pop("", None)
    if not words:
        raise UserError("{path}: there are no entries in it.", path=path)
    return list(words)


def _is_entry_heading(cell: str) -> bool:
    is_name_heading = assign_roles([cell], {}) == [ColumnRole.NAME]
    return is_name_heading or normalize_heading(cell) in _ENTRY_HEADINGS


def _read_column(sheet: TableSheet) -> _Entries:
    """Read the column with a heading such as 名称, or else the first that is not all numbers."""
    rows = list(sheet.rows)
    if sum(any(map(str.strip, row.cells[1:])) for row in rows) <= len(rows) / 2:
        # One column, in which a comma is part of the entry. Only its first row can be a header.
        rows = rows[bool(rows) and _is_entry_heading(rows[0].cells[0]) :]
        return [(line, ",".join(filter(None, cells))) for line, cells in rows]
    header, body = split_header(
        TableSheet(sheet.display_path, iter(rows)),
        lambda cell: _is_entry_heading(cell) or is_heading(cell) or cell.strip() == "序号",
    )
    rows = list(body.rows)
    headings = header.cells if header else ()
    candidates = [index for index, cell in enumerate(headings) if _is_entry_heading(cell)]
    candidates += [
        index
        for index in range(max((len(row.cells) for row in rows), default=0))
        if any(re.search(r"[^\W\d]", cell) for row in rows for cell in row.cells[index : index + 1])
    ]
    if not candidates:
        raise UserError(
            "{path}: every column holds only numbers. Give the column of entries the heading 名称.",
            path=sheet.display_path,
        )
    column = candidates[0]
    return [(line, cells[column]) for line, cells in rows if column < len(cells)]


def _strip_annotations(path: Path, entries: _Entries) -> _Entries:
    """Remove what follows a tab and, in a jieba or HanLP dictionary, frequencies and tags."""
    entries = [(number, line.partition("\t")[0].strip()) for number, line in entries]
    lines = [line for _, line in entries]
    if not any(map(_TAGGED.fullmatch, lines)) and not all(map(_TAG_ONLY.fullmatch, lines)):
        stems = {match[1] for match in map(_NUMBERED.fullmatch, lines) if match}
        # Some lines have no number, or 波音 737 and 波音 747 share a stem.
        if len(stems) < len(set(lines)):
            return entries
        if len(lines) < _MIN_FREQUENCY_LINE_COUNT:
            raise UserError(
                "{path}: every line ends in a number, as “{example}” does. Put a tab before a "
                "frequency or, if the number is part of the entry, save the list as CSV.",
                path=path,
                example=lines[0][:40],
            )
    return [(number, _strip_annotation(line)) for number, line in entries]


def _strip_annotation(line: str) -> str:
    match = _TAGGED.fullmatch(line) or _TAG_ONLY.fullmatch(line) or _NUMBERED.fullmatch(line)
    return match[1] if match else line
