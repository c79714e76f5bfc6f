"""Size limits on training data retain examples of every label."""

import numpy as np
import pytest

import annotator
from annotator import importing
from annotator.domain.layers import Layer
from annotator.domain.records import Record, SentenceExample
from annotator.domain.spans import Span
from annotator.models.crf import batch_training
from annotator.models.sampling import select_examples
from annotator.models.spans.calibration import Calibrator
from annotator.training import datasets, embedding_provider
from annotator.training.predictor import Predictor

OLD_EXAMPLES = [SentenceExample(f"旧的{index:03}", (Span(0, 2, "旧"),), True) for index in range(5)]
NEW_EXAMPLES = [
    SentenceExample(f"新{index:04}", (Span(0, 1, "新"),), True) for index in range(2000)
]


def import_rooms(project, numbers):
    records = [Record(f"请到{number}室开会。", (Span(2, 6, "房间"),), True) for number in numbers]
    importing.import_records(project, records)


def test_selection_has_the_rare_label_the_newest_examples_and_a_sample_of_the_rest():
    selected = select_examples(OLD_EXAMPLES + NEW_EXAMPLES, 500)
    assert sum(len(example.text) for example in selected) == 500
    assert selected[:5] == OLD_EXAMPLES
    assert selected[-25:] == NEW_EXAMPLES[-25:]
    assert len(set(selected) & set(NEW_EXAMPLES[:1000])) > 20


def test_the_encoder_limit_retains_an_old_label(monkeypatch):
    monkeypatch.setattr(embedding_provider, "MAX_ENCODED_CHARACTERS", 500)
    texts = embedding_provider.get_training_texts(Layer.ENTITIES, OLD_EXAMPLES + NEW_EXAMPLES)
    assert len(texts) == 100
    assert {example.text for example in OLD_EXAMPLES} <= set(texts)


@pytest.mark.parametrize(
    ("module", "name", "limit"),
    [(batch_training, "MAX_TRAINING_CHARACTERS", 2000), (datasets, "MAX_TRAINING_EXAMPLES", 200)],
)
def test_an_old_label_is_suggested_past_a_limit(project, monkeypatch, module, name, limit):
    monkeypatch.setattr(module, name, limit)
    import_rooms(project, range(100, 600))
    annotator.train(project)
    records = annotator.tag(["这家的水煮鲤鱼太咸了。", "请到999室开会。"], project)
    assert [[span.key[:3] for span in r.spans] for r in records] == [
        [(3, 7, "菜名")],
        [(2, 6, "房间")],
    ]


def test_sentences_that_leave_the_selection_cause_no_retraining(project, monkeypatch):
    monkeypatch.setattr(datasets, "MAX_TRAINING_EXAMPLES", 60)
    annotator.train(project)
    import_rooms(project, range(100, 103))
    predictor = Predictor(project)
    assert (predictor.get_example_count(), predictor.get_layers_to_retrain()) == (60, [])


def test_blend_weight_of_an_old_label_survives_newer_validation_records():
    zeros, ones = np.zeros(5000), np.ones(5000)
    calibrator = Calibrator().with_records(ones[:50], zeros[:50], ones[:50], ones[:50])
    assert calibrator.with_records(2 * ones, ones, ones, ones).estimate_blend_weights(2)[1] < 0.1
