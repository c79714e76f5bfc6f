"""The encoder's weights survive training on a computer that lacks the encoder."""

import pytest

import annotator
from annotator import importing
from annotator.collaboration import assignments
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.operations import annotations, labels
from annotator.project import Project
from annotator.training.predictor import Predictor

pytestmark = pytest.mark.filterwarnings("ignore:.*uses the plain model")


@pytest.fixture
def project(tmp_path, rare_name_records, tiny_model, reset_user_directories):
    with Project(tmp_path / "会议.annotator", create=True) as project:
        labels.set_enabled_layers(project, [Layer.ENTITIES])
        importing.import_records(project, [*rare_name_records[:40], Record("我们见到了。")])
        annotator.use_encoder(project, tiny_model)
        annotator.train(project)
        yield project


def count_correct(project, records):
    pairs = zip(records, annotator.tag([record.text for record in records], project), strict=True)
    return sum([s.key for s in a.spans] == [s.key for s in b.spans] for a, b in pairs)


def test_plain_retraining_retains_the_encoder_weights(
    project, rare_name_records, tiny_model, reset_user_directories
):
    reset_user_directories()
    labels.add_label(project, "地")
    importing.import_records(project, rare_name_records[40:42])
    annotator.train(project)
    annotator.train(project)
    annotator.use_encoder(project, tiny_model)
    predictor = Predictor(project, blocking=True)
    assert (predictor.needs_encoder_training(), predictor.get_layers_to_retrain()) == (False, [])
    assert count_correct(project, rare_name_records[60:]) > 36


def test_retained_encoder_weights_forget_retracted_work(
    project, tiny_model, reset_user_directories
):
    reset_user_directories()
    annotations.reopen_sentence(project, project.get_sentences(project.list_document_ids()[0])[0])
    annotator.train(project)
    assert Predictor(project).get_layers_to_retrain() == []
    annotator.use_encoder(project, tiny_model)
    assert Predictor(project).get_layers_to_retrain() == [Layer.ENTITIES]


def test_a_packet_inherits_the_encoder_weights(
    project, rare_name_records, tiny_model, reset_user_directories, tmp_path
):
    reset_user_directories()
    (packet,) = assignments.split_project(project, tmp_path / "分包", ["甲"])
    with Project(packet.path) as opened:
        importing.import_records(opened, rare_name_records[40:41])
        annotator.train(opened)
        annotator.use_encoder(opened, tiny_model)
        annotator.train(opened)
        assert count_correct(opened, rare_name_records[60:]) > 36
