"""Importing duplicate documents, and cancelling and undoing imports."""

import pytest

from annotator import importing
from annotator.domain.spans import Span
from annotator.errors import UserError
from annotator.importing import merge, scan
from annotator.operations import annotations

TEXT = "张三在北京。李四在上海。"
FIRST_SENTENCE_SPANS = [[0, 2, "PER"], [3, 5, "LOC"]]
LABELED_RECORD = {"text": TEXT, "label": [*FIRST_SENTENCE_SPANS, [6, 8, "PER"], [9, 11, "LOC"]]}
CONFLICTING_RECORD = {"text": TEXT, "label": [*FIRST_SENTENCE_SPANS, [9, 11, "ORG"]]}


def test_import_keeps_repeats_and_reimport_is_idempotent(project_builder):
    assert (
        project_builder.import_file("a.jsonl", [LABELED_RECORD, LABELED_RECORD]).repeated_count == 1
    )
    before, reimported = project_builder.export_jsonl(), project_builder.import_file("a.jsonl")
    assert reimported.documents == 0
    assert reimported.duplicate_count == 2
    assert reimported.updated_count == 0
    assert reimported.report.warnings == []
    assert project_builder.export_jsonl() == before
    assert project_builder.import_file("b.jsonl", [LABELED_RECORD] * 3).documents == 1
    project_builder.project.undo()
    project_builder.project.undo()
    assert project_builder.get_records() == []


def test_same_text_with_different_date_is_new_document(project_builder):
    project_builder.import_file("a.jsonl", [{"text": "昨天。"}])
    assert (
        project_builder.import_file("a.jsonl", [{"text": "昨天。", "date": "2024-03-15"}]).documents
        == 0
    )
    assert (
        project_builder.import_file("a.jsonl", [{"text": "昨天。", "date": "2024-03-16"}]).documents
        == 1
    )
    assert [record["date"] for record in project_builder.export_jsonl()] == [
        "2024-03-15",
        "2024-03-16",
    ]


def test_spans_merge_into_existing_document_in_one_undo_step(project_builder):
    project_builder.import_file("a.txt", TEXT)
    before = project_builder.export_jsonl()
    record = LABELED_RECORD | {"label": [*LABELED_RECORD["label"], [3, 8, "跨句"]]}
    imported = project_builder.import_file("a.jsonl", [record, {"text": "新的。"}])
    assert (imported.documents, imported.updated_count, imported.spans) == (1, 1, 5)
    assert sorted(project_builder.export_jsonl()[0]["label"]) == sorted(record["label"])
    after = project_builder.export_jsonl()
    project_builder.project.undo()
    assert project_builder.export_jsonl() == before
    assert project_builder.get_review_flags() == [False, False]
    assert "跨句" not in [label.name for label in project_builder.project.labels()]
    project_builder.project.redo()
    assert project_builder.export_jsonl() == after


def test_times_and_links_merge_with_existing_entities(project_builder):
    project_builder.import_file("a.jsonl", [{"text": "明天去北京。", "label": [[3, 5, "LOC"]]}])
    project_builder.import_file(
        "b.jsonl", [{"text": "明天去北京。", "label": [[0, 2, "EXPLICIT"]]}]
    )
    linked = {"start": 3, "end": 5, "label": "LOC", "link": "Q956"}
    project_builder.import_file("c.jsonl", [{"text": "明天去北京。", "spans": [linked]}])
    (record,) = project_builder.get_records()
    assert [(span.label, span.link) for span in record.spans] == [
        ("EXPLICIT", None),
        ("LOC", "Q956"),
    ]
    assert len(record.reviewed) == 2


@pytest.mark.parametrize(
    ("duplicates", "expected", "warning_count"),
    [
        ("merge", [LABELED_RECORD], 1),
        ("replace", [CONFLICTING_RECORD], 0),
        ("skip", [LABELED_RECORD], 0),
        ("keep", [LABELED_RECORD, CONFLICTING_RECORD], 0),
    ],
)
def test_duplicate_policy_for_conflicting_version_by_same_annotator(
    project_builder, duplicates, expected, warning_count
):
    project_builder.import_file("a.jsonl", [LABELED_RECORD])
    imported = project_builder.import_file("b.jsonl", [CONFLICTING_RECORD], duplicates=duplicates)
    assert [record["label"] for record in project_builder.export_jsonl()] == [
        record["label"] for record in expected
    ]
    assert [(warning.line, warning.reason) for warning in imported.report.warnings] == [
        (1, "'李四在上海。'")
    ] * warning_count


def test_import_keeps_rejections_and_replaces_suggestions(project_builder):
    suggested = {"start": 0, "end": 2, "label": "ORG", "state": "suggested"}
    project_builder.import_file("a.jsonl", [{"text": TEXT, "spans": [suggested]}])
    annotations.reject_span(project_builder.project, 1, Span(9, 11, "ORG"))
    project_builder.import_file("b.jsonl", [CONFLICTING_RECORD])
    assert project_builder.get_span_states() == [
        ("PER", "confirmed"),
        ("LOC", "confirmed"),
        ("ORG", "rejected"),
    ]
    assert project_builder.get_review_flags() == [True, False]


def test_conflicting_annotators_are_kept_separate(project_builder, create_builder):
    project_builder.import_file("a.jsonl", [LABELED_RECORD], annotator="乙")
    project_builder.import_file("b.jsonl", [CONFLICTING_RECORD], annotator="丙")
    (shared,) = project_builder.export_jsonl()
    assert (shared["label"], shared["reviewed"]) == (FIRST_SENTENCE_SPANS, {"entities": [[0, 6]]})
    assert "annotators disagree" in next(iter(project_builder.export_counts.omitted))
    assert "李" not in project_builder.export_file("out.conll").read_text(encoding="utf-8")
    copy = create_builder()
    copy.import_file("a.jsonl", [shared])
    assert copy.import_file("a.jsonl").report.warnings == []
    for builder in project_builder, copy:
        assert builder.export_jsonl(annotator="乙")[0]["label"] == LABELED_RECORD["label"]
        assert builder.export_jsonl(annotator="丙")[0]["label"] == CONFLICTING_RECORD["label"]
    with pytest.raises(UserError, match="no annotator “丁”"):
        project_builder.export_jsonl(annotator="丁")


def test_local_correction_creates_no_conflict(project_builder):
    project_builder.import_file("a.jsonl", [CONFLICTING_RECORD], annotator="乙")
    annotations.accept_span(project_builder.project, 1, Span(6, 8, "PER"))
    # The original annotator's version is preserved.
    for annotator, spans in ((None, 4), ("乙", 3)):
        (record,) = project_builder.export_jsonl(annotator=annotator)
        assert (len(record["label"]), record["reviewed"]) == (spans, {"entities": [[0, 12]]})


def test_unreviewed_spans_do_not_merge_into_another_review(project_builder):
    project_builder.import_file("a.jsonl", [CONFLICTING_RECORD], annotator="乙")
    imported = project_builder.import_file(
        "b.jsonl", [LABELED_RECORD | {"reviewed": False}], annotator="丙"
    )
    assert project_builder.export_jsonl()[0]["label"] == CONFLICTING_RECORD["label"]
    assert len(imported.report.warnings) == 1


def test_annotation_made_during_import_is_preserved(project_builder):
    project_builder.import_file("a.txt", TEXT)

    def on_progress(task, done, total):
        if task == "Importing" and done == total:
            annotations.accept_span(project_builder.project, 1, Span(9, 11, "ORG"))

    project_builder.import_file("a.jsonl", [LABELED_RECORD], progress=on_progress)
    assert project_builder.export_jsonl()[0]["label"] == CONFLICTING_RECORD["label"]


def test_cancelled_import_is_rolled_back(project_builder):
    project_builder.import_file("a.txt", TEXT)
    before = project_builder.export_jsonl(), project_builder.project.labels()

    def cancel_import(task, done, total):
        if task == "Importing" and done >= 2000:
            raise KeyboardInterrupt

    records = [{"text": f"第{n}句。", "label": [[0, 1, "新"]]} for n in range(2500)]
    with pytest.raises(KeyboardInterrupt):
        project_builder.import_file("a.jsonl", [LABELED_RECORD, *records], progress=cancel_import)
    assert (project_builder.export_jsonl(), project_builder.project.labels()) == before
    with project_builder.project.database.begin_read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM documents").scalar() == 1


def test_large_corpus_is_read_twice_and_reports_warnings_once(project_builder, monkeypatch):
    monkeypatch.setattr(scan, "_MAX_CACHED_BYTES", 1000)
    long_record = {
        "text": "张三来了。" * 2500,
        "label": [[n, n + 2, "PER"] for n in range(0, 12500, 5)],
    }
    imported = project_builder.import_file(
        "a.jsonl", [LABELED_RECORD, long_record, {}, CONFLICTING_RECORD]
    )
    assert [r["label"] for r in project_builder.export_jsonl()] == [
        r["label"] for r in (LABELED_RECORD, long_record, CONFLICTING_RECORD)
    ]
    assert imported.report.unreadable_count == 1


def test_update_limit_raises_user_error(project_builder, monkeypatch):
    monkeypatch.setattr(merge, "MAX_UPDATED_SENTENCE_COUNT", 1)
    project_builder.import_file("a.jsonl", [{"text": TEXT}] * 2)
    with pytest.raises(UserError, match="limit"):
        project_builder.import_file("b.jsonl", [LABELED_RECORD] * 2)
    assert project_builder.get_mentions() == []


def test_preview_stores_nothing(project_builder):
    project_builder.import_file("a.txt", TEXT)
    preview = importing.preview_import(
        project_builder.project,
        [project_builder.write_file("a.jsonl", [LABELED_RECORD, CONFLICTING_RECORD, {}])],
    )
    assert preview.format_counts == {"jsonl": 1}
    assert preview.document_count == 2
    assert preview.duplicate_count == 1
    assert preview.label_counts == {"PER": 3, "LOC": 3, "ORG": 1}
    assert preview.report.unreadable_count == 1
    assert (project_builder.get_texts(), project_builder.get_mentions()) == ([TEXT], [])
