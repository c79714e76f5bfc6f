"""A span keeps its ID within its project, and the ID has no effect outside the project."""

import random
from dataclasses import replace

import pytest

import annotator
from annotator import Project, Record, Span, State
from annotator.collaboration.merge import merge_projects
from annotator.domain.span_matching import match_spans
from annotator.finding import occurrences
from annotator.finding.search import search
from annotator.hits import Query
from annotator.importing import import_records
from annotator.operations import annotations

TEXT = "张三去了北京。李四笑了！王五在上海工作。" * 3
LABEL_NAMES = ["PER", "LOC", "ORG"]


def get_spans_by_id(project):
    spans_by_sentence = project.get_spans(sentence.id for sentence in project.get_sentences(1))
    return {span.id: span for spans in spans_by_sentence.values() for span in spans}


def apply_random_edit(project_builder, rng, spans_by_id):
    """Edit one span, and return its ID, or None for a new span, and the expected result."""
    project, label = project_builder.project, rng.choice(LABEL_NAMES)
    used_ranges = {span.key[:2] for span in spans_by_id.values()}
    ranges = [(start, start + length) for start in range(len(TEXT) - 4) for length in (1, 2, 4)]
    start, end = rng.choice([pair for pair in ranges if pair not in used_ranges])
    if len(spans_by_id) < 3 or rng.random() < 0.2:
        annotations.accept_span(project, 1, Span(start, end, label))
        return None, Span(start, end, label)
    old = rng.choice(list(spans_by_id.values()))
    new = replace(old, id=rng.choice([None, *spans_by_id]))  # an argument's ID must be ignored
    match rng.randrange(6) if old.state is State.CONFIRMED else None:
        case 0:
            new = replace(new, start=start, end=end)
            annotations.replace_span(project, 1, old, new)
        case 1:
            new = replace(new, link=f"Q{rng.random()}")
            annotations.replace_span(project, 1, old, new)
        case 2:
            new = replace(new, label=label)
            annotations.accept_span(project, 1, replace(new, link=None))
        case 3:
            new = replace(new, label=rng.choice([n for n in LABEL_NAMES if n != old.label]))
            hits = [hit for hit in search(project, Query(label=old.label)) if hit.span == old]
            occurrences.label(project, hits, project_builder.get_label(new.label))
        case 4 | 5:
            annotations.reject_span(project, 1, new)
            new = Span(*old.key, state=State.REJECTED)
        case _:
            new = replace(new, state=State.CONFIRMED)
            annotations.accept_span(project, 1, new)
    return old.id, new


@pytest.mark.parametrize("seed", range(4))
def test_ids_survive_random_edits_undo_redo_and_reopening(project_builder, seed):
    rng, undo_stack, redo_stack, used_ids = random.Random(seed), [{}], [], set()
    project_builder.add_document(TEXT)
    for step in rng.choices(["edit", "undo", "redo", "reopen"], [8, 3, 2, 1], k=150):
        if step == "edit":
            span_id, span = apply_random_edit(project_builder, rng, undo_stack[-1])
            if span_id is None:
                (span_id,) = get_spans_by_id(project_builder.project).keys() - used_ids
                used_ids.add(span_id)
            undo_stack.append(undo_stack[-1] | {span_id: replace(span, id=span_id)})
            redo_stack.clear()
        elif step == "undo" and len(undo_stack) > 1:
            project_builder.project.undo()
            redo_stack.append(undo_stack.pop())
        elif step == "redo" and redo_stack:
            project_builder.project.redo()
            undo_stack.append(redo_stack.pop())
        elif step == "reopen":
            project_builder.reopen_project()
        assert get_spans_by_id(project_builder.project) == undo_stack[-1]
    assert annotator.check(project_builder.path) == []


def test_relabelling_to_rejected_label_keeps_id_of_confirmed_span(project_builder):
    project_builder.add_document(TEXT)
    annotations.reject_span(project_builder.project, 1, Span(4, 6, "LOC"))
    project_builder.accept_span("北京", "ORG")
    (confirmed,) = (s for s in project_builder.get_stored_spans() if s.state is State.CONFIRMED)
    project_builder.accept_span("北京", "LOC")
    assert get_spans_by_id(project_builder.project) == {confirmed.id: Span(4, 6, "LOC")}


def test_confirming_keeps_ids_of_overlapping_machine_labels(project_builder):
    project = project_builder.project
    spans = Span(0, 2, "PER", state=State.MACHINE), Span(0, 6, "ORG", state=State.MACHINE)
    import_records(project, [Record(TEXT, spans)])
    before = get_spans_by_id(project)
    annotations.confirm_sentence(project, project.get_sentences(1)[0], before.values())
    expected = {span.id: replace(span, state=State.CONFIRMED) for span in before.values()}
    assert len(expected) == 2 and get_spans_by_id(project) == expected


def test_matching_ignores_ids():
    person, city = Span(0, 2, "PER", id=1), Span(4, 6, "LOC", id=2)
    incoming = [Span(4, 7, "LOC", id=1), Span(8, 9, "PER", id=2)]
    assert match_spans(incoming, [person, city]) == [city, None]


@pytest.fixture
def twin_projects(tmp_path):
    """Two projects with the same two spans, whose IDs are swapped."""
    spans = [Span(0, 2, "PER"), Span(4, 6, "LOC")]
    with (
        Project(tmp_path / "first", create=True, annotator="甲") as first,
        Project(tmp_path / "second", create=True, annotator="甲") as second,
    ):
        for project, ordered_spans in ((first, spans), (second, spans[::-1])):
            import_records(project, [Record(TEXT, name="文本")])
            for span in ordered_spans:
                annotations.accept_span(project, 1, span)
            for sentence in project.get_sentences(1):
                annotations.confirm_sentence(project, sentence, [])
        assert get_spans_by_id(first)[1] == get_spans_by_id(second)[2]
        yield first, second


@pytest.mark.parametrize("format", ["jsonl", "doccano", "label-studio", "prodigy", "csv", "brat"])
def test_export_does_not_depend_on_ids(twin_projects, tmp_path, format):
    contents = []
    for project in twin_projects:
        (directory := tmp_path / f"{project.path.name}-export").mkdir()
        annotator.export(project, directory / "corpus", format=format)
        files = sorted(path for path in directory.rglob("[!.]*") if path.is_file())
        contents.append([path.read_bytes() for path in files])
    assert contents[0] and contents[0] == contents[1]


@pytest.mark.parametrize("is_merge", [True, False], ids=["merge", "import"])
def test_spans_of_another_project_do_not_take_local_ids(twin_projects, is_merge):
    first, second = twin_projects
    annotations.replace_span(second, 1, Span(4, 6, "LOC"), Span(4, 6, "LOC", link="Q956"))
    if is_merge:
        merge_projects(first, [second.path])
    else:
        export_path = second.path.with_suffix(".jsonl")
        annotator.export(second, export_path)
        annotator.import_files(first, [export_path])
    assert get_spans_by_id(first) == {1: Span(0, 2, "PER"), 2: Span(4, 6, "LOC", link="Q956")}
