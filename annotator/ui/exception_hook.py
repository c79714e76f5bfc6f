"""Log uncaught exceptions of the UI process and show them in a message box."""

import faulthandler
import sys
import threading
from contextlib import suppress

from PySide6.QtCore import QCoreApplication

from annotator import error_log
from annotator.errors import UserError
from annotator.ui.dialogs.base import show_error
from annotator.ui.tasks.worker_client import WorkerClient


def install_exception_hooks() -> None:
    """Install the hooks for uncaught exceptions in all threads, and enable `faulthandler`."""
    # Queue the message box, since an error may come from another thread or a paint event.
    client = WorkerClient(QCoreApplication.instance(), lambda texts: show_error(*texts))
    post_message = client.open_channel()

    def report_error(error: BaseException | None, origin: str) -> None:
        if isinstance(error, UserError):
            post_message((str(error), ""))
        elif isinstance(error, Exception):
            message = error_log.log_exception(error, origin)
            post_message((message, error_log.format_redacted_traceback(error)))

    sys.excepthook = lambda error_type, error, traceback: report_error(error, "the window")
    threading.excepthook = lambda hook_args: report_error(hook_args.exc_value, "a thread")
    with suppress(OSError):  # native crashes log stack frames, which contain no user text
        crash_log_path = error_log.get_log_path().with_name("crashes.log")
        faulthandler.enable(crash_log_path.open("ab"))
