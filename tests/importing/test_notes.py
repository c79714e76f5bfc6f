"""Notes, flags and guidelines in JSONL."""

from dataclasses import replace

import pytest

from annotator import Layer, Project, Record, Span, export, import_files
from annotator.importing import import_records
from annotator.importing.notes import CONFLICTING_GUIDELINES, CONFLICTING_NOTES
from annotator.operations import labels, notes

TEXT = "张三来了。李四走了。"


def get_notes(project):
    return [
        (n.document_id, n.start, n.text, n.flagged, n.author) for n in notes.list_notes(project)
    ]


def get_guidelines(project):
    return {label.name: label.guideline for label in project.labels() if label.guideline}


def set_guideline(project, name, guideline):
    label = next(label for label in project.labels() if label.name == name)
    labels.update_label(project, replace(label, guideline=guideline))


@pytest.fixture
def exported_projects(tmp_path):
    """A project with notes and guidelines, the path of its export, and an empty project."""
    path, export_path = tmp_path / "a.annotator", tmp_path / "out.jsonl"
    with Project(path, create=True, annotator="甲") as source:
        edit = Span(0, 0, "“", Layer.PUNCTUATION)
        import_records(source, [Record("好。"), Record(TEXT, (Span(0, 2, "PER"), edit))])
        labels.add_label(source, "产品")
        set_guideline(source, "PER", "人名\n不含头衔")
        set_guideline(source, "产品", "型号")
        notes.set_note(source, 2, 0, 2, "<b>是谁</b>")
        with Project(path, annotator="乙") as colleague:
            notes.set_flag(colleague, 2, 5, 10)
        export(source, export_path)
        with Project(tmp_path / "b.annotator", create=True, annotator="丙") as target:
            yield source, export_path, target


@pytest.mark.parametrize("has_documents", [False, True])
def test_notes_and_guidelines_import_once_and_undo_with_import(exported_projects, has_documents):
    source, export_path, target = exported_projects
    if has_documents:
        import_records(target, [Record("好。"), Record(TEXT)])
    for _ in range(2):
        assert not import_files(target, export_path).report.counts
        assert get_notes(target) == get_notes(source)
        assert get_guidelines(target) == get_guidelines(source)
    assert len(get_notes(target)) == len(get_guidelines(target)) == 2
    target.undo()
    assert (get_notes(target), get_guidelines(target)) == ([], {})


def test_conflicting_notes_and_guidelines_are_kept_unless_replaced(exported_projects):
    source, export_path, _ = exported_projects
    before = get_notes(source), get_guidelines(source)
    notes.set_note(source, 2, 0, 2, "改了")
    set_guideline(source, "PER", "改了")
    assert import_files(source, export_path).report.counts == {
        CONFLICTING_NOTES: 1,
        CONFLICTING_GUIDELINES: 1,
    }
    assert get_notes(source)[0][2] == get_guidelines(source)["PER"] == "改了"
    import_files(source, export_path, duplicates="replace")
    assert (get_notes(source), get_guidelines(source)) == before


def test_notes_and_guidelines_follow_edits_and_renames_or_count_as_omitted(exported_projects):
    source, export_path, target = exported_projects
    export(source, export_path, corrected=True)
    import_files(target, export_path, renames={"PER": "人"})
    assert [note.start for note in notes.list_notes(target)] == [1, 6]
    assert get_guidelines(target) == {"人": "人名\n不含头衔", "产品": "型号"}
    assert export(source, None, format="csv").omitted["notes and flags"] == 2
