from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select

from annotator import importing
from annotator.domain.layers import Layer
from annotator.domain.records import Record, SentenceExample
from annotator.domain.spans import Span, State
from annotator.errors import UserError
from annotator.models import registry
from annotator.models import self_training as method
from annotator.models.augmentation import NameAugmenter
from annotator.models.crf.forward_backward import ANY_TAG
from annotator.models.crf.online_training import train_with_digests
from annotator.operations import labels
from annotator.project import Project
from annotator.storage import model_store
from annotator.storage.schema import actions, reviews, spans
from annotator.training import (
    datasets,
    inference,
    model_updates,
    model_versions,
    self_training,
)
from annotator.training.predictor import Predictor

ENTITIES = Layer.ENTITIES


def snapshot_annotations(project):
    with project.database.begin_read() as connection:
        return [connection.execute(select(table)).all() for table in (spans, reviews, actions)]


def test_self_trained_model_is_activated_without_changing_annotations(project):
    before = snapshot_annotations(project)
    (run,) = self_training.run_self_training(project)
    plain, trained = model_versions.list_model_versions(project)
    assert trained.live
    assert trained.is_self_trained
    assert not plain.live
    assert (plain.score, trained.score) == (run.rounds[0].score, run.rounds[-1].score)
    assert all(
        training_round.taken > 0 and 0.5 <= training_round.threshold < 1
        for training_round in trained.rounds[1:]
    )
    assert snapshot_annotations(project) == before
    (tagged,) = inference.tag(["这家的孜然莲藕太咸了。"], project)
    assert [(s.start, s.end, s.state) for s in tagged.spans] == [(3, 7, State.SUGGESTED)]
    assert model_versions.get_layers_to_self_train(project) == []


def test_pseudo_labels_update_weights_but_not_gazetteer(project):
    annotated = datasets.read_annotated_examples(project, ENTITIES)
    model = registry.create_model(ENTITIES, ["菜名"])
    plain = train_with_digests(model, annotated)["0.dense"].copy()
    entries = model._extractor.gazetteer.index.size
    method.self_train_model(
        model, list(annotated.values()), datasets.sample_pool(project, ENTITIES)
    )
    assert not np.array_equal(model.export_weights()["0.dense"], plain)
    assert model._extractor.gazetteer.index.size == entries


def test_batched_round_trains_on_same_examples(project, monkeypatch):
    annotated, trained_on = datasets.read_annotated_examples(project, ENTITIES), []
    monkeypatch.setattr(method, "ROUND_COUNT", 1)
    monkeypatch.setattr(method, "_train_chunk", lambda _, *lists: trained_on.append(lists[:3]))
    model = registry.create_model(ENTITIES, ["菜名"])
    train_with_digests(model, annotated)
    for batch_size in (method._CHUNK_CHARACTERS, 500):
        monkeypatch.setattr(method, "_CHUNK_CHARACTERS", batch_size)
        method.self_train_model(
            model, list(annotated.values()), datasets.sample_pool(project, ENTITIES)
        )
    unbatched, *slices = trained_on
    assert len(slices) > 2
    for expected, parts in zip(unbatched, zip(*slices, strict=True), strict=True):
        assert sorted(map(repr, expected)) == sorted(repr(x) for part in parts for x in part)


def test_model_with_lower_score_is_rejected(project, monkeypatch):
    def corrupt_transitions(model, *_):
        model.crfs[0].transitions[:, 0] += 50

    monkeypatch.setattr(method, "_train_chunk", corrupt_transitions)
    (record,) = self_training.self_train_layer(project, ENTITIES)
    model_store.save_checkpoint(project.database, record)
    plain, rejected = model_versions.list_model_versions(project)
    assert plain.live
    assert rejected.is_rejected
    assert rejected.score < plain.score
    assert model_versions.get_layers_to_self_train(project) == []


def test_validation_sentences_are_excluded_from_training(project):
    text_sets = []

    def build_spied_model():
        model, trained_on, scored = registry.create_model(ENTITIES, ["菜名"]), set(), set()
        for name, texts in (("update_gazetteer", trained_on), ("predict_spans", scored)):
            setattr(model, name, wrap_with_spy(getattr(model, name), texts))
        text_sets.append((trained_on, scored))
        return model

    def wrap_with_spy(original, texts):
        return lambda examples, *arguments: (
            texts.update(example.text for example in examples) or original(examples, *arguments)
        )

    annotated = list(datasets.read_annotated_examples(project, ENTITIES).values())
    pool = datasets.sample_pool(project, ENTITIES)
    assert len(method.cross_validate(build_spied_model, annotated * 2, pool)) > 1
    assert [len(trained_on & scored) for trained_on, scored in text_sets] == [0, 0]
    assert sum(len(scored) for _, scored in text_sets) == 110


def test_reviews_made_during_self_training_are_applied(project, review_sentences):
    checkpoints = self_training.self_train_layer(project, ENTITIES)
    review_sentences(1)
    model_store.save_checkpoint(project.database, checkpoints[0])
    predictor = Predictor(project)
    assert (predictor.get_example_count(), predictor.get_layers_to_retrain()) == (111, [])
    assert predictor.get_deferrable_layers() == [ENTITIES]


def test_result_is_discarded_if_active_model_changed(project):
    def train_concurrently(task, done, total):
        is_first_version = len(model_versions.list_model_versions(project)) == 1
        if (task, done) == ("Self-training", 0) and is_first_version:
            model_updates.train(project, ENTITIES)

    assert self_training.self_train_layer(project, ENTITIES, train_concurrently) == []


def test_uncertain_ranges_are_unconstrained():
    confident, uncertain = Span(0, 2, "PER"), Span(4, 6, "PER")
    example = SentenceExample("张三见了李四。", (confident,))
    (sequences,) = registry.create_model(ENTITIES, ["PER"]).build_pseudo_label_sequences(
        [example], [[confident, uncertain]]
    )
    tags = sequences.constraints[sequences.flatten_positions()[0]]
    assert tags.tolist() == [1, 3, 0, 0, ANY_TAG, ANY_TAG, 0]


def test_augmentation_replaces_only_rare_non_overlapping_names():
    gold_spans = Span(0, 2, "PER"), Span(4, 6, "PER"), Span(7, 11, "ORG"), Span(7, 9, "PER")
    annotated = [
        SentenceExample("张三见了李四和王五公司", gold_spans, True),
        SentenceExample("李四", gold_spans[:1], True),
    ]
    names = NameAugmenter(annotated)
    guesses = [Span(0, 3, "PER", confidence=0.6), Span(3, 5, "PER", confidence=0.1)]
    names.collect_names([SentenceExample("欧阳修来了")], [guesses])
    copies = {c.text: c for c in names.augment_examples(annotated * 20, np.random.default_rng(0))}
    assert copies.keys() == {annotated[0].text, "欧阳修见了李四和王五公司"}
    copy = copies["欧阳修见了李四和王五公司"]
    labelled = {copy.text[span.start : span.end] for span in copy.spans}
    assert labelled == {"欧阳修", "李四", "王五公司", "王五"}


def build_time_record(index):
    day = f"{index % 12 + 1}月{index // 12 + 1}日"
    return Record(f"{day}，他到了北京。", (Span(0, len(day), "日期", Layer.TIME),), True)


def build_punctuation_record(index):
    first = f"虽然第{index}天下雨了"
    comma = Span(len(first), len(first), "，", Layer.PUNCTUATION)
    return Record(f"{first}但是我们还是去了学校。", (comma,), True)


@pytest.mark.parametrize(
    ("layer", "build_record"),
    [(Layer.TIME, build_time_record), (Layer.PUNCTUATION, build_punctuation_record)],
)
def test_time_and_punctuation_layers_self_train(tmp_path, layer, build_record):
    with Project(tmp_path / "p.annotator", create=True) as project:
        labels.set_enabled_layers(project, [layer])
        records = [build_record(index) for index in range(170)]
        records[110:] = [
            replace(unlabeled, spans=(), reviewed=False) for unlabeled in records[110:]
        ]
        importing.import_records(project, records)
        (run,) = self_training.run_self_training(project, layer)
        assert run.data
        assert run.rounds[-1].taken > 0
        assert run.rounds[-1].score > 0.9
        (predicted,) = model_updates.load_model(project, layer).predict_spans(
            [SentenceExample(build_record(200).text)]
        )
    assert [span.key for span in predicted] == [span.key for span in build_record(200).spans]


def test_too_few_reviewed_sentences_raise_user_error(tmp_path):
    with (
        Project(tmp_path / "p.annotator", create=True) as project,
        pytest.raises(UserError, match="needs 100 reviewed sentences"),
    ):
        self_training.run_self_training(project)


def test_pool_is_bounded_sample_of_unannotated_sentences(project, review_sentences, monkeypatch):
    review_sentences(2)
    importing.import_records(project, [Record("撤销了的句子。")])
    project.undo()
    pool_texts = {example.text for example in datasets.sample_pool(project, ENTITIES)}
    assert len(pool_texts) == datasets.count_pool_sentences(project, ENTITIES) == 80
    assert pool_texts.isdisjoint(
        example.text for example in datasets.read_annotated_examples(project, ENTITIES).values()
    )
    monkeypatch.setattr(datasets, "MAX_POOL_SENTENCES", 10)
    assert (
        len(datasets.sample_pool(project, ENTITIES))
        == datasets.count_pool_sentences(project, ENTITIES)
        == 10
    )
