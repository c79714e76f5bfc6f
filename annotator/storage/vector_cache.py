"""A cache of encoder output, in a file next to the project file that all processes share.

It holds only digests and vectors. Deleting it costs only the time to encode again.
"""

import os
import secrets
import shutil
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from annotator.errors import UserError
from annotator.storage.connection import (
    connect_to_existing,
    get_error_code,
    open_temporary_connection,
)

MAX_CACHE_BYTES = 4 << 30
"""The oldest entries are evicted beyond this size, or beyond a quarter of the available space."""

_CREATE_TABLE = """
    CREATE TABLE IF NOT EXISTS vectors (
        id INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE, data BLOB NOT NULL
    )
"""
_SELECT_USED_BYTES = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


def get_cache_path(project_path: Path) -> Path:
    """Return the path of the vector cache of the project file `project_path`."""
    return Path(f"{project_path.resolve()}.vector-cache")


def is_persistent(project_path: Path) -> bool:
    """Return whether the cache file of `project_path` is writable, and so can be shared."""
    path = get_cache_path(project_path)
    return os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))


def get_cache_size(project_path: Path) -> int:
    """Return the size of the cache file of `project_path` in bytes, or 0 if there is none."""
    with suppress(OSError):
        return get_cache_path(project_path).stat().st_size
    return 0


def delete_cache(project_path: Path) -> int:
    """Delete the cache file of `project_path`, even if it is in use. Return its size in bytes.

    Raise `UserError` if the file is not writable.
    """
    path, size = get_cache_path(project_path), get_cache_size(project_path)
    try:
        with ExitStack() as stack:
            with suppress(sqlite3.Error):  # a corrupt file cannot be locked
                stack.enter_context(closing(connect_to_existing(path))).execute("BEGIN EXCLUSIVE")
            os.truncate(path, 0)  # Windows cannot delete a file that another process has open
    except FileNotFoundError:
        pass
    except OSError as error:
        raise UserError(
            "{path}: cannot delete the vector cache ({reason}).", path=path, reason=error.strerror
        ) from error
    for file in (Path(f"{path}-journal"), path):
        with suppress(OSError):
            file.unlink()
    return size


class VectorCache:
    """The vector cache of `project_path`. Thread-safe. To a reader, an unreadable cache is empty.

    If the cache file is not writable, entries go to an anonymous temporary database instead,
    which lasts as long as this object.
    """

    def __init__(self, project_path: Path) -> None:
        self._project_path, self._path = project_path.absolute(), get_cache_path(project_path)
        self._lock = threading.Lock()
        self._temporary = None if is_persistent(project_path) else open_temporary_connection()
        if self._temporary:
            weakref.finalize(self, self._temporary.close)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if self._temporary:
            with self._lock:
                yield self._temporary
        else:
            with closing(connect_to_existing(self._path)) as connection:
                yield connection

    def _query(self, query: str, *parameters: object) -> list[Any]:
        """Return the first column of the result, or nothing if the cache is unreadable."""
        with suppress(sqlite3.Error), self._connect() as connection:
            return [value for (value,) in connection.execute(query, parameters)]
        return []

    def filter_cached_keys(self, keys: Sequence[int]) -> set[int]:
        """Return those of `keys` that have an entry."""
        query = "SELECT key FROM vectors WHERE key IN (SELECT value FROM json_each(?))"
        return set(self._query(query, str(list(keys))))

    def get(self, key: int) -> bytes | None:
        """Return the entry of `key`, or `None` if there is none."""
        return next(iter(self._query("SELECT data FROM vectors WHERE key = ?", key)), None)

    def get_generation(self) -> int:
        """Return a number that changes when the cache is deleted, and when it is created again."""
        return next(iter(self._query("PRAGMA user_version")), 0)

    def put(self, entries: Mapping[int, bytes]) -> None:
        """Add `entries`, evicting the oldest as needed. A corrupt cache is replaced.

        Raise `UserError` if the cache cannot be written.
        """
        try:
            try:
                self._insert(entries)
            except (sqlite3.Error, FileNotFoundError) as error:
                if get_error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    delete_cache(self._project_path)
                self._insert(entries)  # also if another process deleted the file meanwhile
        except (sqlite3.Error, OSError) as error:
            raise UserError(
                "{path}: cannot write the vector cache ({error}). Free some disk space, or "
                "move the project to a writable folder.",
                path=self._path,
                error=error,
            ) from error

    def _insert(self, entries: Mapping[int, bytes]) -> None:
        if not self._temporary and not self._path.exists():
            self._path.touch(self._project_path.stat().st_mode & 0o666 | 0o600)  # no less private
        directory = tempfile.gettempdir() if self._temporary else self._path.parent
        available_bytes = shutil.disk_usage(directory).free + get_cache_size(self._project_path)
        max_bytes = min(MAX_CACHE_BYTES, available_bytes // 4) - sum(map(len, entries.values()))
        insert = "INSERT OR IGNORE INTO vectors (key, data) VALUES (?, ?)"
        evict = "DELETE FROM vectors WHERE id = (SELECT min(id) FROM vectors)"
        with self._connect() as connection, connection:
            connection.execute("PRAGMA page_size = 16384")
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("BEGIN IMMEDIATE")
            if connection.execute("PRAGMA user_version").fetchall() == [(0,)]:
                connection.execute(_CREATE_TABLE)
                connection.execute(f"PRAGMA user_version = {1 + secrets.randbits(30)}")
            while connection.execute(_SELECT_USED_BYTES).fetchall()[0][0] > max_bytes:
                if not connection.execute(evict).rowcount:
                    break
            connection.executemany(insert, entries.items())
