import pytest

from annotator import edits, importing
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span, State
from annotator.operations import annotations, labels
from annotator.project import Project
from annotator.training import model_updates
from annotator.training.inference import punctuate
from annotator.training.predictor import Predictor

UNPUNCTUATED_TEXT = "虽然今天下雨了但是我们还是去了学校"


class PunctuationProjectBuilder:
    """A project with one sentence per line, and its punctuation predictor."""

    def __init__(self, project, lines):
        self.project, self.text = project, "\n".join(lines)
        importing.import_records(project, [Record(self.text)])
        labels.set_enabled_layers(project, [Layer.PUNCTUATION, Layer.TIME])
        (self.document_id,) = project.list_document_ids()
        self.sentences = project.get_sentences(self.document_id)
        self.predictor = Predictor(project, [Layer.PUNCTUATION])

    def get_suggestions(self, index):
        sentence_id = self.sentences[index].id
        return self.predictor.suggest_spans(self.project, [sentence_id])[sentence_id]

    def get_corrected_line(self, index):
        return edits.apply(self.text, self.get_suggestions(index))[0].split("\n")[index]

    def accept_edit(self, index, start, end, text):
        edit = Span(start, end, text, Layer.PUNCTUATION).with_offset(self.sentences[index].start)
        annotations.accept_span(self.project, self.document_id, edit)


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "标点.annotator", create=True) as opened:
        yield opened


def test_decided_edit_is_not_suggested_again_and_others_remain(project):
    builder = PunctuationProjectBuilder(project, [UNPUNCTUATED_TEXT, UNPUNCTUATED_TEXT])
    for index, decide in enumerate((annotations.accept_span, annotations.reject_span)):
        comma, stop = builder.get_suggestions(index)
        assert (comma.label, comma.state) == ("，", State.SUGGESTED)
        decide(project, builder.document_id, comma)
        assert [edit.key for edit in builder.get_suggestions(index)] == [stop.key]


def test_no_mark_is_suggested_inside_confirmed_span(project):
    builder = PunctuationProjectBuilder(project, [UNPUNCTUATED_TEXT])
    annotations.accept_span(project, builder.document_id, Span(2, 9, "IMPLICIT", Layer.TIME))
    assert builder.get_corrected_line(0) == f"{UNPUNCTUATED_TEXT}。"


def test_correction_is_learned_immediately(project):
    builder = PunctuationProjectBuilder(project, ["屏幕效果非常清晰"] * 3)
    assert "：" not in builder.get_corrected_line(2)
    for index in (0, 1):
        builder.accept_edit(index, 4, 4, "：")
        builder.accept_edit(index, 8, 8, "。")
        annotations.confirm_sentence(project, builder.sentences[index], [])
        builder.predictor.sync_with_project(project)
    assert builder.get_corrected_line(2) == "屏幕效果：非常清晰。"


def test_width_normalization_is_not_suggested_after_three_rejections(project):
    builder = PunctuationProjectBuilder(project, ["虽然下雨了,但是我们去了。"] * 4)
    for index in range(3):
        (width_edit,) = builder.get_suggestions(index)
        annotations.reject_span(project, builder.document_id, width_edit)
    assert builder.get_suggestions(3) == ()


def test_typo_edits_do_not_break_training_and_are_never_suggested(project):
    builder = PunctuationProjectBuilder(project, ["我们在见吧。"] * 4)
    builder.accept_edit(0, 2, 3, "再")
    builder.accept_edit(1, 0, 6, "")
    builder.accept_edit(2, 2, 2, "😀\n<b>")
    for index in (0, 1):
        annotations.confirm_sentence(project, builder.sentences[index], [])
    assert builder.get_suggestions(3) == ()
    model_updates.train(project, Layer.PUNCTUATION)
    assert next(punctuate(["我们在见吧。"], project)).text == "我们在见吧。"


def test_classical_examples_override_base_model(project, tmp_path):
    speakers, virtues = ["子", "曾子", "孟子", "王", "公", "有子"], "仁义礼智信孝忠勇"
    lines = [
        f"{speaker}曰：{virtue}者，人之本也。不{virtue}，可乎？"
        for speaker in speakers
        for virtue in virtues
    ]
    (tmp_path / "古文.txt").write_text("\n".join(lines), encoding="utf-8")
    importing.import_files(project, [tmp_path / "古文.txt"], layer=Layer.PUNCTUATION)
    model_updates.train(project, Layer.PUNCTUATION)
    inputs, expected = ["侯曰德者人之本也不德可乎"], "侯曰：德者，人之本也。不德，可乎？"
    assert next(punctuate(inputs)).text != expected
    assert next(punctuate(inputs, project)).text == expected
