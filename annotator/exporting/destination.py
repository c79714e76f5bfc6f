"""Validate the destination of an export, and replace an export directory atomically."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import orjson

from annotator.errors import UserError
from annotator.exporting.overwrite import check_unprotected, compute_checksum
from annotator.formats.io.atomic_write import (
    report_rename_errors,
    report_write_errors,
    sync_directory,
    write_atomically,
)

CHECKSUM_FILE = ".annotator-export"
_IGNORED_NAMES = {CHECKSUM_FILE, ".DS_Store", "Thumbs.db", "desktop.ini"}


@contextmanager
def replace_directory(path: Path, *, force: bool = False) -> Iterator[Path]:
    """Yield an empty staging directory whose files move to `path` when the block succeeds.

    Args:
        path: The destination: absent, empty or an unmodified export, unless `force` is true.
        force: Write into any directory. Files with the same names are replaced, the unmodified
            files of an earlier export are removed, and all other files are retained.

    Raises:
        UserError: `path` or a file in it may not be replaced, or a write failed.
    """
    with report_write_errors(path):
        directory = path.resolve()
        is_merge = _check_directory(path, force=force)
        with tempfile.TemporaryDirectory(
            ".partial", ".", directory if is_merge else directory.parent, ignore_cleanup_errors=True
        ) as temporary_directory:
            staging, backup = Path(temporary_directory, "new"), Path(temporary_directory, "old")
            staging.mkdir()
            yield staging
            checksums = {name: compute_checksum(staging / name) for name in _list_files(staging)}
            with write_atomically(staging / CHECKSUM_FILE) as file:
                file.write(orjson.dumps(checksums, option=orjson.OPT_SORT_KEYS))
            # The directory may have been edited during a long export.
            if is_merge or _check_directory(path, force=force):
                _merge_directory(staging, path, backup, [*checksums, CHECKSUM_FILE])
            else:
                _swap_directory(staging, path, backup)


def is_directory_conflict(path: Path) -> bool:
    """Return whether the directory `path` holds anything other than an unmodified export.

    Raises:
        UserError: `path` is a file, or cannot be read.
    """
    with report_write_errors(path):
        if not path.exists():
            return False
        if not path.is_dir():
            raise UserError("{path}: this is a file, and this export is a folder.", path=path)
        checksums, file_count = _load_checksums(path), 0
        for name in _list_files(path):
            if not _is_unmodified(path, name, checksums):
                return True
            file_count += 1
        return 0 < file_count < len(checksums)


def _check_directory(path: Path, *, force: bool) -> bool:
    """Return whether `path` is a conflict. Raise `UserError` if it is and `force` is false."""
    is_conflict = is_directory_conflict(path)
    if is_conflict and not force:
        raise UserError(
            "{path}: the folder holds other work. Choose a new or empty folder, or "
            "replace the files with the same names (--force).",
            path=path,
        )
    return is_conflict


def _list_files(directory: Path) -> Iterator[str]:
    """Yield the relative paths of files, symbolic links, and empty or unreadable directories."""
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                is_listed = False
                with suppress(PermissionError):
                    for name in _list_files(Path(entry)):
                        is_listed = True
                        yield f"{entry.name}/{name}"
                if not is_listed:
                    yield entry.name
            elif entry.name not in _IGNORED_NAMES:
                yield entry.name


def _load_checksums(directory: Path) -> dict[str, str]:
    """Return checksums by relative path, or none if `CHECKSUM_FILE` is missing or invalid."""
    try:
        checksums = orjson.loads((directory / CHECKSUM_FILE).read_bytes())
    except OSError, ValueError:
        return {}
    return checksums if isinstance(checksums, dict) else {}


def _is_unmodified(directory: Path, name: str, checksums: Mapping[str, str]) -> bool:
    path = directory / name
    is_exported = name in checksums and path.is_file() and not path.is_symlink()
    return is_exported and checksums[name] == compute_checksum(path)


def _swap_directory(staging: Path, path: Path, backup: Path) -> None:
    directory = path.resolve()
    moves = [(staging, directory)]
    if directory.exists():
        for name in _list_files(path):
            check_unprotected(path / name)
        shutil.copymode(directory, staging)
        moves.insert(0, (directory, backup))
    with report_rename_errors(path):
        _move_all(moves)


def _merge_directory(staging: Path, path: Path, backup: Path, names: Sequence[str]) -> None:
    checksums = _load_checksums(path)
    exported = {name for name in _list_files(path) if _is_unmodified(path, name, checksums)}
    replaced = sorted(exported.union(name for name in names if os.path.lexists(path / name)))
    for name in replaced:
        check_unprotected(path / name)
    backup.mkdir()
    subdirectories = {PurePosixPath(name).parent for name in (*names, *replaced)}
    subdirectories.discard(PurePosixPath())
    try:
        for subdirectory in subdirectories:
            (path / subdirectory).mkdir(exist_ok=True)
        moves = [(path / name, backup / str(index)) for index, name in enumerate(replaced)]
        with report_rename_errors(path):
            _move_all([*moves, *((staging / name, path / name) for name in names)])
    finally:
        for subdirectory in subdirectories:
            with suppress(OSError):
                (path / subdirectory).rmdir()  # succeeds only if it is empty


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Rename each source to its destination. On any failure, roll back the completed renames."""
    completed = []
    try:
        for source, destination in moves:
            source.rename(destination)
            completed.append((source, destination))
    except BaseException:
        for source, destination in reversed(completed):
            destination.rename(source)
        raise
    for directory in {destination.parent for _, destination in moves}:
        sync_directory(directory)
