import random
import re

import pytest

from annotator.domain.records import Record
from annotator.domain.spans import NIL_LINK, Span, State
from annotator.errors import UserError
from annotator.finding import search
from annotator.hits import Query
from annotator.operations import annotations
from annotator.project import Project
from annotator.storage import text_cache


def find_ranges(project, *text, **fields):
    return [hit[:3] for hit in search.search(project, Query(*text, **fields))]


def test_hits_use_code_point_offsets_and_include_context(project, add_documents):
    add_documents("😀𠮷田在北京工作")
    (hit,) = search.search(project, Query("北京"))
    assert hit[1:6] == (4, 6, "😀𠮷田在", "北京", "工作")
    assert find_ranges(project, "𠮷") == [(1, 1, 2)]


def test_search_is_case_insensitive_by_default(project, add_documents):
    add_documents("iPhone和IPHONE，Ｑ版")
    assert len(find_ranges(project, "iphone")) == 2
    assert len(find_ranges(project, "ｑ")) == 1
    assert find_ranges(project, "iPhone", match_case=True) == [(1, 0, 6)]


def test_plain_query_is_literal_and_stays_within_document(project, add_documents):
    add_documents("1+1%_北", "京11")
    assert find_ranges(project, "1+1%_") == [(1, 0, 5)]
    assert find_ranges(project, "北京") == find_ranges(project, "") == []


@pytest.mark.parametrize(
    "pattern",
    [
        "北",
        "北京",
        "^京",
        r"京\Z",
        "(?<!北)京a",
        "北京|北a",
        "a😀?京+",
        "北*",
        r"京\n北",
        r"\s北",
        "[北A]{3}",
    ],
)
def test_regex_matches_equal_per_document_matches(project, add_documents, monkeypatch, pattern):
    monkeypatch.setattr(text_cache, "_BLOCK_BYTES", 300)
    rng = random.Random(1)
    documents = [
        "北" + "".join(rng.choices("北京aA😀。\n ", k=rng.randrange(40))) for _ in range(150)
    ]
    add_documents(*documents)
    expected = [
        (document_id, *match.span())
        for document_id, text in enumerate(documents, 1)
        for match in re.finditer(pattern, text, re.I | re.M)
        if match[0].strip()
    ]
    assert expected
    assert find_ranges(project, pattern, regex=True) == expected


@pytest.mark.parametrize("pattern", ["(北京", "a{99999999999}", "(" * 900, "北" * 1001])
def test_invalid_regex_raises_user_error(project, pattern):
    with pytest.raises(UserError):
        find_ranges(project, pattern, regex=True)


def test_spans_are_filtered_by_label_link_state_and_author(project, add_documents):
    spans = Span(0, 2, "LOC", link="Q956"), Span(3, 7, "ORG"), Span(8, 10, "LOC", link=NIL_LINK)
    add_documents(Record("北京的北京大学在海淀，北京很大", spans))
    with Project(project.path, annotator="乙") as colleague:
        annotations.reject_span(colleague, 1, Span(11, 13, "LOC"))
        annotations.accept_span(colleague, 1, Span(13, 15, "ORG"))

    def find_starts(*text, **fields):
        return [start for _, start, _ in find_ranges(project, *text, **fields)]

    assert find_starts(label="LOC") == [0, 8]
    assert find_starts("北京", label="ORG") == [3]
    assert (
        find_starts("^北京$", regex=True, state=State.CONFIRMED) == find_starts(link="Q956") == [0]
    )
    assert find_starts(link=NIL_LINK) == [8]
    assert (find_starts(linked=True), find_starts(linked=False)) == ([0, 8], [3, 13])
    assert find_starts(state=State.REJECTED) == find_starts("北京", unlabelled=True) == [11]
    assert find_starts(author="乙") == [13]
    assert find_starts(author="丙") == find_starts(label="none") == []


@pytest.mark.parametrize("threshold", [1, 10_000])
def test_span_pagination_neither_repeats_nor_skips(project, add_documents, monkeypatch, threshold):
    monkeypatch.setattr(search, "_MIN_SPAN_COUNT_FOR_SCAN", threshold)
    spans = tuple(Span(n, n + 2, "LOC") for n in range(0, 14, 2))
    add_documents(*[Record("北京上海北京上海北京上海广州。", spans)] * 60)
    expected = [(document, n, n + 2) for document in range(1, 61) for n in (0, 4, 8)]
    assert find_ranges(project, "北京", label="LOC") == expected
    assert len(find_ranges(project, label="LOC")) == 420


def test_searcher_tracks_imports_and_undo(project, add_documents):
    searcher = search.Searcher(project)

    def count_hits():
        queries = Query("北京"), Query(label="LOC")
        return [sum(map(len, searcher.iter_hit_batches(query))) for query in queries]

    add_documents("北京")
    assert count_hits() == [1, 0]
    add_documents(Record("在北京", (Span(1, 3, "LOC"),)))
    assert count_hits() == [2, 1]
    project.undo()
    assert count_hits() == [1, 0]
