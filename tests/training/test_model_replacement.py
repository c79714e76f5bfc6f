"""Retraining never replaces a better model, and always forgets retracted annotations."""

from dataclasses import replace

import pytest

import annotator
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.importing import import_records
from annotator.operations import annotations, labels
from annotator.storage.model_store import (
    RETAINED_CHECKPOINT_COUNT,
    ModelCheckpoint,
    save_checkpoint,
)
from annotator.training import datasets, model_versions, self_training
from annotator.training.embedding_provider import create_embedding_provider
from annotator.training.predictor import Predictor

ENTITIES = Layer.ENTITIES


def get_active_version(project):
    return next(version for version in model_versions.list_model_versions(project) if version.live)


@pytest.fixture
def self_trained_version(project):
    self_training.run_self_training(project)
    version = get_active_version(project)
    assert version.is_self_trained
    return version


def test_train_retains_a_current_self_trained_model(project, self_trained_version):
    for _ in range(RETAINED_CHECKPOINT_COUNT + 1):
        assert annotator.train(project) == [ENTITIES]
    assert get_active_version(project) == self_trained_version


def test_tag_renews_a_self_trained_model_by_self_training(
    project, self_trained_version, review_sentences
):
    review_sentences(30)
    list(annotator.tag(["下次还想吃水煮鱼。"], project))
    version = get_active_version(project)
    assert (version.is_self_trained, version.reviewed) == (True, 140)


def test_rejected_self_training_replaces_only_a_stale_model(
    project, self_trained_version, review_sentences, monkeypatch
):
    monkeypatch.setattr(self_training, "cross_validate", lambda *_: [(1.0, 0, 0.9), (0.9, 50, 0.5)])
    review_sentences(1)
    annotator.train(project)
    self_training.run_self_training(project)
    assert get_active_version(project).id == self_trained_version.id
    annotations.reopen_sentence(project, project.get_sentences(project.list_document_ids()[0])[0])
    list(annotator.tag(["下次还想吃水煮鱼。"], project))
    assert get_active_version(project).id > self_trained_version.id
    assert Predictor(project).get_layers_to_retrain() == []


def test_train_retains_a_roll_back_until_the_training_data_changes(
    project, review_sentences, tmp_path
):
    review_sentences(5)
    annotator.train(project)
    model_versions.roll_back_model(project, 1)
    annotator.train(project)
    assert get_active_version(project).id == 1
    (dictionary_path := tmp_path / "菜名.txt").write_text("水煮鱼", encoding="utf-8")
    labels.add_dictionary(project, project.labels()[-1], dictionary_path)
    annotator.train(project)
    assert get_active_version(project).id == 3


def test_pruning_retains_the_version_that_was_rolled_back_to(project):
    version = ModelCheckpoint(ENTITIES, [], b"weights", 110)
    for _ in range(RETAINED_CHECKPOINT_COUNT - 1):
        save_checkpoint(project.database, version)
    model_versions.roll_back_model(project, 1)
    save_checkpoint(project.database, replace(version, sentence_count=150))
    assert [v.id for v in model_versions.list_model_versions(project) if v.restorable] == [1, 3, 4]


def test_completing_a_trained_sentence_retracts_nothing_but_removing_its_span_does(project):
    document_id = project.list_document_ids(finished=False)[0]
    first_span, second_span = Span(0, 2, "菜名"), Span(3, 5, "菜名")
    annotations.accept_span(project, document_id, first_span)
    annotator.train(project)
    predictor = Predictor(project)
    annotations.accept_span(project, document_id, second_span)
    annotations.confirm_sentence(project, project.get_sentences(document_id)[0], [])
    predictor.sync_with_project(project)
    assert predictor.get_layers_to_retrain() == Predictor(project).get_layers_to_retrain() == []
    annotations.reject_span(project, document_id, first_span)
    predictor.sync_with_project(project)
    assert (
        predictor.get_layers_to_retrain()
        == Predictor(project).get_layers_to_retrain()
        == [ENTITIES]
    )


def test_undoing_all_annotations_resets_the_model(project):
    def count_spans():
        return sum(len(record.spans) for record in annotator.tag(["下次还想吃红烧排骨。"], project))

    assert count_spans() == 1
    project.undo()
    project.undo()
    assert count_spans() == 0
    assert Predictor(project).get_layers_to_retrain() == []


def test_retraining_is_deferred_only_while_online_training_keeps_up(
    project, self_trained_version, review_sentences
):
    review_sentences(30)
    assert Predictor(project).get_deferrable_layers() == [ENTITIES]
    records = [Record(f"第{n}道是水煮鱼。", (Span(6, 9, "菜名"),), True) for n in range(100, 400)]
    import_records(project, records)
    predictor = Predictor(project)
    assert (predictor.get_layers_to_retrain(), predictor.get_deferrable_layers()) == (
        [ENTITIES],
        [],
    )


@pytest.mark.parametrize("is_self_trained", [True, False])
def test_retraining_waits_for_a_cold_vector_cache_unless_a_label_is_retracted(
    project, review_sentences, reset_user_directories, tiny_model, is_self_trained
):
    if is_self_trained:
        self_training.run_self_training(project)
        annotator.use_encoder(project, tiny_model)
    else:
        annotator.use_encoder(project, tiny_model)
        annotator.train(project)
        annotator.clear_vector_cache(project)
    review_sentences(30)
    predictor = Predictor(project)
    assert predictor.get_layers_to_retrain() == []

    examples = datasets.read_training_examples(project, ENTITIES).values()
    create_embedding_provider(project).encode_texts(example.text for example in examples)
    assert predictor.get_layers_to_retrain() == [ENTITIES]

    annotator.clear_vector_cache(project)
    annotations.reopen_sentence(project, project.get_sentences(1)[0])
    predictor.sync_with_project(project)
    assert (predictor.get_layers_to_retrain(), predictor.get_deferrable_layers()) == (
        [ENTITIES],
        [],
    )
