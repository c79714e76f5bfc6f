"""Save copies, restore backups, and respond to a corrupt, moved or read-only project file."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QMessageBox

from annotator import demo
from annotator.errors import CorruptProjectError, UserError
from annotator.maintenance import backup_restore
from annotator.storage.connection import is_writable
from annotator.ui import i18n
from annotator.ui.commands import Command, Menu
from annotator.ui.dialogs.base import choose_project_file, show_error
from annotator.ui.project_view import ProjectView
from annotator.ui.tasks.project_services import ProjectServices
from annotator.ui.tasks.worker_client import WorkerClient
from annotator.workers import jobs
from annotator.workers.backup_monitor import FileMoved
from annotator.workers.messages import WorkerFailure

if TYPE_CHECKING:
    from annotator.ui.main_window import MainWindow


class BackupController(QObject):
    """Handles file errors of one open project. It is deleted with its `ProjectView`."""

    def __init__(
        self, window: MainWindow, services: ProjectServices, project_view: ProjectView
    ) -> None:
        super().__init__(project_view)
        self._window, self._services, self._project_view = window, services, project_view
        self._path = services.project.path
        self._reported_errors: set[str] = set()
        file_command = partial(Command, menu=Menu.FILE, enabled=project_view.job_bar.is_idle)
        restore = partial(window.show_restore_dialog, self._path)
        definitions = [
            file_command("save-copy", title=self.tr("Save a copy…"), run=self._save_copy),
            file_command("restore", title=self.tr("Restore a backup…"), run=restore),
        ]
        window.commands.register_group("safeguards", definitions)
        task_runner = project_view.project_state.task_runner
        client = WorkerClient(self, self._handle_message, lambda _: task_runner.is_waiting)
        services.error_relay.set_subscriber(client.open_channel())
        if not is_writable(self._path):
            QTimer.singleShot(0, self, self._warn_read_only)
        elif demo.is_temporary(services.project):
            notice = self.tr("The demo is in a temporary folder. Save a copy to keep your work.")
            QTimer.singleShot(
                0, self, partial(project_view.project_state.notification_posted.emit, notice)
            )

    def _handle_message(self, error: FileMoved | CorruptProjectError | WorkerFailure) -> None:
        if (
            self._window.project_view is not self._project_view
            or repr(error) in self._reported_errors
        ):
            return  # report a repeating error only once
        self._reported_errors.add(repr(error))
        if isinstance(error, FileMoved):
            self._warn_file_moved()
        elif isinstance(error, CorruptProjectError):
            self._window.show_restore_dialog(self._path, is_corrupt=True)
        # a moved file is reported separately
        elif not self._services.project.database.is_file_moved():
            show_error(error.message)

    def _warn_file_moved(self, error_message: str = "") -> None:
        """Require the user to save a copy or close, since closing a deleted project loses it."""
        message = self.tr(
            "“{0}” was moved, deleted or replaced while it was open.\n\n"
            "All your work is still held here. Save a copy, and carry on in that. If you moved "
            "the file yourself, you can instead close it here and open it in its new place."
        ).format(self._path.name)
        close_project = partial(self._window.set_project, None)
        on_retry = self._warn_file_moved
        self._prompt_for_copy(
            f"{message}\n\n{error_message}".strip(),
            on_retry,
            self.tr("Close without a copy"),
            close_project,
        )

    def _warn_read_only(self, error_message: str = "") -> None:
        message = self.tr(
            "“{0}” or its folder is read-only.\n\n"
            "You can read, search and export it. To label, save a copy in another folder."
        ).format(self._path.name)
        self._prompt_for_copy(
            f"{message}\n\n{error_message}".strip(),
            self._warn_read_only,
            self.tr("Open read-only"),
            None,
        )

    def _prompt_for_copy(
        self,
        message: str,
        on_retry: Callable[[str], None],
        decline_text: str,
        on_decline: Callable[[], None] | None,
    ) -> None:
        box = QMessageBox(QMessageBox.Icon.Warning, "Annotator", message, parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        roles, call_later = QMessageBox.ButtonRole, partial(QTimer.singleShot, 0, self)
        save_button = box.addButton(self.tr("Save a copy…"), roles.AcceptRole)
        save_button.setObjectName("primary")
        save_button.clicked.connect(lambda: call_later(partial(self._switch_to_copy, on_retry)))
        decline_button = box.addButton(
            decline_text, roles.DestructiveRole if on_decline else roles.RejectRole
        )
        if on_decline:
            # prevent an accidental Tab and Space
            decline_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            decline_button.clicked.connect(lambda: call_later(on_decline))
        box.setDefaultButton(save_button)
        box.open()

    def _switch_to_copy(self, on_retry: Callable[[str], None]) -> None:
        if not (output_path := self._choose_copy_path()):
            on_retry("")
            return
        project = self._services.backup_monitor.stop()
        try:
            self._project_view.project_state.task_runner.wait_for_result(
                jobs.run_in_thread(backup_restore.save_copy, project, output_path)
            )
        except UserError as error:
            on_retry(i18n.translate_message(str(error)))
        else:
            self._window.open_project(output_path)

    def _save_copy(self) -> None:
        def on_saved(output_path: Path) -> None:
            self._project_view.project_state.notification_posted.emit(
                self.tr("Saved a copy as {0}.").format(output_path.name)
            )

        if output_path := self._choose_copy_path():
            self._project_view.job_bar.start_job(
                self.tr("Copying"), on_saved, backup_restore.save_copy, output_path
            )

    def _choose_copy_path(self) -> Path | None:
        directory = self._path.parent if os.access(self._path.parent, os.W_OK) else Path.home()
        default_path = directory / self.tr("{0} copy").format(self._path.stem)
        return choose_project_file(self._window, self.tr("Save a copy"), str(default_path))
