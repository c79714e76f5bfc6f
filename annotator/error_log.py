"""The local log of unexpected errors, which never contains the user's text.

An exception's message, SQL parameters and local variables can all quote a document, so only
exception types, error codes and code locations are logged.
"""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from annotator.messages import Message
from annotator.paths import ensure_writable_directory

_MAX_LOG_BYTES = 500_000  # of each of the two log files
_MAX_FRAME_COUNT = 60  # the innermost frames of each exception


def get_log_path() -> Path:
    """Return the path of the error log. Without a writable home it is a temporary file."""
    directory = platformdirs.user_log_path("Annotator", appauthor=False)
    with suppress(OSError):
        directory = ensure_writable_directory(directory)
    return directory / "errors.log"


def log_exception(error: BaseException, component: str) -> Message:
    """Log `error`, and return the message for the user. `component` names where it occurred.

    In Python's development mode, the whole traceback goes to standard error too.
    """
    _get_logger(get_log_path()).error("%s: error\n%s", component, format_redacted_traceback(error))
    if sys.flags.dev_mode:
        traceback.print_exception(error)
    return Message(
        "Something went wrong inside Annotator ({error_type}). Your earlier work is saved.\n"
        "The details, without any of your text, are in {path}",
        error_type=type(error).__name__,
        path=get_log_path(),
    )


def log_event(event: str) -> None:
    """Log `event`, which must not contain any of the user's text."""
    _get_logger(get_log_path()).warning(event)


@cache
def _get_logger(path: Path) -> logging.Logger:
    """Return the logger that writes to `path`, configured at the first entry for fast start-up."""
    import platform
    from importlib.metadata import version
    from logging.handlers import RotatingFileHandler

    # Otherwise a failed write prints the exception being handled, whose message may quote text.
    logging.raiseExceptions = False
    system = f"Python {platform.python_version()}, {platform.system()} {platform.release()}"
    line_format = f"%(asctime)s Annotator {version('annotator')}, {system}: %(message)s"
    handler = RotatingFileHandler(
        path, maxBytes=_MAX_LOG_BYTES, backupCount=1, encoding="utf-8", delay=True
    )
    handler.setFormatter(logging.Formatter(line_format, "%Y-%m-%dT%H:%M:%S%z"))
    logger = logging.Logger(__name__)
    logger.addHandler(handler)
    return logger


def format_redacted_traceback(error: BaseException) -> str:
    """Return the type and stack frames of `error` and its causes, without their messages."""
    exceptions = _get_exception_chain(error)
    return "\n".join(line for item in exceptions for line in _format_exception_lines(item))


def _get_exception_chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain


def _format_exception_lines(error: BaseException) -> Iterator[str]:
    error_type = type(error)
    code = error.errno if isinstance(error, OSError) else getattr(error, "sqlite_errorcode", None)
    suffix = f" ({code})" if type(code) is int else ""
    yield f"{error_type.__module__}.{error_type.__qualname__}{suffix}"
    for frame, line in list(traceback.walk_tb(error.__traceback__))[-_MAX_FRAME_COUNT:]:
        yield f"  {frame.f_globals.get('__name__')}:{line} {frame.f_code.co_qualname}"
