import pytest

from annotator.domain.documents import Note
from annotator.domain.spans import Span
from annotator.errors import UserError
from annotator.operations import annotations, history
from annotator.operations.notes import (
    get_flagged_sentence_ids,
    list_notes,
    set_flag,
    set_note,
)
from annotator.project import Project


def test_notes_are_per_annotator_and_anyone_can_clear_flag(project, add_documents):
    add_documents("张三来了。李四走了。")
    set_note(project, 1, 5, 7, " 人名？ ")
    set_flag(project, 1, 5, 7)
    assert get_flagged_sentence_ids(project) == {project.get_sentences(1)[1].id}
    with Project(project.path, annotator="乙") as colleague:
        set_note(colleague, 1, 5, 7, "是")
        set_flag(colleague, 1, 5, 7, flagged=False)
    assert list_notes(project) == [
        Note(1, 5, 7, "人名？", False, "甲"),
        Note(1, 5, 7, "是", False, "乙"),
    ]
    set_note(project, 1, 5, 7, "")
    assert [note.author for note in list_notes(project)] == ["乙"]


def test_note_survives_sentence_merge_and_can_be_undone(project, add_documents):
    add_documents("张三来了。李四走了。")
    change = set_flag(project, 1, 5, 10)
    assert change.notes_changed and not change.is_structural
    annotations.accept_span(project, 1, Span(3, 7, "PER"))
    assert get_flagged_sentence_ids(project) == {project.get_sentences(1)[0].id}
    project.undo()
    project.undo()
    assert list_notes(project) == []


def test_note_range_and_length_are_validated(project, add_documents):
    add_documents("张三")
    for arguments in ((1, 0, 3, "x"), (2, 0, 1, "x"), (1, 0, 2, "x" * 10_001)):
        with pytest.raises(UserError):
            set_note(project, *arguments)


def get_undone_flags(project):
    return [entry.is_undone for entry in history.list_entries(project, 9)]


def test_history_jumps_backward_and_forward_to_action(project, add_documents):
    add_documents("张三来了。李四走了。")
    annotations.accept_span(project, 1, Span(0, 2, "PER"))
    annotations.accept_span(project, 1, Span(5, 7, "PER"))
    set_flag(project, 1, 0, 2)
    last, middle, first = history.list_entries(project, 3)
    assert (last.name, last.author, middle.offset) == ("flag", "甲", 5)
    assert history.jump_to_entry(project, first).notes_changed
    assert get_undone_flags(project) == [True, True, False, False]
    assert len(history.jump_to_entry(project, middle).sentence_ids) == 1
    assert get_undone_flags(project) == [True, False, False, False]
    assert history.list_entries(project, 1, before_id=middle.id) == [first]
