"""Read text files in blocks or lines, with encoding detection."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from annotator.errors import UserError
from annotator.formats.io.file_errors import build_file_error, describe_os_error, format_location

MAX_FILE_BYTES = 1 << 30
BLOCK_BYTES = 8 << 20

_LINE = re.compile(r"(?!\Z)([^\r\n]*)(?:\r\n?|\n|\Z)")

ENCODING_OPTION = "--encoding"
"""Named by every error that an explicit encoding can resolve."""

_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs"),
]
# chardet gives about 0.01 to a Chinese encoding that merely decodes the bytes, and over 0.04 to
# the right one for eight characters of prose.
_MIN_CONFIDENCE = 0.02
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}
# Python's big5hkscs maps these symbols to lookalikes of what Windows and browsers display.
_BIG5_SYMBOLS = str.maketrans("•､‾∼♁☉¥¢£", "‧﹑¯～⊕⊙￥￠￡")
_BOM_AT_LINE_START = re.compile(r"\ufeff(?<![^\r\n]\ufeff)(?![\t ])")  # not a CoNLL token


@contextmanager
def open_binary(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for reading. Raise `UserError` if it is unreadable or too large."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(
                "{path}: larger than the limit of 1 GB. Split it into several files.", path=path
            )
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise build_file_error(path, describe_os_error(error)) from error


def resolve_encoding(name: str) -> str:
    """Return the codec for the encoding `name`. Raise `UserError` if it is no text encoding."""
    try:
        "a".encode(name)
    except LookupError, ValueError:
        raise UserError(
            "“{name}” is not an encoding. Use one such as utf-8, gb18030, cp950 or utf-16.",
            name=name,
        ) from None
    codec = codecs.lookup(name).name
    return _SUPERSETS.get(codec, codec)


def _detect_encoding(path: Path, data: bytes) -> str:
    import chardet  # Slow to import.

    result = chardet.detect(
        data,
        max_bytes=BLOCK_BYTES,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    if result["encoding"] is None:
        raise UserError(
            "{path}: this is a binary file, not text. Choose its encoding (--encoding), "
            "or save it as UTF-8 text.",
            path=path,
        )
    if result["confidence"] < _MIN_CONFIDENCE and result["encoding"] != "utf-8":
        raise UserError(
            "{path}: the encoding cannot be detected. Choose it (--encoding), such as "
            "cp950 for Big5 or gb18030 for GBK.",
            path=path,
        )
    return result["encoding"]


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the text of the file at `path` with its line ends as they are.

    `encoding` and the errors are as in `read_blocks`.
    """
    return "".join(read_blocks(path, encoding))


def read_blocks(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield the text of the file at `path` in blocks of whole lines, without a leading BOM.

    If `encoding` is None, it is detected from the first block. Raise `UserError` if the file is
    unreadable, its encoding is uncertain, or it is not valid text in that encoding.
    """
    with open_binary(path) as file:
        data = file.read(BLOCK_BYTES)
        codec = resolve_encoding(encoding) if encoding else _detect_encoding(path, data)
        decoder, line_number, partial_line = codecs.getincrementaldecoder(codec)(), 1, ""
        is_first = True
        while data:
            next_data = file.read(BLOCK_BYTES)
            try:
                text = partial_line + decoder.decode(data, final=not next_data)
            except UnicodeDecodeError as error:
                line_number += error.object.count(b"\n", 0, error.start)
                raise UserError(
                    "{location}: not valid {encoding}. Choose its encoding (--encoding), or save "
                    "it as UTF-8 text.",
                    location=format_location(path, line_number),
                    encoding=error.encoding,
                ) from error
            if "\0" in text:
                line_number += text.count("\n", 0, text.index("\0"))
                raise UserError(
                    "{location}: a NUL character, so this is not text. Choose its encoding "
                    "(--encoding), or save it as UTF-8 text.",
                    location=format_location(path, line_number),
                )
            if codec == "big5hkscs":
                text = text.translate(_BIG5_SYMBOLS)
            if is_first and codec not in ("utf-8-sig", "utf-16", "utf-32"):
                text = text.removeprefix("\ufeff")
            # A final CR may be the first half of a CRLF.
            last_line_end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            block_end = last_line_end if next_data else len(text)
            if block_end:
                yield text[:block_end]
            line_number += text.count("\n")
            data, partial_line, is_first = next_data, text[block_end:], False


def strip_boms(text: str) -> str:
    """Return `text` without the byte-order marks that concatenating files leaves at line starts."""
    return _BOM_AT_LINE_START.sub("", text) if "\ufeff" in text else text


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of the file at `path` with their ends, for `csv`.

    `encoding` and the errors are as in `read_blocks`.
    """
    for block in read_blocks(path, encoding):
        yield from io.StringIO(strip_boms(block), newline="")


def split_lines(text: str) -> Iterator[str]:
    """Yield the lines of `text` without their endings. Only CR and LF end a line."""
    return (match[1] for match in _LINE.finditer(text))
