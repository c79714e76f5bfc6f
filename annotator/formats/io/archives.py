"""Open and extract zip archives, with limits on their size and member count."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

from annotator.errors import UserError
from annotator.formats.io.file_errors import build_file_error, describe_os_error

MAX_ARCHIVE_BYTES = 2 << 30  # Uncompressed.
MAX_MEMBER_COUNT = 200_000

_UTF8_NAME_FLAG = 0x800
_WINDOWS_SYSTEMS = (0, 11)  # FAT and NTFS, as values of `ZipInfo.create_system`
_WINDOWS_NAME_TRANSLATION = str.maketrans(dict.fromkeys(':*?"<>|', "_"))


@contextmanager
def open_archive(path: Path) -> Iterator[ZipFile]:
    """Open the zip archive at `path`. Raise `UserError` if it is unreadable or over a limit.

    `zipfile` never reads more than a member's declared size, so checking those sizes is sufficient.
    """
    try:
        with ZipFile(path) as archive:
            members = archive.infolist()
            total_bytes = sum(member.file_size for member in members)
            if len(members) > MAX_MEMBER_COUNT or total_bytes > MAX_ARCHIVE_BYTES:
                raise UserError(
                    "{path}: unpacked, it is over the limit of 2 GB or {limit:,} files.",
                    path=path,
                    limit=MAX_MEMBER_COUNT,
                )
            yield archive
    except OSError as error:
        raise build_file_error(path, describe_os_error(error)) from error
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(
            "{path}: cannot be unpacked. It is damaged, misnamed, or has a password.", path=path
        ) from error


def extract_archive(path: Path, directory: Path, encoding: str | None = None) -> None:
    """Extract the zip at `path`. Every member is written below `directory`, whatever its name.

    `encoding` is tried before GB18030 for member names that are not UTF-8. Raise `UserError` if the
    archive is unreadable or over a limit.
    """
    with open_archive(path) as archive:
        members = archive.infolist()
        codec = _choose_name_encoding(members, encoding)
        for member in members:
            name = _get_raw_name(member).decode(codec) if _is_ambiguous(member) else member.filename
            names = name.translate(_WINDOWS_NAME_TRANSLATION).replace("\\", "/").split("/")
            parts = [name for name in names if name.strip(". ")]
            if parts and names[-1]:
                target = directory.joinpath(*parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as member_file, target.open("xb") as file:
                    shutil.copyfileobj(member_file, file)


def _is_ambiguous(member: ZipInfo) -> bool:
    """Whether neither the UTF-8 flag nor a Unicode Path extra field gives the name's encoding."""
    return (
        not member.flag_bits & _UTF8_NAME_FLAG
        and member.filename == member.orig_filename.replace(os.sep, "/")
    )


def _get_raw_name(member: ZipInfo) -> bytes:
    return member.filename.encode("cp437")


def _choose_name_encoding(members: list[ZipInfo], encoding: str | None) -> str:
    """Return the one encoding of all names that lack the UTF-8 flag.

    Chinese Windows writes GBK and macOS UTF-8. Names are too short for chardet, and GBK's 目录 is
    also valid UTF-8, though of two-byte sequences only, in which UTF-8 has no Chinese.
    """
    unflagged = list(filter(_is_ambiguous, members))
    names = b"/".join(map(_get_raw_name, unflagged))
    is_from_windows = all(member.create_system in _WINDOWS_SYSTEMS for member in unflagged)
    with suppress(UnicodeError):
        if max(names.decode(), default="") >= "\u0800" or not is_from_windows:
            return "utf-8"
    explicit = [encoding] if encoding and not encoding.startswith("utf") else []
    for codec in (*explicit, "gb18030", "utf-8"):
        with suppress(UnicodeError):
            names.decode(codec)
            return codec
    return "cp437"
