"""Start the Qt application."""

import os
import signal
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from annotator.ui import exception_hook, garbage_collection, i18n, theme
from annotator.ui.input_method import configure_input_method
from annotator.ui.main_window import MainWindow
from annotator.ui.tasks.project_services import ProjectServices
from annotator.workers.process import shorten_gil_switch_interval


def run_application(project: ProjectServices | Path | None) -> int:
    """Show the main window on `project`, run the event loop and return the exit status.

    If `project` is None, reopen the last project.
    """
    configure_input_method(os.environ)
    application = QApplication(sys.argv[:1])
    application.setOrganizationName("Annotator")
    application.setApplicationName("Annotator")
    i18n.install_translators()
    theme.install_theme()
    exception_hook.install_exception_hooks()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # safe, because every action is already committed
    window = MainWindow()
    if project:
        window.open_project(project)
    else:
        window.open_last_project()
    window.show()
    garbage_collection.install_gc_timer(application)
    shorten_gil_switch_interval()
    return application.exec()
