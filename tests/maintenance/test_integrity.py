import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import annotator

SAMPLE_PATH = Path(__file__).parents[1] / "samples" / "format-3.annotator"
FIRST_SPAN_ID_SQL = "(SELECT min(id) FROM spans WHERE layer = 'entities')"


@pytest.fixture
def sample_path(tmp_path):
    return shutil.copy(SAMPLE_PATH, tmp_path / "项目.annotator")


@pytest.mark.parametrize(
    ("corrupting_sql", "message"),
    [
        (
            f'UPDATE spans SET "end" = 9999 WHERE id = {FIRST_SPAN_ID_SQL}',
            "span lies outside its sentence",
        ),
        (f'UPDATE spans SET "end" = start WHERE id = {FIRST_SPAN_ID_SQL}', "covers no text"),
        (f"UPDATE spans SET state = 'x' WHERE id = {FIRST_SPAN_ID_SQL}", "unknown layer or state"),
        (f"UPDATE spans SET label_id = NULL WHERE id = {FIRST_SPAN_ID_SQL}", "has no label"),
        (
            f"UPDATE spans SET label_id = 999 WHERE id = {FIRST_SPAN_ID_SQL}",
            "refers to one of labels",
        ),
        ("UPDATE labels SET active = 0 WHERE name = 'PER'", "label that was deleted"),
        ("UPDATE documents SET text = '短' WHERE id = 1", "outside its document's text"),
        ("UPDATE documents SET text = text || '多' WHERE id = 1", "text that is in no sentence"),
        ("UPDATE documents SET text = CAST(x'ff' AS TEXT) WHERE id = 1", "cannot read"),
        ("UPDATE documents SET date = '某日' WHERE id = 1", "date or details"),
        ("UPDATE sentences SET start = start - 3 WHERE id = 2", "overlaps"),
        ("UPDATE sentences SET start = 'x' WHERE id = 2", "wrong kind"),
        ("DELETE FROM reviews", "progress does not match"),
        ('UPDATE notes SET "end" = 9999', "note outside its text"),
        ("UPDATE versions SET content = '['", "version of a sentence"),
        ("DELETE FROM notes", "history does not match"),
        ("UPDATE actions SET edits = '[[' WHERE id = 3", "history cannot be read"),
        ("UPDATE actions SET packed = x'00' WHERE id = 3", "history cannot be read"),
        ("UPDATE actions SET undone = 1 WHERE id = 3", "an earlier one is undone"),
        ("UPDATE model_parts SET data = substr(data, 9)", "weights are damaged"),
        ("UPDATE models SET kept = 0", "in use without weights"),
        ("UPDATE graph_parts SET data = substr(data, 1, 99)", "index of a graph"),
        ("UPDATE tallies SET sentences = sentences + 1", "counts of reviewed sentences"),
        ("UPDATE sqlite_sequence SET seq = 1 WHERE name = 'spans'", "id a second time"),
        ("UPDATE state SET revision = 0", "changed later than the project"),
        ("DELETE FROM state", "settings are missing"),
        ("DROP TABLE notes", "table notes is missing"),
    ],
)
def test_check_reports_each_kind_of_corruption(sample_path, corrupting_sql, message):
    with closing(sqlite3.connect(sample_path, isolation_level=None)) as raw_connection:
        raw_connection.execute(corrupting_sql)
    assert message in "\n".join(annotator.check(sample_path))


def test_check_detects_overwritten_page_and_truncation(sample_path):
    original = sample_path.read_bytes()
    page_size = int.from_bytes(original[16:18])
    for start in range(page_size, len(original), 7 * page_size):
        sample_path.write_bytes(
            original[:start] + b"\xaa" * page_size + original[start + page_size :]
        )
        assert annotator.check(sample_path), start
    sample_path.write_bytes(original[: len(original) // 2])
    assert annotator.check(sample_path)


def test_check_reads_wal_without_modifying_it(project_builder, tmp_path):
    project_builder.add_document("张三来了。")
    project_builder.accept_span("来了", "PER")
    project_builder.project.database.raw_connection.execute("UPDATE spans SET start = -1")
    files = project_builder.copy_with_wal(tmp_path / "killed")
    before = [file.read_bytes() for file in files]
    assert annotator.check(files[0])[0] == "A span lies outside its sentence (id 1)."
    assert [file.read_bytes() for file in files] == before


def test_check_backup_and_restore_commands(run_cli, sample_path):
    before = sample_path.read_bytes()
    assert "no damage" in run_cli("check", sample_path).stdout
    assert (list(sample_path.parent.iterdir()), sample_path.read_bytes()) == ([sample_path], before)
    assert run_cli("backup", sample_path, "副本").returncode == 0
    sample_path.write_bytes(before[:20_000])
    damaged = run_cli("check", sample_path)
    assert damaged.returncode == 1 and "is damaged" in damaged.stderr
    assert "is kept as" in run_cli("restore", sample_path, "副本").stderr
    assert annotator.check(sample_path) == []
