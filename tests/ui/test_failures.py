"""Window behavior when the project file, a worker process or the application fails."""

import faulthandler
import shutil
import sys
import threading

import psutil
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog, QMessageBox

import annotator
from annotator import Project, Record, Span, error_log
from annotator.operations import annotations
from annotator.storage import backups, model_store
from annotator.ui import exception_hook
from annotator.ui.controllers import backup
from annotator.ui.dialogs.restore_dialog import RestoreDialog
from annotator.workers import backup_monitor
from annotator.workers import process as workers_process

TEXT = "青柠和杨梅都很酸。"


def label_range(window_driver, start, end):
    window_driver.project_state.select_range(start, end)
    window_driver.press_keys("1")


def create_backup(window_driver, reason=backups.BackupReason.AUTOMATIC):
    with Project(window_driver.path) as project:
        return backups.create_backup(project.database.raw_connection, window_driver.path, reason)


def test_restore_can_be_reverted(window_driver):
    label_range(window_driver.open_project(TEXT), 0, 2)
    create_backup(window_driver)
    label_range(window_driver, 3, 5)
    for expected in ([(0, 2, "PER")], [(0, 2, "PER"), (3, 5, "PER")]):
        window_driver.window.commands.run_command("restore")
        dialog = window_driver.wait_for_dialog(RestoreDialog)
        assert dialog.detail_label.text() == "0 of 1 sentences reviewed"
        # Restores the newest backup: first the automatic one, then the pre-restore one.
        dialog.primary_button.click()
        window_driver.wait_until(lambda: window_driver.project_view)
        assert window_driver.get_stored_spans() == expected
        window_driver.wait_until(
            lambda: window_driver.project_view.notification.text().startswith(
                "Restored the backup of"
            )
        )


@pytest.mark.parametrize("table", ["sqlite_master", "labels"])
def test_corrupt_project_offers_last_valid_backup(window_driver, table):
    label_range(window_driver.open_project(TEXT), 0, 2)
    create_backup(window_driver)
    create_backup(window_driver, backups.BackupReason.UPGRADE).write_bytes(b"")
    query = f"SELECT coalesce(max(rootpage), 1) FROM sqlite_master WHERE name = '{table}'"
    (page,) = window_driver.project_state.project.database.raw_connection.execute(query).fetchone()
    window_driver.close_window()
    with window_driver.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    window_driver.window = None
    dialog = window_driver.start_window().wait_for_dialog(RestoreDialog)
    window_driver.wait_until(dialog.primary_button.isEnabled)
    assert (dialog.list_view.currentRow(), window_driver.project_view) == (1, None)
    dialog.primary_button.click()
    window_driver.wait_until(lambda: window_driver.project_view)
    assert window_driver.get_stored_spans() == [(0, 2, "PER")]


def test_backup_that_fails_check_is_marked_and_not_offered(window_driver):
    label_range(window_driver.open_project(TEXT), 0, 2)
    create_backup(window_driver)
    window_driver.project_state.project.database.raw_connection.execute(
        "UPDATE spans SET start = -1"
    )
    create_backup(window_driver)
    window_driver.window.show_restore_dialog(window_driver.path, is_corrupt=True)
    dialog = window_driver.wait_for_dialog(RestoreDialog)
    window_driver.wait_until(dialog.primary_button.isEnabled)
    assert dialog.list_view.currentRow() == 1
    assert dialog.list_view.verticalScrollBar().maximum() == 0
    dialog.list_view.setCurrentRow(0)
    assert "damaged" in dialog.detail_label.text() and not dialog.primary_button.isEnabled()
    dialog.list_view.setCurrentRow(1)
    dialog.primary_button.click()
    window_driver.wait_until(lambda: window_driver.project_view)
    assert window_driver.get_stored_spans() == [(0, 2, "PER")]


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted there")
def test_project_in_deleted_directory_can_be_saved(window_driver, tmp_path, monkeypatch):
    monkeypatch.setattr(backup_monitor, "_POLL_INTERVAL_SECONDS", 0.02)
    window_driver.path = tmp_path / "gone" / "项目.annotator"
    window_driver.path.parent.mkdir()
    monkeypatch.chdir(window_driver.path.parent)
    label_range(window_driver.open_project(TEXT), 0, 2)
    shutil.rmtree(window_driver.path.parent)
    save_paths = iter([str(window_driver.path), str(tmp_path / "救")])
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (next(save_paths), ""))
    for message in ("All your work is still held here", "cannot write there"):
        message_box = window_driver.wait_for_dialog(QMessageBox)
        assert message in message_box.text()
        message_box.defaultButton().click()
    window_driver.path = tmp_path / "救.annotator"
    window_driver.wait_until(lambda: window_driver.project_state.project.path == window_driver.path)
    window_driver.wait_for_suggestions()
    label_range(window_driver, 3, 5)
    assert window_driver.get_stored_spans() == [(0, 2, "PER"), (3, 5, "PER")]


def test_read_only_project_shows_warning_and_can_be_copied(window_driver, tmp_path, monkeypatch):
    # Patched because root ignores file permissions.
    monkeypatch.setattr(backup, "is_writable", lambda path: False)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "副"), ""))
    Project(window_driver.path, create=True).close()
    window_driver.window.open_project(window_driver.path)
    message_box = window_driver.wait_for_dialog(QMessageBox)
    assert "read-only" in message_box.text()
    message_box.close()
    window_driver.window.commands.run_command("save-copy")
    window_driver.wait_until(
        lambda: "Saved a copy" in window_driver.project_view.notification.text()
    )
    assert annotator.check(tmp_path / "副.annotator") == []


def test_full_disk_displays_no_uncommitted_span(window_driver):
    window_driver.open_project(TEXT * 300)
    driver = window_driver.project_state.project.database.raw_connection
    driver.execute("PRAGMA max_page_count = 1")
    attempt_count = 0
    while not window_driver.window.findChild(QMessageBox):
        label_range(window_driver, 9 * attempt_count, 9 * attempt_count + 2)
        attempt_count += 1
    assert "the disk is full" in window_driver.wait_for_dialog(QMessageBox).text()
    assert len(window_driver.get_stored_spans()) == attempt_count - 1
    assert not window_driver.project_state.document_model.get_stored_spans(attempt_count - 1)


def test_undo_first_syncs_changes_from_another_window(window_driver):
    label_range(window_driver.open_project(TEXT), 0, 2)
    with Project(window_driver.path) as other_project:
        annotations.accept_span(other_project, 1, Span(3, 5, "LOC"))
    window_driver.press_keys("Ctrl+Z")
    assert "Another window" in window_driver.project_view.notification.text()
    assert window_driver.get_stored_spans() == [(0, 2, "PER"), (3, 5, "LOC")]
    assert (3, 5, "LOC") in [
        span.key[:3] for span in window_driver.project_state.get_displayed_spans(0)
    ]


def test_corrupt_weights_and_hung_worker_are_reported(window_driver, monkeypatch):
    window_driver.open_project(Record(TEXT, (Span(0, 2, "水果"),), True), TEXT).window.set_project(
        None
    )
    with Project(window_driver.path) as project:
        model_store.save_checkpoint(
            project.database, model_store.ModelCheckpoint(annotator.Layer.ENTITIES, [1], b"PK\3\4")
        )
    window_driver.window.open_project(window_driver.path)
    message_box = window_driver.wait_for_dialog(QMessageBox)
    assert "damaged" in message_box.text() and "safe" in message_box.text()
    message_box.accept()
    monkeypatch.setattr(workers_process, "_POLL_INTERVAL_SECONDS", 0.05)
    suggester, activities = window_driver.project_view.suggester, []
    suggester.status_changed.connect(lambda status: activities.append(status.activity))
    window_driver.project_state.open_document(2)
    window_driver.wait_for_suggestions()
    psutil.Process(suggester.model_supervisor.suggestion_worker.process.pid).suspend()
    label_range(window_driver, 3, 5)
    window_driver.wait_until(lambda: "restarting" in activities)
    assert window_driver.get_stored_spans() == [(3, 5, "PER")]


def test_workers_exit_when_window_closes(window_driver):
    def get_worker_processes():
        processes = psutil.Process().children()
        return {process for process in processes if "spawn_main" in " ".join(process.cmdline())}

    before = get_worker_processes()
    window_driver.open_project(TEXT).project_view.search_panel.search_client.ensure_worker()
    window_driver.project_view.job_bar.start_job("", print, annotator.train)
    assert len(started := get_worker_processes() - before) >= 3
    window_driver.window.close()
    assert not any(process.is_running() for process in started)


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("in_thread", [False, True])
def test_unexpected_error_is_shown_and_logged_without_document_text(
    window_driver, monkeypatch, in_thread
):
    def raise_error():
        raise KeyError(TEXT)

    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    monkeypatch.setattr(faulthandler, "enable", lambda file: file.close())
    exception_hook.install_exception_hooks()
    threading.Thread(target=raise_error).start() if in_thread else QTimer.singleShot(0, raise_error)
    message_box = window_driver.wait_for_dialog(QMessageBox)
    log = error_log.get_log_path().read_text(encoding="utf-8")
    assert str(error_log.get_log_path()) in message_box.text() and message_box.detailedText() in log
    assert "<locals>.raise_error" in message_box.detailedText() and TEXT not in log
