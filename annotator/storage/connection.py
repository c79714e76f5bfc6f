"""Raw SQLite connections to a project file, and translation of their errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from sqlalchemy.exc import DBAPIError

from annotator import error_log
from annotator.errors import CorruptProjectError, UserError
from annotator.messages import Message

type RawConnection = sqlite3.Connection
"""A connection of the driver, which other packages only pass on to this one."""

BUSY_TIMEOUT_SECONDS = 30  # to wait for another process's transaction

_REASONS_BY_ERROR_CODE = {
    sqlite3.SQLITE_FULL: Message("the disk is full. Free some space and try again"),
    sqlite3.SQLITE_IOERR: Message(
        "the disk has failed, is full or is unplugged. Check it and try again"
    ),
    sqlite3.SQLITE_BUSY: Message("another program is holding the project. Close it and try again"),
    sqlite3.SQLITE_READONLY: Message(
        "the file or its folder is read-only. Use a folder you can write to"
    ),
    sqlite3.SQLITE_CANTOPEN: Message(
        "cannot write there. Use a folder that exists and is not read-only"
    ),
}


def get_sidecar_paths(path: Path) -> tuple[Path, Path]:
    """Return the paths of the write-ahead log and its index for the project at `path`.

    They exist while the project is open, and after its process was killed.
    """
    resolved = path.resolve()
    return Path(f"{resolved}-wal"), Path(f"{resolved}-shm")


def is_project_file(path: Path, project_path: Path) -> bool:
    """Return whether `path` refers to `project_path` or to one of its sidecar files."""
    is_same = path.exists() and project_path.exists() and path.samefile(project_path)
    return is_same or path.resolve() in get_sidecar_paths(project_path)


def is_writable(path: Path) -> bool:
    """Return whether both `path` and its directory are writable."""
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def open_connection(path: Path, *, preserve_wal: bool = False) -> sqlite3.Connection:
    """Open or create `path`. With `preserve_wal`, do not checkpoint an existing log on close."""
    has_wal = get_sidecar_paths(path)[0].exists()
    if path.exists() and not is_writable(path):
        # Otherwise SQLite creates a write-ahead log that it cannot delete, which blocks later
        # writers.
        return _open_uri(path, "mode=ro" if has_wal else "immutable=1")
    return _open_uri(path, "mode=ro" if preserve_wal and has_wal else "mode=rwc")


def open_immutable_connection(path: Path) -> sqlite3.Connection:
    """Open `path`, which nothing may be writing to, read-only and without sidecar files."""
    return _open_uri(path, "mode=ro&immutable=1")


def connect_to_existing(path: Path) -> sqlite3.Connection:
    """Open `path` for reading and writing. Raises `sqlite3.Error` if it does not exist."""
    return _open_uri(path, "mode=rw")


def open_temporary_connection() -> sqlite3.Connection:
    """Open an empty temporary database that is deleted on close."""
    return sqlite3.connect("", isolation_level=None, check_same_thread=False)


def _open_uri(path: Path, options: str) -> sqlite3.Connection:
    uri = f"file:{quote(os.fsencode(path.absolute()), safe='')}?{options}"
    return sqlite3.connect(  # transactions are started explicitly
        uri, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )


def get_error_code(error: BaseException | None) -> int:
    """Return the primary SQLite result code of `error`, or 0 if it has none."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def build_corruption_error(path: Path) -> CorruptProjectError:
    """Return the error that reports the project at `path` as corrupt."""
    return CorruptProjectError(
        "{path}: the project file is damaged. Restore a backup of it.", path=path
    )


@contextmanager
def translate_errors(path: Path, *, output_path: Path | None = None) -> Iterator[None]:
    """Convert a database error in the block to a `UserError` that names `path`.

    If `output_path` is given, corruption is attributed to `path` and other errors to the output.
    """
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        original = error.orig if isinstance(error, DBAPIError) else error
        code = get_error_code(original)
        is_decode_error = not code and isinstance(original, sqlite3.OperationalError)
        if is_decode_error or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise build_corruption_error(path) from error
        if code not in _REASONS_BY_ERROR_CODE:
            error_log.log_exception(error, __name__)
        raise UserError(
            "{path}: {reason}.",
            path=output_path or path,
            reason=_REASONS_BY_ERROR_CODE.get(code, original),
        ) from error


def require_not_open(path: Path, timeout_ms: int) -> None:
    """Checkpoint the log of the database at `path`, unless the file is missing or corrupt.

    Raise `UserError` if another connection still has it open after `timeout_ms`.
    """
    if path.exists():
        with (
            suppress(CorruptProjectError),
            translate_errors(path),
            closing(open_connection(path)) as raw_connection,
        ):
            raw_connection.execute(f"PRAGMA busy_timeout = {timeout_ms}")
            raw_connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            raw_connection.execute("BEGIN EXCLUSIVE")
