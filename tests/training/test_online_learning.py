from dataclasses import replace

import pytest

import annotator
from annotator import Layer, Span, State
from annotator.operations import annotations, labels
from annotator.storage import model_store
from annotator.training.predictor import Predictor

NEWS = (
    "记者王建国在北京报道。清华大学教授李明华出席了会议。会议讨论了铁路的发展。"
    "代表团随后前往上海和日本。张伟表示，联合国支持这个计划。"
)


@pytest.fixture
def project(project_builder):
    return project_builder.project


@pytest.fixture
def get_suggestions(project_builder):
    """A function that returns the current document's suggestions, reusing one predictor."""
    predictors = []

    def get_suggestions(as_spans=False):
        predictors[:] = predictors or [Predictor(project_builder.project)]
        spans_by_sentence = predictors[0].suggest_spans(
            project_builder.project, [s.id for s in project_builder.get_sentences()]
        )
        spans = [span for spans in spans_by_sentence.values() for span in spans]
        return (
            spans if as_spans else {(project_builder.text[s.start : s.end], s.label) for s in spans}
        )

    return get_suggestions


def test_base_model_suggests_on_first_document(project_builder, get_suggestions):
    project_builder.add_document(NEWS)
    assert get_suggestions() >= {("王建国", "PER"), ("北京", "LOC"), ("清华大学", "ORG")}
    assert all(s.state is State.SUGGESTED and 0 < s.confidence <= 1 for s in get_suggestions(True))


def test_predictions_ignore_script_and_character_width():
    simplified, traditional = annotator.tag(
        ["2008年张伟在广东省加入IBM公司。", "２００８年張偉在廣東省加入ＩＢＭ公司。"]
    )
    assert simplified.spans == traditional.spans
    assert (5, 7, "PER", Layer.ENTITIES) in [span.key for span in simplified.spans]


def test_base_model_maps_to_label_synonyms(project_builder, get_suggestions):
    labels.add_label(project_builder.project, "人名")
    project_builder.add_document(NEWS)
    assert get_suggestions() == {("王建国", "人名"), ("李明华", "人名"), ("张伟", "人名")}


def test_first_reviews_preserve_base_model_suggestions(project_builder, get_suggestions):
    project_builder.add_document(NEWS)
    later_keys = [
        span.key
        for span in get_suggestions(True)
        if span.start >= project_builder.get_sentences()[3].start
    ]
    for sentence in project_builder.get_sentences()[:3]:
        displayed = [s for s in get_suggestions(True) if sentence.start <= s.start < sentence.end]
        annotations.confirm_sentence(project_builder.project, sentence, displayed)
    assert [span.key for span in get_suggestions(True)] == later_keys
    assert get_suggestions() >= {
        ("上海", "LOC"),
        ("日本", "LOC"),
        ("张伟", "PER"),
        ("联合国", "ORG"),
    }


def test_new_label_is_learned_from_one_example_and_forgotten_on_undo(
    project, project_builder, get_suggestions
):
    project_builder.add_document(
        "林舟随后表示同意。天气很好。大家都说这件事情林舟办得不错，王建国也这么看。"
    )
    labels.add_label(project, "角色")
    before = get_suggestions(True)
    annotations.accept_span(
        project, project_builder.document_id, project_builder.find_span("林舟", "角色")
    )
    assert project_builder.find_span("林舟", "角色", 1).key in [
        span.key for span in get_suggestions(True)
    ]
    assert ("王建国", "PER") in get_suggestions()
    project.undo()
    assert get_suggestions(True) == before


def test_partial_annotation_does_not_cause_false_positives(project_builder, get_suggestions):
    place_names = ["海南", "文昌", "酒泉", "西昌", "太原", "青岛", "厦门", "昆明"]
    project_builder.add_document(
        "".join(f"火箭在{a}{b}点火升空。" for a in place_names[:3] for b in place_names)
        + "他说，很好。"
    )
    get_suggestions()
    for sentence in project_builder.get_sentences()[:-1]:
        for start in (sentence.start + 3, sentence.start + 5):
            annotations.accept_span(
                project_builder.project, project_builder.document_id, Span(start, start + 2, "LOC")
            )
        get_suggestions()
    assert get_suggestions() == set()


def test_relabeled_span_is_unlearned(project, project_builder, get_suggestions):
    project_builder.add_document("我买了青柠。他也买了青柠。")
    for name in ("水果", "品牌"):
        labels.add_label(project, name)
    first = project_builder.find_span("青柠", "水果")
    annotations.accept_span(project, project_builder.document_id, first)
    assert get_suggestions() == {("青柠", "水果")}
    annotations.replace_span(
        project, project_builder.document_id, first, replace(first, label="品牌")
    )
    assert get_suggestions() == {("青柠", "品牌")}


def test_rejection_suppresses_same_mention_elsewhere(project_builder, get_suggestions):
    project_builder.add_document("我们都喜欢北京烤鸭。朋友也说北京烤鸭好吃。他住在上海。")
    assert ("北京", "LOC") in get_suggestions()
    annotations.reject_span(
        project_builder.project,
        project_builder.document_id,
        project_builder.find_span("北京", "LOC"),
    )
    assert get_suggestions() == {("上海", "LOC")}


def test_suggestions_avoid_confirmed_spans_and_reviewed_sentences(
    project, project_builder, get_suggestions
):
    project_builder.add_document("他毕业于清华大学。王建国在北京。")
    annotations.accept_span(
        project, project_builder.document_id, project_builder.find_span("清华", "LOC")
    )
    annotations.confirm_sentence(project, project_builder.get_sentences()[1], [])
    assert all(span.start >= 6 and span.end <= 9 for span in get_suggestions(True))
    assert ("清华大学", "ORG") not in get_suggestions()


def test_dictionary_applies_immediately_and_can_be_undone(
    project, project_builder, get_suggestions
):
    project_builder.add_document("医生开了布洛芬和对乙酰氨基酚。")
    labels.add_label(project, "药品")
    assert not any(label == "药品" for _, label in get_suggestions())
    path = project_builder.directory / "药.txt"
    path.write_text(
        "布洛芬 30 n\r\n\r\n对乙酰氨基酚\t解热\r\n阿司匹林是一种常见的药物\r\n", "gb18030"
    )
    labels.add_dictionary(project, project_builder.get_label("药品"), path)
    assert get_suggestions() == {("布洛芬", "药品"), ("对乙酰氨基酚", "药品")}
    project.undo()
    assert not any(label == "药品" for _, label in get_suggestions())


def test_trained_model_generalizes_and_survives_rename_and_reopen(project_builder, dish_records):
    annotator.import_files(
        project_builder.project, [project_builder.write_file("train.jsonl", dish_records[0])]
    )
    assert annotator.train(project_builder.project) == [Layer.ENTITIES]
    assert (
        annotator.evaluate(
            project_builder.project, project_builder.write_file("test.jsonl", dish_records[1])
        ).overall.f1
        > 0.7
    )
    labels.update_label(
        project_builder.project, replace(project_builder.get_label("菜名"), name="dish")
    )
    project_builder.reopen_project()
    assert Predictor(project_builder.project).get_layers_to_retrain() == []
    (record,) = annotator.tag(["下次还想吃水煮鱼。"], project_builder.project)
    assert [span.key[:3] for span in record.spans] == [(5, 8, "dish")]


def test_reopening_trained_sentence_requires_retraining(project, project_builder, dish_records):
    annotator.import_files(project, [project_builder.write_file("train.jsonl", dish_records[0])])
    annotator.train(project)
    predictor = Predictor(project)
    annotations.reopen_sentence(project, project.get_sentences(project.list_document_ids()[0])[0])
    predictor.sync_with_project(project)
    assert predictor.get_layers_to_retrain() == [Layer.ENTITIES]


def test_corrupt_weights_trigger_retraining(project, project_builder, dish_records):
    annotator.import_files(project, [project_builder.write_file("train.jsonl", dish_records[0])])
    model_store.save_checkpoint(
        project.database,
        model_store.ModelCheckpoint(Layer.ENTITIES, [1], b"PK\x03\x04 broken"),
    )
    with pytest.warns(UserWarning, match="entities model is damaged"):
        scores = annotator.evaluate(
            project, project_builder.write_file("test.jsonl", dish_records[1])
        )
    assert scores.overall.f1 > 0.7


def test_nested_spans_are_suggested_after_nested_training_data(
    project, project_builder, get_suggestions
):
    def build_record(part, symptom):
        end = 4 + len(part)
        spans = [[4, end + len(symptom), "症状"], [4, end, "部位"]]
        return {"text": f"患者出现{part}{symptom}，已有三天。", "label": spans}

    parts = ["腹部", "胸部", "头部", "左腿", "关节", "腰部", "手臂"]
    symptoms = ["疼痛", "肿胀", "麻木", "出血"]
    records = [build_record(part, symptom) for part in parts for symptom in symptoms]
    annotator.import_files(project, [project_builder.write_file("train.jsonl", records)])
    annotator.train(project)
    project_builder.add_document("患者出现背部疼痛，已有两天。")
    assert get_suggestions() == {("背部疼痛", "症状"), ("背部", "部位")}
    annotations.accept_span(
        project, project_builder.document_id, project_builder.find_span("背部", "部位")
    )
    assert get_suggestions() == {("背部疼痛", "症状")}


def test_model_supports_100_labels(project, project_builder):
    words = [chr(0x4E50 + 7 * n) + chr(0x6000 + 11 * n) for n in range(100)]
    records = [{"text": f"这是{w}。", "label": [[2, 4, f"类{n}"]]} for n, w in enumerate(words)]
    annotator.import_files(project, [project_builder.write_file("train.jsonl", records)])
    (record,) = annotator.tag([f"这是{words[77]}。"], project)
    assert [span.label for span in record.spans] == ["类77"]


def test_tag_handles_sentence_of_100000_characters():
    (record,) = annotator.tag(["我们去了北京看望朋友" * 10_000])
    assert sum(record.text[s.start : s.end] == "北京" for s in record.spans) == 10_000


def test_simulation_predicts_before_training_on_record(project_builder, dish_records):
    trace = list(annotator.simulate(project_builder.write_file("gold.jsonl", dish_records[0][:8])))
    (gold, displayed), (last_gold, last_displayed) = trace[0], trace[-1]
    assert (gold.spans, displayed.spans) == ((Span(5, 9, "菜名"),), ())
    assert [s.key for s in last_displayed.spans] == [s.key for s in last_gold.spans]
