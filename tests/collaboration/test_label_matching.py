"""Merged work lands on the current label, however labels changed since the split."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import annotator
from annotator.collaboration.assignments import split_project
from annotator.domain.spans import Span
from annotator.operations import annotations, labels


def get_label(project_copy, name):
    return next(label for label in project_copy.project.labels() if label.name == name)


def rename_label(project_copy, old_name, new_name):
    label = replace(get_label(project_copy, old_name), name=new_name)
    labels.update_label(project_copy.project, label)


def merge_label(project_copy, source_name, target_name):
    source, target = get_label(project_copy, source_name), get_label(project_copy, target_name)
    labels.merge_labels(project_copy.project, source, target)


def get_span_labels(project_copy):
    return [span.label for span in project_copy.get_spans()]


@pytest.fixture(params=["packet", "copy"])
def colleague(request, main_project, create_project, tmp_path):
    """A packet or a copy of `main_project` with a PER span and an ORG span."""
    if request.param == "packet":
        (packet,) = split_project(main_project.project, tmp_path / "packets", ["甲"])
        project_copy = create_project.open(packet.path)
    else:
        project_copy = main_project.copy_for("甲")
    return project_copy.review_sentence(0, (0, 2, "PER"), (3, 7, "ORG"))


def test_work_follows_repeated_renames(main_project, colleague):
    rename_label(main_project, "PER", "人")
    rename_label(main_project, "人", "人名")
    assert main_project.merge_copies(colleague).new_labels == ()
    assert get_span_labels(main_project) == ["人名", "ORG"]
    assert main_project.get_annotator_spans("甲")[0] == (0, 2, "人名")
    assert main_project.merge_copies(colleague).is_empty()


def test_work_follows_labels_that_swapped_names(main_project, colleague):
    for old_name, new_name in ("PER", "临时"), ("ORG", "PER"), ("临时", "ORG"):
        rename_label(main_project, old_name, new_name)
    main_project.merge_copies(colleague)
    assert get_span_labels(main_project) == ["ORG", "PER"]


def test_work_follows_a_chain_of_merges_of_unused_labels(main_project, colleague):
    merge_label(main_project, "ORG", "LOC")
    labels.add_label(main_project.project, "地点")
    merge_label(main_project, "LOC", "地点")
    rename_label(main_project, "地点", "场所")
    assert main_project.merge_copies(colleague).new_labels == ()
    assert get_span_labels(main_project) == ["PER", "场所"]
    while main_project.project.undo():
        assert annotator.check(main_project.path) == []


def test_merge_target_is_inferred_from_moved_spans_in_an_older_log(main_project, colleague):
    merge_label(main_project.add_spans((12, 14, "ORG")), "ORG", "LOC")
    target_row = ["labels", get_label(main_project, "LOC").id]
    with closing(sqlite3.connect(main_project.path)) as connection, connection:
        (content,) = connection.execute("SELECT edits FROM actions ORDER BY id DESC").fetchone()
        edits = json.dumps([edit for edit in json.loads(content) if edit[:2] != target_row])
        connection.execute("UPDATE actions SET edits = ? WHERE name = 'merge labels'", [edits])
    main_project.merge_copies(colleague)
    assert get_span_labels(main_project) == ["PER", "LOC", "LOC"]


def test_confirmed_span_outranks_a_rejection_under_the_merged_label(main_project, colleague):
    annotations.reject_span(colleague.project, 1, Span(3, 7, "LOC"))
    merge_label(main_project, "ORG", "LOC")
    main_project.merge_copies(colleague)
    spans = main_project.project.get_spans([1])[1]
    assert spans == [Span(0, 2, "PER"), Span(3, 7, "LOC")]


def test_undone_merge_of_labels_is_ignored(main_project, colleague):
    merge_label(main_project, "ORG", "LOC")
    main_project.project.undo()
    main_project.merge_copies(colleague)
    assert get_span_labels(main_project) == ["PER", "ORG"]


def test_rename_in_the_source_keeps_the_local_name(main_project, colleague):
    rename_label(colleague, "PER", "人物")
    assert main_project.merge_copies(colleague).new_labels == ()
    assert get_span_labels(main_project) == ["PER", "ORG"]


def test_deleted_label_returns_with_new_work(main_project, colleague):
    labels.delete_label(main_project.project, get_label(main_project, "ORG"))
    assert main_project.merge_copies(colleague).new_labels == ("ORG",)
    assert get_span_labels(main_project) == ["PER", "ORG"]


def test_label_added_by_a_colleague_is_distinct_and_follows_a_later_rename(main_project, colleague):
    labels.add_label(main_project.project, "产品")
    labels.add_label(colleague.project, "姓氏")
    assert get_label(main_project, "产品").id == get_label(colleague, "姓氏").id
    assert main_project.merge_copies(colleague.add_spans((0, 1, "姓氏"))).new_labels == ("姓氏",)
    rename_label(main_project, "姓氏", "姓")
    assert main_project.merge_copies(colleague.add_spans((8, 9, "姓氏"))).new_labels == ()
    assert get_span_labels(main_project) == ["PER", "姓", "ORG", "姓"]


def test_new_label_with_a_name_that_was_freed_before_the_split_is_distinct(main_project):
    rename_label(main_project, "PER", "人名")
    colleague = main_project.copy_for("甲")
    labels.add_label(colleague.project, "PER")
    main_project.merge_copies(colleague.add_spans((0, 2, "人名"), (8, 10, "PER")))
    assert get_span_labels(main_project) == ["人名", "PER"]


def test_unrelated_project_matches_by_name(main_project, create_project):
    unrelated = create_project(main_project.project.get_document(1).text, name="乙", stem="other")
    rename_label(main_project, "PER", "人名")
    assert main_project.merge_copies(unrelated.add_spans((0, 2, "PER"))).new_labels == ("PER",)
    assert get_span_labels(main_project) == ["PER"]
