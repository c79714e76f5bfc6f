import random

from annotator import edits
from annotator.domain.layers import Layer
from annotator.domain.records import NoteRecord, Record
from annotator.domain.spans import Span, State


def build_edit(start, end, text, state=State.CONFIRMED):
    return Span(start, end, text, Layer.PUNCTUATION, state)


def get_span_texts(text, spans):
    return [text[span.start : span.end] for span in spans]


def test_insertions_at_span_boundaries_stay_outside_span():
    spans = [Span(2, 4, "LOC"), build_edit(2, 2, "了"), build_edit(4, 4, "。")]
    text, remapped = edits.apply("😀去北京", spans)
    assert (text, get_span_texts(text, remapped)) == ("😀去了北京。", ["北京"])


def test_replacement_overlapping_span_is_included_in_span():
    text, remapped = edits.apply(
        "去北惊大雪了", [Span(1, 5, "ORG"), build_edit(2, 3, "京"), build_edit(4, 6, "学")]
    )
    assert (text, get_span_texts(text, remapped)) == ("去北京大学", ["北京大学"])


def test_fully_deleted_span_is_dropped():
    assert edits.apply("张三来", [Span(0, 2, "PER"), build_edit(0, 2, "")]) == ("来", [])


def test_rejected_edit_is_ignored_and_confirmed_edit_overrides_suggestion():
    spans = [
        build_edit(0, 0, "！", State.REJECTED),
        build_edit(1, 2, "，", State.SUGGESTED),
        build_edit(1, 2, "。"),
        build_edit(3, 3, "？", State.SUGGESTED),
    ]
    assert edits.apply("好 走", spans) == ("好。走？", [])


def test_insertion_between_sentences_extends_first_review_range():
    reviewed = {Layer.ENTITIES: ((0, 2),), Layer.TIME: ((2, 4),)}
    record = edits.apply_to_record(Record("来了走吧", (build_edit(2, 2, "。"),), reviewed))
    assert record.reviewed == {Layer.ENTITIES: ((0, 3),), Layer.TIME: ((3, 5),)}


def test_rejections_notes_and_reviewer_ranges_are_remapped():
    record = Record(
        "来了去北京",
        (build_edit(2, 2, "，"),),
        reviewers={"甲": {Layer.ENTITIES: ((0, 5),)}},
        alternative_spans=(Span(3, 5, "PER", state=State.REJECTED),),
        notes=(NoteRecord(3, 5, "是地名"),),
    )
    remapped = edits.apply_to_record(record)
    assert get_span_texts(remapped.text, remapped.alternative_spans + remapped.notes) == [
        "北京",
        "北京",
    ]
    assert remapped.reviewers == {"甲": {Layer.ENTITIES: ((0, 6),)}}


def test_spans_keep_their_text_under_random_edits():
    rng = random.Random(0)
    for _ in range(300):
        text, expected, spans, names = "", "", [], []
        for _ in range(rng.randrange(8)):
            name = "".join(rng.choices("张三𠮷😀", k=rng.randint(1, 3)))
            old, new = rng.choices(["", "，", " ", "……"], k=2)
            spans += [build_edit(len(text), len(text) + len(old), new)]
            spans += [Span(len(text + old), len(text + old + name), "PER")]
            text, expected, names = text + old + name, expected + new + name, [*names, name]
        corrected, remapped = edits.apply(text, spans)
        assert (corrected, get_span_texts(corrected, remapped)) == (expected, names)
