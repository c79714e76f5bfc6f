"""The overwrite policy for output files: by default, only an unmodified export is replaced.

The checksum of each file written is stored in an extended attribute of that file or, where those
are unsupported, in the user's state directory. The project, the output directory and the file's
content therefore carry no bookkeeping.
"""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs

from annotator.errors import UserError
from annotator.formats.io.atomic_write import (
    check_writable_file,
    report_write_errors,
    write_atomically,
)
from annotator.project import PROJECT_SUFFIX

_CHECKSUM_ATTRIBUTE = "user.annotator.sha256"
_SQLITE_HEADER = b"SQLite format 3\0"
_SQLITE_SIDECAR_SUFFIXES = ("-wal", "-shm", "-journal")


@contextmanager
def write_output_file(path: Path, *, force: bool = False) -> Iterator[BinaryIO]:
    """Yield a binary file that atomically becomes `path` when the block succeeds.

    Use this for every output path that the user chooses.

    Args:
        path: The destination.
        force: Also replace a file that is not an unmodified export.

    Raises:
        UserError: `path` may not be replaced, before or after the block, or a write failed.
    """
    check_output_file(path, force=force)
    with write_atomically(path) as file:
        yield file
        check_output_file(path, force=force)  # it may have been saved during a long export
        file.flush()
        checksum = compute_checksum(Path(file.name))
    _store_checksum(path, checksum)


def check_output_file(path: Path, *, force: bool) -> None:
    """Raise `UserError` if `path` is protected, or if it is a conflict and `force` is false."""
    if is_file_conflict(path) and not force:
        raise UserError(
            "{path}: this file exists and is not an unmodified export. Choose another "
            "name, or replace it (--force).",
            path=path,
        )


def is_file_conflict(path: Path) -> bool:
    """Return whether `path` is a non-empty file other than an unmodified export.

    Raises:
        UserError: `path` is protected (see `check_unprotected`) or cannot be read.
    """
    with report_write_errors(path):
        check_unprotected(path)
        if not path.exists() or not path.stat().st_size:
            return False
        checksum = _load_checksum(path)
        return checksum is None or checksum != compute_checksum(path)


def check_unprotected(path: Path) -> None:
    """Raise `UserError` if `path` is a database, a read-only file or not a regular file."""
    if _is_database_file(Path(os.path.realpath(path))):
        raise UserError(
            "{path}: this file belongs to the project itself, another project or a "
            "database. Choose another.",
            path=path,
        )
    check_writable_file(path)


def compute_checksum(path: Path) -> str:
    """Return the SHA-256 of the file at `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_database_file(path: Path) -> bool:
    """Test names before content: closing an open database would release this process's locks."""
    for suffix in _SQLITE_SIDECAR_SUFFIXES:
        if str(path).endswith(suffix) and Path(str(path).removesuffix(suffix)).is_file():
            return True
    if not path.is_file():
        return False
    if path.suffix == PROJECT_SUFFIX or Path(f"{path}-wal").exists():
        return True
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _store_checksum(path: Path, checksum: str) -> None:
    """A failure is ignored. Its only effect is that replacing `path` will need `force`."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(path, _CHECKSUM_ATTRIBUTE, checksum.encode())
            return
    with suppress(OSError):
        checksum_path = _get_checksum_path(path)
        checksum_path.parent.mkdir(parents=True, exist_ok=True)
        checksum_path.write_bytes(checksum.encode())


def _load_checksum(path: Path) -> str | None:
    if sys.platform == "linux":
        with suppress(OSError):
            return os.getxattr(path, _CHECKSUM_ATTRIBUTE).decode(errors="replace")
    with suppress(OSError):
        return _get_checksum_path(path).read_bytes().decode(errors="replace")
    return None


def _get_checksum_path(path: Path) -> Path:
    key = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()
    return platformdirs.user_state_path("Annotator", appauthor=False) / "exports" / key
