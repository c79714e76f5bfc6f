"""A full disk, a read-only directory or a missing file raises an error and loses no data."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import annotator
from annotator import Project, Record, UserError, importing
from annotator.maintenance import backup_restore
from annotator.operations import labels, notes
from annotator.storage import backups, database

posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows has no such fault or limit"
)


@pytest.fixture
def project_builder(project_builder):
    project_builder.add_document("张三和李四来了。")
    project_builder.accept_span("张三", "PER")
    return project_builder


def add_second_span(project_builder):
    project_builder.accept_span("李四", "PER")


def count_spans(path):
    assert annotator.check(path) == []
    with Project(path, read_only=True) as project:
        return sum(labels.count_spans_by_label(project).values())


@contextmanager
def limit_file_size(max_bytes):
    """Make writes beyond `max_bytes` fail, to simulate a full disk."""
    import resource

    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, original_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)


def test_full_disk_rolls_back_action_and_import(project_builder):
    project = project_builder.project
    raw_connection = project.database.raw_connection
    # SQLite raises this limit to the current page count.
    raw_connection.execute("PRAGMA max_page_count = 1")
    with pytest.raises(UserError, match="the disk is full"):
        notes.set_note(project, project_builder.document_id, 0, 2, "长" * 9_000)
    (page_count,) = raw_connection.execute("PRAGMA page_count").fetchone()
    raw_connection.execute(f"PRAGMA max_page_count = {page_count + 70}")
    with pytest.raises(UserError, match="the disk is full"):
        importing.import_records(project, [Record(f"第{n}行。") for n in range(5_000)])
    assert project.list_document_ids() == [project_builder.document_id]
    assert notes.list_notes(project) == []
    add_second_span(project_builder)
    assert count_spans(project_builder.path) == 2


@posix_only
def test_failed_commit_can_be_retried(project_builder):
    with limit_file_size(Path(f"{project_builder.path}-wal").stat().st_size + 5_000):
        for _ in range(2):
            with pytest.raises(UserError, match="is full"):
                add_second_span(project_builder)
        assert len(project_builder.get_stored_spans()) == 1
    assert count_spans(project_builder.path) == 1
    add_second_span(project_builder)
    assert count_spans(project_builder.path) == 2


@posix_only
def test_backup_and_restore_leave_no_files_on_full_disk(project_builder):
    copy = annotator.backup(project_builder.path, project_builder.directory / "copy")
    add_second_span(project_builder)
    project_builder.project.close()
    before = set(project_builder.directory.iterdir())
    with limit_file_size(50_000):
        with pytest.raises(UserError, match=r"out: .*is full"):
            annotator.backup(project_builder.path, project_builder.directory / "out")
        with pytest.raises(UserError, match="is full"):
            annotator.restore(project_builder.path, copy)
    assert set(project_builder.directory.iterdir()) == before
    assert count_spans(project_builder.path) == 2


@posix_only
def test_backup_does_not_replace_fifo(project_builder):
    os.mkfifo(project_builder.directory / "pipe")
    with pytest.raises(UserError, match="already a file"):
        annotator.backup(project_builder.path, project_builder.directory / "pipe", replace=True)


def test_automatic_backup_respects_reserved_disk_space(project_builder, monkeypatch):
    monkeypatch.setattr(
        backups, "_RESERVED_FREE_BYTES", shutil.disk_usage(project_builder.directory).total
    )
    with pytest.raises(UserError, match="no room for a backup"):
        backups.create_backup(
            project_builder.project.database.raw_connection,
            project_builder.path,
            backups.BackupReason.AUTOMATIC,
        )
    assert list(backups.get_backup_directory(project_builder.path).iterdir()) == []


def test_locked_project_raises_user_error(project_builder, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT_SECONDS", 0)
    raises_lock_error = pytest.raises(UserError, match="another program is holding")
    with (
        Project(project_builder.path) as other_project,
        other_project.database.begin_write(),
        raises_lock_error,
    ):
        add_second_span(project_builder)
    add_second_span(project_builder)
    assert count_spans(project_builder.path) == 2


_UNPRIVILEGED_SCRIPT = """
import os, sys, annotator
from annotator import Project, Span, UserError
from annotator.operations.annotations import accept_span
annotator.check(sys.argv[1])  # import its modules before dropping privileges
if os.geteuid() == 0:  # root ignores file permissions
    os.setuid(65534)
for path in sys.argv[1:]:
    with Project(path, annotator="me") as project:
        try:
            accept_span(project, 1, Span(3, 5, "PER"))
        except UserError as error:
            print(len(project.get_spans([1])[1]), annotator.check(path), error)
"""


@posix_only
def test_read_only_file_or_directory_is_readable_without_creating_wal(project_builder):
    project_builder.project.close()
    # Other users cannot access pytest's temporary directories.
    with tempfile.TemporaryDirectory() as root_directory:
        Path(root_directory).chmod(0o755)
        paths = [Path(root_directory, name, "p") for name in ("file", "directory")]
        for path, modes in zip(paths, [(0o444, 0o777), (0o666, 0o555)], strict=True):
            path.parent.mkdir()
            shutil.copy(project_builder.path, path).chmod(modes[0])
            path.parent.chmod(modes[1])
        command = [sys.executable, "-c", _UNPRIVILEGED_SCRIPT, *paths]
        result = subprocess.run(command, capture_output=True, text=True)
        for path, line in zip(paths, result.stdout.splitlines(), strict=True):
            assert line.startswith(f"1 [] {path}: the file or its folder is read-only"), (
                result.stderr
            )
            assert list(path.parent.iterdir()) == [path]


@posix_only
@pytest.mark.parametrize(
    "fault", ["deleted", "log deleted", "moved", "directory moved", "replaced"]
)
def test_moved_or_deleted_file_rejects_writes_and_can_be_saved_as_copy(
    project_builder, fault, tmp_path_factory
):
    other_directory = tmp_path_factory.mktemp("other")
    unrelated_path = project_builder.directory / "unrelated"
    Project(unrelated_path, create=True).close()
    surviving_path = {
        "moved": other_directory / "p",
        "directory moved": other_directory / "f" / project_builder.path.name,
    }.get(fault)
    match fault:
        case "deleted":
            shutil.rmtree(project_builder.directory)
        case "log deleted":
            Path(f"{project_builder.path}-wal").unlink()
            surviving_path = project_builder.path
        case "moved":
            project_builder.path.rename(surviving_path)
        case "directory moved":
            project_builder.directory.rename(surviving_path.parent)
        case "replaced":
            unrelated_path.replace(project_builder.path)
    with pytest.raises(UserError, match="moved, deleted or replaced"):
        add_second_span(project_builder)
    copy_path = backup_restore.save_copy(project_builder.project, other_directory / "saved")
    assert count_spans(copy_path) == 1
    project_builder.project.close()
    assert not surviving_path or count_spans(surviving_path) == 1
    # The WAL was not applied to the replacement file.
    assert fault != "replaced" or count_spans(project_builder.path) == 0
