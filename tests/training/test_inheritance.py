"""A packet's model starts from the inherited one, and continues to learn."""

import pytest

import annotator
from annotator import importing
from annotator.collaboration import assignments
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.models.crf.online_training import train_with_digests
from annotator.operations import annotations, labels
from annotator.project import Project
from annotator.storage import model_store
from annotator.storage.schema import models
from annotator.training import checkpoints, model_versions, trainer
from annotator.training.predictor import Predictor

ENTITIES = Layer.ENTITIES
TEXT, EXPECTED = "这家的水煮鲤鱼太咸了。", [("水煮鲤鱼", "菜名")]


def tag_text(project, text=TEXT, layer=None):
    (record,) = annotator.tag([text], project, layer)
    return [(text[span.start : span.end], span.label) for span in record.spans]


def open_packet(project, output_directory):
    (packet,) = assignments.split_project(project, output_directory, ["甲"], overlap_percent=0)
    return Project(packet.path)


def import_drinks(project):
    texts = [f"再来一杯{name}吧。" for name in ("红茶", "绿茶", "豆浆", "可乐", "橙汁", "牛奶")]
    importing.import_records(project, [Record(t, (Span(4, 6, "饮料"),), True) for t in texts])


@pytest.fixture(params=["current", "format 3"])
def packet(request, project, tmp_path):
    with open_packet(project, tmp_path / "分包") as opened:
        if request.param == "format 3":  # the parent's version, without the newer archive keys
            stored = checkpoints.read_active_checkpoint(project, ENTITIES)
            arrays = checkpoints.decode_arrays(stored.data)
            for key in (*checkpoints.embed_base(None), trainer.DICTIONARY_CHECKSUM):
                del arrays[key]
            with opened.database.begin_write() as connection:
                connection.execute(models.delete())
            data = checkpoints.encode_arrays(arrays)
            model_store.save_checkpoint(
                opened.database, model_store.ModelCheckpoint(ENTITIES, stored.label_ids, data, 110)
            )
        yield opened


def test_a_new_packet_needs_no_training(packet):
    assert (
        Predictor(packet).get_layers_to_retrain()
        == model_versions.get_layers_to_self_train(packet)
        == []
    )
    assert tag_text(packet) == EXPECTED


def test_retraining_learns_new_labels_retains_inherited_ones_and_forgets_undone_work(packet):
    import_drinks(packet)
    for _ in range(model_store.RETAINED_CHECKPOINT_COUNT + 1):
        annotator.train(packet)
    assert tag_text(packet) == EXPECTED
    assert tag_text(packet, "再来一杯咖啡吧。") == [("咖啡", "饮料")]
    packet.undo()
    labels.add_label(packet, "饮料")
    assert tag_text(packet) == EXPECTED
    assert "饮料" not in dict(tag_text(packet, "再来一杯红茶吧。")).values()


def test_a_packet_of_a_packet_inherits_from_both(packet, tmp_path):
    import_drinks(packet)
    annotator.train(packet)
    with open_packet(packet, tmp_path / "再分包") as nested_packet:
        document_id = nested_packet.list_document_ids()[0]
        annotations.accept_span(nested_packet, document_id, Span(0, 4, "菜名"))
        annotator.train(nested_packet)
        assert tag_text(nested_packet) == EXPECTED
        assert tag_text(nested_packet, "再来一杯咖啡吧。") == [("咖啡", "饮料")]


def test_split_trains_on_annotations_that_the_stored_model_lacks(project, tmp_path):
    texts = [
        f"再来{count}杯{name}吧。"
        for count in "一两三四五六七"
        for name in ("红茶", "豆浆", "可乐", "橙汁")
    ]
    importing.import_records(project, [Record(t, (Span(4, 6, "饮料"),), True) for t in texts])
    with open_packet(project, tmp_path / "分包") as packet:
        assert tag_text(packet, "再来一杯咖啡吧。") == [("咖啡", "饮料")]
    assert len(model_versions.list_model_versions(project)) == 1


def test_the_punctuation_model_is_inherited(tmp_path):
    def punctuate(project):
        return next(annotator.punctuate(["我们明天去北京看望朋友"], project)).text

    with Project(tmp_path / "标点.annotator", create=True) as project:
        labels.set_enabled_layers(project, [Layer.PUNCTUATION])
        texts = [
            f"我们{day}天去{city}看望朋友！"
            for day in "今明后昨前"
            for city in ("北京", "上海", "南京", "广州", "西安", "成都")
        ]
        examples = [Record(text, (), {Layer.PUNCTUATION: ((0, len(text)),)}) for text in texts]
        importing.import_records(project, [*examples, Record("今天下雨了。")])
        annotator.train(project)
        expected = punctuate(project)
        assert expected != punctuate(None)
        with open_packet(project, tmp_path / "分包") as packet:
            assert punctuate(packet) == expected
            annotations.confirm_sentence(
                packet, packet.get_sentences(packet.list_document_ids()[0])[0], []
            )
            annotator.train(packet)
            assert punctuate(packet) == expected


@pytest.mark.parametrize("packet", ["format 3"], indirect=True)
def test_an_inherited_model_that_was_replaced_is_recovered(packet):
    untrained = trainer.TrainingData(
        ENTITIES, checkpoints.order_labels(packet, ENTITIES, []), {}, {}
    )
    data = checkpoints.encode_arrays(train_with_digests(untrained.create_model(), {}))
    model_store.save_checkpoint(
        packet.database, model_store.ModelCheckpoint(ENTITIES, list(untrained.label_names), data)
    )
    assert tag_text(packet) == EXPECTED
