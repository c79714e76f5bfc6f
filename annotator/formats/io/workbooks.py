"""Cell values of Excel and ODS workbooks, as the sheets display them.

calamine reads the values. It exposes no number formats and allocates a sheet's whole bounding box,
so an XLSX sheet's XML is scanned first for its extent and its zero-padded cells.
"""

import datetime
import re
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import ZipFile, is_zipfile

from annotator.errors import UserError
from annotator.formats.io import archives
from annotator.formats.io.text_files import BLOCK_BYTES, open_binary

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

type Rows = dict[int, list[str]]
"""The non-empty rows of a sheet by row number, from 1."""

type _Paddings = dict[tuple[int, int], str]
"""A `str.format` template by zero-based row and column."""

MAX_EMPTY_CELL_COUNT = 10_000_000  # calamine allocates 32 bytes for each
_MAX_AREA_PER_VALUE = 20  # a sheet denser than this needs memory in proportion to its values

_CELL_WITH_VALUE = re.compile(
    rb"""<(?:\w+:)?c(?=[^>]*\sr=["']([A-Z]+)(\d+))(?:[^>]*\ss=["'](\d+))?[^>]*+(?<!/)>(?!\s*</)"""
)
_LITERAL = r'(?:"[^"]*"|\\.|_.)*'
_PADDED_FORMAT = re.compile(rf"({_LITERAL})(00+)({_LITERAL})(?:;.*)?")


def read_workbook(path: Path) -> dict[str, Rows]:
    """Return the rows of each visible sheet of the workbook at `path`, by sheet name.

    Raise `UserError` if the file is unreadable, or a sheet is almost all empty cells.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with (
            archives.open_archive(path) if is_zipfile(path) else nullcontext() as archive,
            open_binary(path) as file,
        ):
            book = CalamineWorkbook.from_filelike(file)
            is_xlsx = archive is not None and "xl/workbook.xml" in archive.namelist()
            is_ods = archive is not None and "content.xml" in archive.namelist()
            sheets = {}
            for entry in book.sheets_metadata:
                if entry.visible == SheetVisibleEnum.Visible:
                    paddings = _scan_sheet(path, archive, entry.name) if archive and is_xlsx else {}
                    sheet = book.get_sheet_by_name(entry.name, load_merged_cells=not is_ods)
                    sheets[entry.name] = _read_rows(sheet, paddings)
            return sheets
    except (CalamineError, ParseError, KeyError) as error:
        raise UserError(
            "{path}: not a workbook that can be read. Save it again, with no password.", path=path
        ) from error


def _read_rows(sheet: CalamineSheet, paddings: _Paddings) -> Rows:
    """Return the rows of `sheet`, with a merged cell's value in each non-empty row of its range."""
    from python_calamine import MergedCellsNotSupported

    rows: Rows = {}
    for index, values in enumerate(sheet.to_python(skip_empty_area=False)):
        if values.count("") < len(values):
            cells = list(map(_format_value, values))
            if any(map(str.strip, cells)):
                rows[index + 1] = cells
    for (row, column), template in paddings.items():
        if row + 1 in rows and (digits := rows[row + 1][column]).isdecimal():
            rows[row + 1][column] = template.format(digits)
    try:
        merged_ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return rows
    last_number = max(rows, default=0)
    for (top, left), (bottom, _) in merged_ranges:
        if left < len(first_row := rows.get(top + 1, [])):
            for number in range(top + 2, min(bottom + 1, last_number) + 1):
                if number in rows:
                    rows[number][left] = first_row[left]
    return rows


def _format_value(value: object) -> str:
    if isinstance(value, float) and value.is_integer():  # Excel stores 600616 as 600616.0
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _scan_sheet(path: Path, archive: ZipFile, name: str) -> _Paddings:
    """Return the sheet's zero-padded cells. Raise `UserError` if it is too sparse to load."""
    templates, paddings = _read_padding_templates(archive), {}
    value_count = height = width = 0
    last_column = b""
    for block in _read_row_blocks(archive, _find_sheet_part(archive, name)):
        if cells := _CELL_WITH_VALUE.findall(block):
            value_count += len(cells)
            height = max(height, int(cells[-1][1]))
            last_column = max({last_column, *(cell[0] for cell in cells)}, key=_parse_column)
            width = _parse_column(last_column)
        for letters, number, style in cells if templates else ():
            if style in templates:
                paddings[int(number) - 1, _parse_column(letters) - 1] = templates[style]
    if height * width > MAX_EMPTY_CELL_COUNT + value_count * _MAX_AREA_PER_VALUE:
        raise UserError(
            "{path}, sheet “{name}”: its {value_count:,} values extend to row {last_row:,} "
            "and column {last_column}. Delete the stray cells, or save the sheet as CSV.",
            path=path,
            name=name,
            value_count=value_count,
            last_row=height,
            last_column=last_column.decode(),
        )
    return paddings


def _read_row_blocks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """Yield the XML of a sheet in blocks that split no row."""
    with archive.open(part) as file:
        remainder = b""
        while data := file.read(BLOCK_BYTES):
            block, separator, remainder = (remainder + data).rpartition(b"row>")
            yield block + separator


@cache
def _parse_column(letters: bytes) -> int:
    """Return a column's number: 1 for A, 27 for AA."""
    return _parse_column(letters[:-1]) * 26 + letters[-1] - ord("A") + 1 if letters else 0


def _find_sheet_part(archive: ZipFile, name: str) -> str:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[name]
    relationships = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {item.attrib["Id"]: item.attrib["Target"] for item in relationships}
    target = targets[{key.rpartition("}")[2]: value for key, value in attributes.items()}["id"]]
    part = target[1:] if target.startswith("/") else f"xl/{target}"
    return {member.lower(): member for member in archive.namelist()}[part.lower()]


def _read_padding_templates(archive: ZipFile) -> dict[bytes, str]:
    """Return a template by style index for number formats such as 000000 and "SZ"000000."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles, templates = fromstring(archive.read("xl/styles.xml")), {}
    for number_format in styles.iterfind("{*}numFmts/{*}numFmt"):
        if match := _PADDED_FORMAT.fullmatch(number_format.get("formatCode", "")):
            prefix, suffix = (re.sub(r'_.|["\\{}]', "", literal) for literal in match.group(1, 3))
            templates[number_format.get("numFmtId")] = f"{prefix}{{:0>{len(match[2])}}}{suffix}"
    return {
        str(index).encode(): templates[style.get("numFmtId")]
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in templates
    }
