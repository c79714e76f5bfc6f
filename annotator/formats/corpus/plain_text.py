"""Plain text, with one document for each file or for each line."""

from collections.abc import Iterable, Iterator

from annotator.domain.records import Record
from annotator.formats.source import SourceFile
from annotator.formats.writer import ExportOutput


def read_records(source: SourceFile) -> Iterator[Record]:
    """Yield the whole of `source` as one record."""
    yield Record(source.text, name=source.path.stem)


def read_line_records(source: SourceFile) -> Iterator[Record]:
    """Yield a record for each non-blank line of `source`."""
    return map(Record, source.iter_lines())


def write_records(records: Iterable[Record], output: ExportOutput) -> None:
    """Write the text of each of `records` to `output`, ending with a newline."""
    for record in records:
        output.file.write(record.text.encode() + b"\n" * (not record.text.endswith("\n")))
