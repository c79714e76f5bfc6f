import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from annotator import Project, UserError
from annotator.operations import annotations
from annotator.storage import schema


def test_migrations_match_schema(project_builder):
    with project_builder.project.database.begin_read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        version = connection.exec_driver_sql("PRAGMA user_version").scalar()
    assert version == schema.FORMAT_VERSION


def test_closed_project_is_single_file(project_builder):
    project_builder.add_document("张三来了。")
    project_builder.project.close()
    assert [path.name for path in project_builder.directory.glob("项目*")] == [
        project_builder.path.name
    ]


def test_non_project_file_is_rejected_unmodified(tmp_path):
    text, database = tmp_path / "notes.txt", tmp_path / "other.db"
    text.write_text("这不是项目。" * 100, encoding="utf-8")
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("CREATE TABLE theirs (x)")
    for path in (text, database):
        before = path.read_bytes()
        with pytest.raises(UserError, match=f"{path.name}: this is not an Annotator project"):
            Project(path, create=True)
        assert path.read_bytes() == before


def test_newer_format_is_rejected_unmodified(project_builder):
    project_builder.project.close()
    with closing(sqlite3.connect(project_builder.path)) as raw_connection:
        raw_connection.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION + 1}")
    before = project_builder.path.read_bytes()
    with pytest.raises(UserError, match="newer Annotator"):
        Project(project_builder.path)
    assert project_builder.path.read_bytes() == before


def test_newer_format_in_wal_is_rejected_unmodified(project_builder):
    project_builder.project.database.raw_connection.execute(
        f"PRAGMA user_version = {schema.FORMAT_VERSION + 1}"
    )
    files = project_builder.copy_with_wal(project_builder.directory / "killed")
    before = [file.read_bytes() for file in files]
    with pytest.raises(UserError, match="newer Annotator"):
        Project(files[0])
    assert [file.read_bytes() for file in files] == before


def test_missing_project_or_directory_raises_user_error(tmp_path):
    with pytest.raises(UserError, match="no such project"):
        Project(tmp_path / "absent")
    with pytest.raises(UserError, match="cannot write there"):
        Project(tmp_path / "absent" / "p", create=True)
    assert list(tmp_path.iterdir()) == []


def test_read_only_project_rejects_writes(project_builder):
    project_builder.add_document("张三来了。")
    with (
        Project(project_builder.path, read_only=True) as reader,
        pytest.raises(UserError, match="read-only"),
    ):
        annotations.accept_span(
            reader, project_builder.document_id, project_builder.find_span("张三", "PER")
        )
    assert project_builder.get_stored_spans() == []
