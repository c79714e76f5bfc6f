"""Indexes and cached counts for large projects must match a full scan."""

import random
import sqlite3
from contextlib import closing

import pytest

from annotator import Layer, Project, Record, Span, State, UserError
from annotator.collaboration import assignments, merge
from annotator.exporting import iter_records
from annotator.importing import import_records
from annotator.operations import annotations, history, labels
from annotator.storage import document_index, model_store, review_counts
from annotator.storage.queries import documents
from annotator.storage.sentence_index import SentenceIndex
from annotator.storage.undo_log import LARGE_ACTION_ROW_COUNT

TEXT = "张三来了。李四走了。"


def assert_matches_full_scan(project):
    ids, layers = project.list_document_ids(), project.get_enabled_layers()
    sentences = [sentence for document_id in ids for sentence in project.get_sentences(document_id)]
    assert project.get_review_progress() == (
        sum(layers <= s.reviewed for s in sentences),
        len(sentences),
    )
    unfinished_ids = sorted({s.document_id for s in sentences if not layers <= s.reviewed})
    with project.database.begin_read() as connection:
        assert review_counts.are_counts_correct(connection)
        id_index = document_index.read_document_index(connection)
        indexed = [s for document_id in ids for s in SentenceIndex(connection, document_id)]
    assert indexed == sentences
    assert list(id_index) == id_index[:] == ids
    for document_id in range(max(ids, default=0) + 2):
        assert (document_id in id_index) == (document_id in ids)
        later_ids = [other_id for other_id in unfinished_ids if other_id > document_id]
        expected = later_ids or unfinished_ids or [None]
        assert project.find_unfinished_document(document_id) == expected[0]


def test_review_counts_track_imports_reviews_merges_undo_and_packets(project_builder):
    project, rng = project_builder.project, random.Random(3)
    import_records(project, [Record(TEXT, (Span(0, 2, "PER"),), {Layer.ENTITIES: ((0, 5),)})] * 3)

    def choose_sentence():
        return rng.choice(project.get_sentences(rng.choice(project.list_document_ids())))

    steps = [
        lambda: import_records(project, [Record(TEXT), Record("好。")]),
        lambda: (import_records(project, [Record(TEXT)]), project.undo()),
        *[lambda: annotations.confirm_sentence(project, choose_sentence(), [])] * 4,
        lambda: annotations.reopen_sentence(project, choose_sentence()),
        lambda: annotations.accept_span(project, rng.randint(1, 3), Span(3, 7, "PER")),
        lambda: labels.set_enabled_layers(
            project, [Layer.ENTITIES, *[Layer.TIME] * rng.randint(0, 1)]
        ),
        lambda: project.get_next_action_name() != "import" and project.undo(),
    ]
    for _ in range(40):
        rng.choice(steps)()
        assert_matches_full_scan(project)
    for packet in assignments.split_project(
        project, project_builder.directory / "packets", ["甲", "乙"], blind=True
    ):
        with Project(packet.path) as packet_project:
            assert_matches_full_scan(packet_project)


def test_interleaved_imports_are_listed_in_id_order(project_builder):
    project = project_builder.project
    import_records(project, [Record("一。"), Record("二。")])
    import_records(project, [Record("三。"), Record("四。")])
    with closing(sqlite3.connect(project_builder.path)) as raw_connection, raw_connection:
        raw_connection.execute("UPDATE documents SET import_id = 2 - id % 2")
    project.undo()
    assert project.list_document_ids() == [1, 3]
    assert_matches_full_scan(project)


def test_large_action_is_packed_and_undoable_after_restart(project_builder):
    spans = tuple(
        Span(offset, offset + 2, "PER") for offset in range(0, 5 * LARGE_ACTION_ROW_COUNT, 5)
    )
    import_records(project_builder.project, [Record("张三来了。" * LARGE_ACTION_ROW_COUNT, spans)])
    assert not history.is_large_step(project_builder.project, redo=False)
    assert labels.is_large_label(project_builder.project, project_builder.get_label("PER"))
    labels.delete_label(project_builder.project, project_builder.get_label("PER"))
    project_builder.reopen_project()
    assert history.is_large_step(project_builder.project, redo=False)
    entries = history.list_entries(project_builder.project, 2)
    are_large = [history.is_large_jump(project_builder.project, entry) for entry in entries]
    assert are_large == [False, True]
    project_builder.project.undo()
    assert next(iter_records(project_builder.project)).spans == spans


def test_long_documents_are_read_in_smaller_batches(project_builder, monkeypatch):
    project = project_builder.project
    monkeypatch.setattr(documents, "_MAX_BATCH_SENTENCE_COUNT", 3)
    import_records(project, [Record("好。" * count) for count in (1, 1, 5, 2, 2, 1)])
    batches = documents.iter_document_batches(project.database, project.list_document_ids())
    assert list(batches) == [[1, 2, 3], [4, 5], [6]]


def test_merge_allows_concurrent_annotation_and_rolls_back_on_failure(project_builder):
    project = project_builder.project
    import_records(project, [Record(TEXT, (Span(0, 2, "PER"),))])
    other_path = project_builder.directory / "other.annotator"
    project.database.copy_to(other_path)
    with Project(other_path, annotator="乙") as other_project:
        annotations.accept_span(other_project, 1, Span(5, 7, "PER"))
        import_records(other_project, [Record("王五到了。", (Span(0, 2, "PER"),))])
    visible_ids = []

    def interrupt_merge(task, done, total):
        if total == 3:  # `total` counts the annotated sentences, after the new document is written.
            raise InterruptedError

    def annotate_concurrently(task, done, total):
        if total == 3 and not visible_ids:
            with Project(project_builder.path, annotator=project.annotator) as window_project:
                visible_ids.append(window_project.list_document_ids())
                annotations.accept_span(window_project, 1, Span(2, 4, "PER"))

    with pytest.raises(InterruptedError):
        merge.merge_projects(project, [other_path], progress=interrupt_merge)
    assert project.get_sentences(2) == []
    merged = merge.merge_projects(project, [other_path], progress=annotate_concurrently)
    assert (visible_ids, merged.document_count, merged.sentence_count) == ([[1]], 1, 2)
    assert [[s.start for s in record.spans] for record in iter_records(project)] == [[0, 2, 5], [0]]


def test_confirm_ignores_unseen_spans_and_rejects_stale_sentences(project_builder):
    project = project_builder.project
    machine_span = Span(0, 2, "PER", state=State.MACHINE)
    import_records(project, [Record(TEXT, (machine_span,))])
    first, second = project.get_sentences(1)
    annotations.confirm_sentence(project, first, [])
    assert project.get_spans([first.id]) == {first.id: []}
    annotations.accept_span(project, 1, Span(3, 7, "PER"))
    for stale in (first, second):
        with pytest.raises(UserError, match="changed meanwhile"):
            annotations.confirm_sentence(project, stale, [])


def test_import_fails_if_label_is_deleted_concurrently(project_builder):
    project = project_builder.project
    import_records(project, [Record(TEXT, (Span(0, 2, "PER"),))])

    def delete_label(task, done, total):
        if done == 0:
            labels.delete_label(project, project_builder.get_label("PER"))

    with pytest.raises(UserError, match="labels changed"):
        import_records(project, [Record("王五。", (Span(0, 2, "PER"),))], delete_label)
    assert project.list_document_ids() == [1]


def test_file_size_is_bounded_across_retraining(project_builder):
    sizes = []
    for seed in range(model_store.RETAINED_CHECKPOINT_COUNT + 6):
        checkpoint = model_store.ModelCheckpoint(
            Layer.ENTITIES, [], random.Random(seed).randbytes(600_000)
        )
        model_store.save_checkpoint(project_builder.project.database, checkpoint)
        project_builder.reopen_project()
        sizes.append(project_builder.path.stat().st_size)
    assert sizes[-1] - sizes[model_store.RETAINED_CHECKPOINT_COUNT] < 20_000
