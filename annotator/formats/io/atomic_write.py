"""Atomic, durable file writes: a file has either its old content or all of its new content."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from annotator.errors import UserError
from annotator.formats.io.file_errors import describe_os_error


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` when the block succeeds.

    This replaces any writable file. For a path that the user chose, call
    `annotator.exporting.overwrite.write_output_file`.

    Raises:
        UserError: `path` is not a writable regular file, or a write failed.
    """
    with report_write_errors(path):
        check_writable_file(path)
        target_path = Path(os.path.realpath(path))  # preserves a symbolic link
        temporary_path = target_path.with_name(f".{secrets.token_hex(6)}.partial")
        try:
            with temporary_path.open("xb") as file:
                if target_path.exists():
                    shutil.copymode(target_path, temporary_path)
                yield file
                sync_file(file)
            with report_rename_errors(path):
                temporary_path.replace(target_path)
        finally:
            temporary_path.unlink(missing_ok=True)
        sync_directory(target_path.parent)


def check_writable_file(path: Path) -> None:
    """Raise `UserError` if `path` exists and is a directory, a device or a read-only file."""
    if not path.exists():
        return
    if not path.is_file():
        raise UserError("{path}: this is a folder or a device. Name a file.", path=path)
    # `os.access` ignores the mode for the superuser.
    has_write_bit = path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    if not (has_write_bit and os.access(path, os.W_OK)):
        raise UserError("{path}: this file is read-only. Name another.", path=path)


def sync_file(file: BinaryIO) -> None:
    """Flush `file` to the disk. Raise `OSError` if that fails, as it may on a full disk."""
    file.flush()
    os.fsync(file.fileno())


def sync_directory(directory: Path) -> None:
    """Make the renames in `directory` durable, where the system supports it (Windows does not)."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def report_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` from the block to a `UserError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise UserError(
            "{path}: cannot write there ({reason}).", path=path, reason=describe_os_error(error)
        ) from error


@contextmanager
def report_rename_errors(path: Path) -> Iterator[None]:
    """Convert the `PermissionError` that Windows raises for an open `path` to a `UserError`."""
    try:
        yield
    except PermissionError as error:
        raise UserError(
            "{path}: it cannot be replaced. If another program has it open, close it there.",
            path=path,
        ) from error
