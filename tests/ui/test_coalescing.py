"""One undo step for consecutive changes of a span's boundaries."""

from dataclasses import replace

import pytest

import annotator
from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.operations import annotations
from annotator.project import Project


@pytest.fixture
def driver(window_driver):
    spans = (Span(0, 1, "X"), Span(6, 7, "X"))
    return window_driver.open_project(Record("甲乙丙丁戊己庚辛壬癸", spans, True))


def extend_span(driver, span_index):
    state = driver.project_state
    span = state.get_displayed_spans(0)[span_index]
    state.confirm_span(replace(span, end=span.end + 1), replaces=span, coalesce=True)


def get_ends(driver):
    return [end for _, end, _ in driver.get_stored_spans()]


def test_resizes_are_committed_separately_and_undone_together(driver):
    for expected_end in (2, 3, 4):
        extend_span(driver, 0)
        assert get_ends(driver) == [expected_end, 7]
    for key, expected_ends in (("Ctrl+Z", [1, 7]), ("Ctrl+Y", [4, 7])):
        driver.press_keys(key)
        assert get_ends(driver) == expected_ends
        assert annotator.check(driver.path) == []


def test_resize_of_another_span_is_a_new_undo_step(driver):
    extend_span(driver, 0)
    extend_span(driver, 1)
    driver.press_keys("Ctrl+Z")
    assert get_ends(driver) == [2, 7]


def test_resize_does_not_coalesce_across_an_action_of_another_connection(driver):
    extend_span(driver, 0)
    with Project(driver.path) as other:
        annotations.accept_span(other, 1, Span(8, 9, "X"))
    extend_span(driver, 0)
    for expected_ends in ([2, 7, 9], [2, 7], [1, 7]):
        driver.press_keys("Ctrl+Z")
        assert get_ends(driver) == expected_ends


def test_alternatives_arrive_for_the_current_sentence_and_are_prefetched(window_driver):
    state = window_driver.open_project("王小明在北京工作。", "他去了上海。").project_state
    window_driver.wait_for_suggestions()
    window_driver.wait_until(state.has_alternatives)
    assert (4, 6, "LOC") in [span.key[:3] for span in state.get_alternatives().candidates]
    window_driver.press_keys("Return")
    assert (3, 5, "LOC") in [span.key[:3] for span in state.get_alternatives().candidates]
