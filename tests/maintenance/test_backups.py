import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from queue import SimpleQueue

import pytest
from alembic import command

import annotator
from annotator import Project, UserError
from annotator.errors import CorruptProjectError
from annotator.maintenance import backup_restore
from annotator.operations import labels
from annotator.storage import backups, database, schema
from annotator.storage.backups import Backup, BackupReason
from annotator.workers import backup_monitor

HOUR_SECONDS, DAY_SECONDS = 3_600, 86_400


@pytest.fixture
def project_builder(project_builder):
    project_builder.add_document("张三和李四来了。" * 200)
    return project_builder


def add_span(project_builder, occurrence_index):
    project_builder.accept_span("张三", "PER", occurrence_index)


def count_spans(path):
    with Project(path, read_only=True) as project:
        return sum(labels.count_spans_by_label(project).values())


def create_backup(project_builder, reason=BackupReason.AUTOMATIC):
    raw_connection = project_builder.project.database.raw_connection
    return backups.create_backup(raw_connection, project_builder.path, reason)


def corrupt_file(path, start=4096):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xaa" * 20_000)


def zero_root_page(project_builder, name):
    """Close the project and zero the root page of the table or index `name`."""
    query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
    (page,) = project_builder.project.database.raw_connection.execute(query, (name,)).fetchone()
    project_builder.project.close()
    with project_builder.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


def test_backup_is_consistent_snapshot_during_concurrent_writes(project_builder, monkeypatch):
    monkeypatch.setattr(backups, "_PAGES_PER_STEP", 4)
    add_span(project_builder, 0)
    occurrence_indexes = iter(range(1, 200))
    output_path = annotator.backup(
        project_builder.path,
        project_builder.directory / "副本",
        progress=lambda *_: add_span(project_builder, next(occurrence_indexes)),
    )
    assert (count_spans(output_path), annotator.check(output_path)) == (1, [])
    assert count_spans(project_builder.path) > 5


def test_backup_requires_replace_flag_and_never_overwrites_project(project_builder):
    existing_path, link = project_builder.directory / "other", project_builder.directory / "link"
    existing_path.write_text("work", encoding="utf-8")
    link.hardlink_to(project_builder.path)
    for output_path in (project_builder.path, link, f"{project_builder.path}-wal"):
        with pytest.raises(UserError, match="the project itself"):
            annotator.backup(project_builder.path, output_path, replace=True)
    with pytest.raises(UserError, match="already a file"):
        annotator.backup(project_builder.path, existing_path)
    with pytest.raises(UserError, match="cannot write there"):
        annotator.backup(project_builder.path, project_builder.directory / "absent" / "copy")
    with pytest.raises(ZeroDivisionError):
        annotator.backup(
            project_builder.path, existing_path, replace=True, progress=lambda *_: 1 / 0
        )
    assert existing_path.read_bytes() == b"work"
    assert not list(project_builder.directory.glob("*.partial"))
    annotator.backup(project_builder.path, existing_path, replace=True)
    assert annotator.check(existing_path) == []
    with Project(existing_path), pytest.raises(UserError, match="is open"):
        annotator.backup(project_builder.path, existing_path, replace=True)


def test_concurrent_backups_to_one_directory_do_not_conflict(project_builder):
    def on_progress(*_):
        annotator.backup(project_builder.path, project_builder.directory / "second", replace=True)

    first = annotator.backup(
        project_builder.path, project_builder.directory / "first", progress=on_progress
    )
    assert annotator.check(first) == annotator.check(project_builder.directory / "second") == []


def test_failed_open_leaves_no_lock_that_blocks_restore(project_builder, monkeypatch):
    monkeypatch.setattr(backup_restore, "_LOCK_TIMEOUT_MS", 10)
    valid_backup = create_backup(project_builder)
    zero_root_page(project_builder, "state")
    with pytest.raises(CorruptProjectError) as exception_info:
        Project(project_builder.path)
    annotator.restore(project_builder.path, valid_backup)
    assert exception_info.value and annotator.check(project_builder.path) == []


@pytest.mark.parametrize("has_links", [True, False])
def test_failed_final_rename_leaves_restore_target_unchanged(
    project_builder, monkeypatch, has_links
):
    def raise_permission_error(*_):
        # Windows raises this while a virus scanner reads the file.
        raise PermissionError(13, "Access is denied")

    earlier_backup = create_backup(project_builder)
    add_span(project_builder, 0)
    project_builder.project.close()
    monkeypatch.setattr(Path, "replace", raise_permission_error)
    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", raise_permission_error)
    with pytest.raises(UserError, match="cannot write there"):
        annotator.restore(project_builder.path, earlier_backup)
    assert count_spans(project_builder.path) == 1
    assert [backup.path for backup in backups.list_backups(project_builder.path)] == [
        earlier_backup
    ]


def test_restore_requires_closed_project_and_backs_up_replaced_file(project_builder, monkeypatch):
    monkeypatch.setattr(backup_restore, "_LOCK_TIMEOUT_MS", 10)
    earlier_backup = create_backup(project_builder)
    add_span(project_builder, 0)
    with pytest.raises(UserError, match="another program is holding"):
        annotator.restore(project_builder.path, earlier_backup)
    # The new span is only in the WAL.
    killed, _ = project_builder.copy_with_wal(project_builder.directory / "killed")
    retained = annotator.restore(killed, earlier_backup)
    assert (count_spans(killed), count_spans(retained)) == (0, 1)
    assert [backup.reason for backup in backups.list_backups(killed)] == [BackupReason.RESTORE]


@pytest.mark.parametrize("start", [0, 200, None])
def test_corrupt_project_is_restored_from_last_valid_backup(project_builder, start):
    add_span(project_builder, 0)
    valid_backup = create_backup(project_builder)
    add_span(project_builder, 1)
    corrupt_backup = create_backup(project_builder, BackupReason.UPGRADE)
    project_builder.project.close()
    corrupt_file(corrupt_backup)
    if start is None:
        project_builder.path.write_bytes(b"")
    else:
        corrupt_file(project_builder.path, start)
    damaged = project_builder.path.read_bytes()
    with pytest.raises(CorruptProjectError):
        Project(project_builder.path, create=True)
    with pytest.raises(UserError, match="this backup is damaged"):
        annotator.restore(project_builder.path, corrupt_backup)
    assert backup_restore.find_last_good_backup(project_builder.path).path == valid_backup
    assert annotator.restore(project_builder.path, valid_backup).read_bytes() == damaged
    assert count_spans(project_builder.path) == 1


@pytest.fixture
def format_2_path(tmp_path, monkeypatch):
    """The path of an empty project in format 2."""
    path, upgrade = tmp_path / "旧.annotator", command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda settings, _: upgrade(settings, "0002"))
        patch.setattr(database, "FORMAT_VERSION", 2)
        Project(path, create=True).close()
    return path


def test_read_only_older_format_can_be_read_and_copied(format_2_path, monkeypatch):
    # Patched because root ignores file permissions.
    monkeypatch.setattr(os, "access", lambda path, mode: path != format_2_path)
    before = format_2_path.read_bytes()
    with Project(format_2_path) as project, ThreadPoolExecutor(1) as executor:
        assert executor.submit(project.get_review_progress).result() == (0, 0)
        with pytest.raises(UserError, match="read-only"):
            labels.add_label(project, "PER")
        copy_path = backup_restore.save_copy(project, format_2_path.with_name("copy"))
        assert annotator.check(copy_path) == []
    assert (format_2_path.read_bytes(), backups.list_backups(format_2_path)) == (before, [])


def test_upgrade_creates_backup_and_read_only_open_does_not(format_2_path, monkeypatch):
    path, upgrade = format_2_path, command.upgrade
    before = path.read_bytes()
    assert (count_spans(path), annotator.check(path), path.read_bytes()) == (0, [], before)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(command, "upgrade", lambda *arguments: upgrade(*arguments) or 1 / 0)
        Project(path)
    assert database.read_format_version(path) == 2
    Project(path).close()
    (backup,) = backups.list_backups(path)
    assert (backup.reason, database.read_format_version(backup.path)) == (BackupReason.UPGRADE, 2)
    assert database.read_format_version(path) == schema.FORMAT_VERSION


def simulate_retention(size_bytes):
    """Return the ages of retained backups after 100 eight-hour days of 10-minute backups."""
    retained = [Backup(Path("upgrade"), 0, BackupReason.UPGRADE, size_bytes)]
    for timestamp in (day * DAY_SECONDS + step * 600 for day in range(100) for step in range(48)):
        retained.insert(
            0, Backup(Path(str(timestamp)), timestamp, BackupReason.AUTOMATIC, size_bytes)
        )
        deleted = backups.select_expired_backups(retained)
        retained = [backup for backup in retained if backup not in deleted]
    assert retained.pop().reason is BackupReason.UPGRADE
    return [timestamp - backup.created_at for backup in retained]


def test_retention_prunes_old_backups_within_size_limit():
    ages = simulate_retention(10 << 20)
    assert len(ages) < 30 and ages[-1] > 40 * DAY_SECONDS
    assert ages[:6] == list(range(0, HOUR_SECONDS, 600))
    assert all(older - newer <= max(newer, 600) * 3 for newer, older in pairwise(ages))
    assert simulate_retention(3 << 30) == [0, DAY_SECONDS]


@pytest.fixture
def start_monitor(project_builder, monkeypatch):
    settings = {
        "_POLL_INTERVAL_SECONDS": 0.01,
        "_FIRST_BACKUP_DELAY_SECONDS": 0,
        "_BACKUP_INTERVAL_SECONDS": 0,
        "_MAX_BACKUP_BYTES_PER_SECOND": 1e12,
    }
    for name, value in settings.items():
        monkeypatch.setattr(backup_monitor, name, value)
    errors, monitors = SimpleQueue(), []

    def start_monitor():
        monitors.append(backup_monitor.BackupMonitor(errors.put, project_builder.path))
        return monitors[-1], errors

    yield start_monitor
    for monitor in monitors:
        monitor.close()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_monitor_backs_up_only_after_changes(project_builder, start_monitor):
    first = create_backup(project_builder)
    monitor, errors = start_monitor()
    wait_until(lambda: monitor.worker)
    wait_until(lambda: not monitor.worker)
    assert [backup.path for backup in backups.list_backups(project_builder.path)] == [first]
    add_span(project_builder, 0)
    wait_until(
        lambda: backups.list_backups(project_builder.path)[0].path != first and not monitor.worker
    )
    time.sleep(0.1)
    assert not monitor.worker and errors.empty()
    assert count_spans(backups.list_backups(project_builder.path)[0].path) == 1
    uri = f"{project_builder.path.as_uri()}?immutable=1"  # ignores the WAL
    with closing(sqlite3.connect(uri, uri=True)) as raw_connection:
        assert raw_connection.execute("SELECT count(*) FROM spans").fetchone() == (1,)


@pytest.mark.parametrize("has_changes", [True, False])
def test_monitor_reports_corruption_and_keeps_existing_backups(
    project_builder, start_monitor, has_changes
):
    valid_backup = create_backup(project_builder)
    if has_changes:
        add_span(project_builder, 0)
    zero_root_page(project_builder, "spans_by_label")
    assert isinstance(start_monitor()[1].get(timeout=120), CorruptProjectError)
    assert [backup.path for backup in backups.list_backups(project_builder.path)] == [valid_backup]
