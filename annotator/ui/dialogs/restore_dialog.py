"""The dialog that selects and restores a backup of a project."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from pathlib import Path

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QWidget

from annotator.errors import UserError
from annotator.maintenance import backup_restore
from annotator.project import Project
from annotator.storage.backups import Backup, BackupReason, list_backups
from annotator.storage.database import needs_upgrade
from annotator.ui import i18n
from annotator.ui.dialogs.base import Dialog
from annotator.ui.list_views import ITEM_HEIGHT, ItemList
from annotator.ui.tasks.task_runner import TaskRunner
from annotator.ui.widgets import make_label, make_progress_bar

_MAX_VISIBLE_ROWS = 7


class RestoreDialog(Dialog):
    """Restores a backup. If `is_corrupt`, it finds and selects the last intact backup."""

    close_requested = Signal()
    """Emitted when the project must be closed for the restore."""
    project_released = Signal(str)
    """Emitted when the project can be reopened, with a notification or ""."""

    def __init__(self, parent: QWidget, path: Path, *, is_corrupt: bool) -> None:
        title = self.tr("The project is damaged") if is_corrupt else self.tr("Restore a backup")
        super().__init__(parent, title)
        self._path, self._is_corrupt = path, is_corrupt
        self._backups = list_backups(path)
        self._bad_backups = {b for b in self._backups if b.reason is BackupReason.DAMAGED}
        self._runner = TaskRunner(self, path)
        self._runner.succeeded.connect(self._on_job_succeeded)
        self._runner.failed.connect(self._on_job_failed)
        self._target_backup: Backup | None = None
        self._notification = ""
        self.list_view, self._progress_bar = ItemList("boxed"), make_progress_bar()
        self.detail_label = make_label("", "muted", wrap=True)
        self.error_label = make_label("", "error", wrap=True)
        self._populate_list()
        help_label = make_label(self._get_help_text(), wrap=True)
        if not self._backups:
            self.build_layout(help_label, button_text=self.tr("Close"))
            return
        items = help_label, self.list_view, self.detail_label, self.error_label, self._progress_bar
        self.build_layout(*items, button_text=self.tr("Restore"), on_confirm=self._restore_backup)
        # the user may be pressing Enter when the dialog opens
        self.primary_button.setDefault(False)
        self.list_view.currentRowChanged.connect(self._show_backup_details)
        self._set_busy(False)
        if is_corrupt:
            self.detail_label.setText(self.tr("Looking for the last good backup…"))
            self._start_job(backup_restore.find_last_good_backup)
        else:
            self.list_view.setCurrentRow(0)

    def _get_help_text(self) -> str:
        if self._is_corrupt and self._backups:
            template = self.tr(
                "“{0}” is damaged. Restore a backup to go on. The damaged file is kept."
            )
        elif self._is_corrupt:
            template = self.tr(
                "“{0}” is damaged, and there is no backup beside it. "
                "If you have a copy elsewhere, open that."
            )
        elif self._backups:
            template = self.tr(
                "“{0}” goes back to the backup that you choose. "
                "How it is now is kept as one more backup, so you can return."
            )
        else:
            template = self.tr(
                "“{0}” has no backup yet. One is made every ten minutes as you work."
            )
        return template.format(self._path.name)

    def _populate_list(self) -> None:
        reasons = {
            BackupReason.AUTOMATIC: self.tr("Automatic backup"),
            BackupReason.UPGRADE: self.tr("Before an upgrade"),
            BackupReason.RESTORE: self.tr("Before a restore"),
            BackupReason.DAMAGED: self.tr("Damaged"),
        }
        self.list_view.setAccessibleName(self.tr("Backups"))
        self.list_view.ensurePolished()  # the style sheet's padding is part of the frame
        rows_height = ITEM_HEIGHT * min(len(self._backups), _MAX_VISIBLE_ROWS)
        self.list_view.setFixedHeight(rows_height + 2 * self.list_view.frameWidth())
        for backup in self._backups:
            size = QLocale().formattedDataSize(
                backup.size_bytes, 1, QLocale.DataSizeFormat.DataSizeSIFormat
            )
            self.list_view.add_entry(
                i18n.format_timestamp(backup.created_at), f"{reasons[backup.reason]} · {size}"
            )

    def _show_backup_details(self, row_index: int) -> None:
        self._set_busy(False)
        if self._backups[row_index] in self._bad_backups:
            self.detail_label.setText(self.tr("This backup is damaged, and cannot be restored."))
            self.primary_button.setEnabled(False)
            return
        path = self._backups[row_index].path
        try:
            # reading it would require upgrading a copy
            if needs_upgrade(path):
                self.detail_label.setText(self.tr("From an earlier version of Annotator."))
                return
            with Project(path, read_only=True) as project:
                reviewed_count, sentence_count = project.get_review_progress()
            self.detail_label.setText(
                self.tr("{0:,} of {1:,} sentences reviewed").format(reviewed_count, sentence_count)
            )
        except UserError:
            self.detail_label.setText(self.tr("This backup cannot be read."))
            self.primary_button.setEnabled(False)

    def _set_busy(self, is_busy: bool) -> None:
        self.list_view.setEnabled(not is_busy)
        self.primary_button.setEnabled(not is_busy and self.list_view.currentRow() >= 0)
        self._progress_bar.setRange(0, 0)
        self._progress_bar.setVisible(is_busy)
        self.error_label.setVisible(bool(self.error_label.text()))

    def _restore_backup(self) -> None:
        self._target_backup = self._backups[self.list_view.currentRow()]
        self.error_label.clear()
        self.close_requested.emit()
        self._start_job(backup_restore.restore, self._target_backup.path)

    def _start_job(self, operation: Callable[..., object], *args: object) -> None:
        self._set_busy(True)
        self._runner.start_job(operation, *args)

    def _on_job_failed(self, message: str) -> None:
        self.error_label.setText(i18n.translate_message(message))
        if not self._target_backup:
            self.detail_label.clear()
        self._set_busy(False)

    def _on_job_succeeded(self, result: object) -> None:
        if self._target_backup:
            created_at = i18n.format_timestamp(self._target_backup.created_at)
            self._notification = self.tr("Restored the backup of {0}.").format(created_at)
            self.accept()
        else:
            self._set_busy(False)
            if result in self._backups:
                candidates = backup_restore.list_candidates(self._path)
                self._mark_damaged(takewhile(lambda backup: backup != result, candidates))
                self.list_view.setCurrentRow(self._backups.index(result))

    def _mark_damaged(self, bad_backups: Iterable[Backup]) -> None:
        self._bad_backups.update(bad_backups)
        for index, backup in enumerate(self._backups):
            if backup in self._bad_backups:
                self.list_view.item(index).setData(ItemList.DETAIL_ROLE, self.tr("Damaged"))

    def done(self, result: int) -> None:
        self._runner.kill_job()  # safe: a restore changes the project only by a final rename
        super().done(result)
        if self._notification or (self._target_backup and not self._is_corrupt):
            self.project_released.emit(self._notification)
