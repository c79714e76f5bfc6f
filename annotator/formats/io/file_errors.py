"""Translatable locations in files, and the errors that name them."""

import errno
from pathlib import Path

from annotator.errors import UserError
from annotator.messages import Message

_REASON_BY_ERRNO: dict[int | None, Message] = {
    errno.ENOENT: Message("No such file or directory"),
    errno.EACCES: Message("Permission denied"),
    errno.EISDIR: Message("Is a directory"),
    errno.ENOTDIR: Message("Not a directory"),
    errno.ENOSPC: Message("No space left on device"),
    errno.EROFS: Message("Read-only file system"),
    errno.ENAMETOOLONG: Message("File name too long"),
}


def describe_os_error(error: OSError) -> str:
    """Return the cause of `error`: a `Message` if it is a common one, or the system's text."""
    return _REASON_BY_ERRNO.get(error.errno) or error.strerror or str(error)


def format_location(path: Path | str, line: int) -> Message:
    """Return the location of the 1-based `line` in the file or sheet `path`."""
    return Message("{path}, line {line}", path=path, line=line)


def build_file_error(location: Path | str, reason: str) -> UserError:
    """Return the error for `reason`, which has no final full stop, at a path or `location`."""
    return UserError("{location}: {reason}.", location=location, reason=reason)
