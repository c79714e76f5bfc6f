"""The location of the shipped resources, and shared file system helpers."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

_PACKAGE_DIRECTORY = Path(__file__).parent

# The directory is inside the package in a wheel, and next to the package in a checkout.
_IS_WHEEL = (_PACKAGE_DIRECTORY / "resources").is_dir()
RESOURCES = (_PACKAGE_DIRECTORY if _IS_WHEEL else _PACKAGE_DIRECTORY.parent) / "resources"


def sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to disk, so that a rename in it survives a power loss.

    Errors are ignored: the rename has already succeeded, and Windows and some network file systems
    cannot sync a directory.
    """
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def delete_legacy_cache() -> None:
    """Delete the vector cache that earlier versions shared among all projects, if present."""
    directory = platformdirs.user_cache_path("Annotator", appauthor=False) / "vectors"
    with suppress(OSError):
        for file in list(directory.glob("vectors.sqlite*")):
            file.unlink()
        directory.rmdir()


def ensure_writable_directory(preferred: Path) -> Path:
    """Create and return `preferred` or, if it is not writable, `ensure_temporary_directory()`.

    Raise `OSError` if neither is usable.
    """
    with suppress(OSError):
        preferred.mkdir(parents=True, exist_ok=True)
        if os.access(preferred, os.W_OK):
            return preferred
    return ensure_temporary_directory()


def ensure_temporary_directory() -> Path:
    """Create and return the user's private directory in the system's temporary directory.

    It replaces a home directory that is not writable, and is the same in every process.
    Raise `OSError` if it cannot be created, or if another user could write to it.
    """
    import tempfile  # slow to import, and rarely needed

    if sys.platform == "win32":  # each user has their own temporary directory
        directory = Path(tempfile.gettempdir(), "annotator")
        directory.mkdir(0o700, exist_ok=True)
        return directory
    directory = Path(tempfile.gettempdir(), f"annotator-{os.geteuid()}")
    directory.mkdir(0o700, exist_ok=True)
    status = directory.lstat()
    if status.st_uid != os.geteuid() or status.st_mode & 0o022 or directory.is_symlink():
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(directory))
    return directory
