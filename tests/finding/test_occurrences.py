import pytest

from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span, State
from annotator.errors import UserError
from annotator.finding import hit_scoring, occurrences
from annotator.finding.search import search
from annotator.hits import HitStatus, Query
from annotator.operations import annotations, labels


def find_hits(project, *text, **fields):
    return list(search(project, Query(*text, **fields)))


def get_stored_spans(project):
    ids = [
        s.id for document in project.list_document_ids() for s in project.get_sentences(document)
    ]
    return [span for spans in project.get_spans(ids).values() for span in spans]


def test_label_all_with_exclusion_is_one_undo_step(project, add_documents):
    labels_by_name = add_documents("苹果发布了手机。他吃了苹果。", "苹果的股价涨了。")
    company, _, second_company = find_hits(project, "苹果")
    change, count = occurrences.label(project, [company, second_company], labels_by_name["ORG"])
    assert (count, len(change.sentence_ids)) == (2, 2)
    assert get_stored_spans(project) == [Span(0, 2, "ORG")] * 2
    project.undo()
    assert get_stored_spans(project) == []
    project.redo()
    assert get_stored_spans(project) == [Span(0, 2, "ORG")] * 2
    # Labeling hits does not mark their sentences reviewed.
    assert project.get_review_progress()[0] == 0


def test_hit_status_reflects_existing_annotations(project, add_documents):
    spans = Span(0, 2, "LOC"), Span(3, 5, "ORG"), Span(6, 10, "ORG")
    labels_by_name = add_documents(
        Record("北京，北京，北京大学，北京，北京", spans), Record("北京", reviewed=True)
    )
    annotations.reject_span(project, 1, Span(11, 13, "LOC"))
    assert [hit.get_status(labels_by_name["LOC"]) for hit in find_hits(project, "北京")] == [
        *(HitStatus.LABELLED, HitStatus.OTHER_LABEL, HitStatus.OVERLAPPING),
        *(HitStatus.REJECTED, HitStatus.UNDECIDED, HitStatus.REVIEWED),
    ]


def test_relabeling_keeps_links_and_skips_labeled_hits(project, add_documents):
    labels_by_name = add_documents(
        Record("北京和北京", (Span(0, 2, "ORG", link="Q956"), Span(3, 5, "LOC")))
    )
    assert occurrences.label(project, find_hits(project, "北京"), labels_by_name["LOC"])[1] == 1
    assert get_stored_spans(project) == [Span(0, 2, "LOC", link="Q956"), Span(3, 5, "LOC")]
    change, _ = occurrences.label(project, find_hits(project, "北京"), labels_by_name["LOC"])
    assert not change.sentence_ids


def test_link_and_remove_affect_only_confirmed_spans(project, add_documents):
    add_documents(Record("北京，北京，北京", (Span(0, 2, "LOC"), Span(3, 5, "LOC"))))
    hits = find_hits(project, "北京")
    annotations.reject_span(project, 1, Span(3, 5, "LOC"))
    assert occurrences.link_hits(project, hits, "Q956")[1] == 1
    assert [span.link for span in get_stored_spans(project)] == ["Q956", None]
    assert occurrences.reject_hits(project, hits)[1] == 1
    assert get_stored_spans(project) == [
        Span(n, n + 2, "LOC", state=State.REJECTED) for n in (0, 3)
    ]


def test_cross_sentence_hit_merges_sentences(project, add_documents):
    labels_by_name = add_documents("他在雅虎！中国工作。她在雅虎！中国实习。")
    occurrences.label(project, find_hits(project, "雅虎！中国"), labels_by_name["ORG"])
    assert [(s.start, s.end) for s in project.get_sentences(1)] == [(0, 10), (10, 20)]
    assert get_stored_spans(project) == [Span(2, 7, "ORG"), Span(12, 17, "ORG")]
    project.undo()
    assert (len(project.get_sentences(1)), get_stored_spans(project)) == (4, [])


def test_hits_from_undone_import_are_rejected(project, add_documents):
    labels_by_name = add_documents("上海")
    add_documents("北京")
    hits = find_hits(project, "北京")
    project.undo()
    with pytest.raises(UserError, match="Search again"):
        occurrences.label(project, hits, labels_by_name["LOC"])


def test_model_flags_location_inside_longer_name(project, add_documents):
    labels_by_name = add_documents(
        "他昨天从北京飞往上海。", "她毕业于北京大学。", "会议将在北京举行。"
    )
    hits, label = find_hits(project, "北京"), labels_by_name["LOC"]
    assert hit_scoring.flag_unlikely_hits(project, hits, label) == [False, True, False]


def test_unseen_label_flags_hits_that_split_words(project, add_documents):
    add_documents("她穿着和服出门。", "我们提供产品和服务。")
    labels.add_label(project, "服饰")
    label = project.labels(Layer.ENTITIES)[-1]
    hits = find_hits(project, "和服")
    assert hit_scoring.flag_unlikely_hits(project, hits, label) == [False, True]
