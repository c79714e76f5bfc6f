"""File formats, behind the reader and writer interface of `registry.FileFormat`.

Each module of `corpus` has `read_records(source)`, `write_records(records, output)` or both.
Each format module of `knowledge_base` has `read_entities`.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from annotator.domain.records import Record


def list_format_names(*, for_export: bool = False) -> list[str]:
    """Return the names of the formats that can be imported or, if `for_export`, exported.

    This imports no reader or writer, so it is fast enough for help texts.
    """
    from annotator.formats.registry import READABLE_FORMATS, WRITABLE_FORMATS

    return list(WRITABLE_FORMATS if for_export else READABLE_FORMATS)


def read_records(
    path: Path, format: str | None = None, *, plain_as: str = "text", encoding: str | None = None
) -> Iterator[Record]:
    """Yield the records of the file, directory or zip at `path`.

    `format` and `encoding` are detected if None, and plain text is read in the format `plain_as`.
    Raise `UserError` at the first record that cannot be read.
    """
    from annotator.formats.reader import read_strictly

    return read_strictly(path, format, plain_as, encoding)


def get_format_name(
    path: Path, format: str | None = None, *, plain_as: str = "text", encoding: str | None = None
) -> str:
    """Return the format that `read_records` uses for `path`, or for its first file.

    `format`, `plain_as` and `encoding` are as in `read_records`. Raise `UserError` if `format` is
    unknown or the file is unreadable.
    """
    from annotator.formats.reader import detect_first_format

    return detect_first_format(path, format, plain_as, encoding)


def get_writer(format: str) -> Callable[[Iterable[Record], BinaryIO], None]:
    """Return a function that writes records to an open file in `format`, unconverted.

    Raise `UserError` if `format` cannot be written.
    """
    from annotator.formats.registry import FORMATS, WRITABLE_FORMATS, resolve_format_name
    from annotator.formats.writer import ExportOutput

    file_format = FORMATS[resolve_format_name(format, WRITABLE_FORMATS)]
    return lambda records, file: file_format.write_records(records, ExportOutput(file))
