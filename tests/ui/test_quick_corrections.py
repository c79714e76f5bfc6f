"""Hints, alternatives, the label picker, word-wise keys and edge dragging."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from annotator.domain.alternatives import SentenceAlternatives
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span, State
from annotator.operations import labels
from annotator.ui.hint_keys import START_KEYS, assign_hints, build_end_hints, build_start_hints

TEXT = "张三在北京大学读书。"
UNIVERSITY = (3, 7, "ORG")


def open_sentence(window_driver, text=TEXT, *spans):
    window_driver.open_project(Record(text, spans), layers={Layer.ENTITIES})
    window_driver.wait_until(window_driver.project_state.has_alternatives)
    window_driver.wait_for_suggestions()
    return window_driver.project_state


def set_candidates(state, *candidates):
    """Replace the model's alternatives, so that a test does not depend on its weights."""
    spans = tuple(Span(*key, state=State.SUGGESTED, confidence=0.3) for key in candidates)
    state.suggestions.alternatives[state.sentence.id] = SentenceAlternatives(candidates=spans)
    state.view_invalidated.emit()


def get_label_key(state, name):
    return state.labels[Layer.ENTITIES, name].key


def get_stored_span(state):
    (span,) = state.document_model.get_stored_spans(0)
    return span


@pytest.mark.parametrize(("count", "single_count"), [(26, 26), (27, 25), (51, 25), (250, 17)])
def test_hints_are_prefix_free_and_shortest_for_highest_priority(count, single_count):
    characters = [(index, index + 1) for index in reversed(range(count))]
    hints = assign_hints(characters, START_KEYS)
    assert list(hints.values()) == sorted(characters)
    assert {hints[keys] for keys in hints if len(keys) == 1} == set(characters[:single_count])
    assert not any(keys[0] in hints for keys in hints if len(keys) == 2)


def test_hints_skip_spaces_and_interiors_of_latin_words_and_graphemes():
    text = "用 iPhone15👨‍👩‍👧好"
    start_hints = build_start_hints(text, 100, [], SentenceAlternatives())
    assert [start - 100 for start, _ in start_hints.values()] == [0, 2, 8, 10, 15]
    assert [end - 100 for _, end in build_end_hints(text, 100).values()] == [1, 8, 10, 15, 16]


def test_three_keys_add_span_with_likeliest_label(window_driver):
    state = open_sentence(window_driver)
    window_driver.press_keys("/", "d", "4")
    assert window_driver.get_stored_spans() == [UNIVERSITY]
    assert (state.cursor.caret, window_driver.canvas.hints) == (7, {})
    window_driver.press_keys(get_label_key(state, "PER"))
    assert window_driver.get_stored_spans() == [(3, 7, "PER")]


def test_two_key_hint_ignores_label_with_letter_key(window_driver):
    state = open_sentence(window_driver, "天地玄黄宇宙洪荒" * 5)
    state.apply_change(labels.add_label(state.project, "词", key="z"))
    window_driver.press_keys("/")
    start, _ = window_driver.canvas.hints["zb"]
    window_driver.press_keys("z", "b", "1", "z")
    assert window_driver.get_stored_spans() == [(start, start + 1, "词")]


@pytest.mark.parametrize("key", ["Esc", "Return"])
def test_leaving_hint_mode_changes_nothing(window_driver, key):
    state = open_sentence(window_driver)
    window_driver.press_keys("/", "d", key)
    assert window_driver.canvas.hints == {}
    assert (window_driver.get_stored_spans(), state.reviewed_count) == ([], 0)


def test_shifted_hint_focuses_span(window_driver):
    open_sentence(window_driver, TEXT, Span(0, 2, "PER"), Span(*UNIVERSITY))
    window_driver.press_keys("/", "Shift+E", "Del")
    assert window_driver.get_stored_spans() == [(0, 2, "PER")]


def test_hints_do_not_resize_confirmed_span_without_label_key(window_driver):
    state = open_sentence(window_driver, TEXT, Span(*UNIVERSITY))
    set_candidates(state, (3, 5, "ORG"))
    window_driver.press_keys("/", "d", "2", get_label_key(state, "LOC"))
    assert window_driver.get_stored_spans() == [UNIVERSITY, (3, 5, "LOC")]


@pytest.mark.parametrize("keys", [("Ctrl+2",), ("/", "2")])
def test_alternative_replaces_suggestion_and_keeps_numbers(window_driver, keys):
    state = open_sentence(window_driver)
    assert UNIVERSITY in window_driver.get_drawn_spans(0)
    set_candidates(state, UNIVERSITY, (7, 9, "PER"), (3, 5, "LOC"), (2, 3, "PER"))
    window_driver.press_keys(*keys)
    assert window_driver.get_stored_spans() == [(3, 5, "LOC")]
    assert UNIVERSITY not in window_driver.get_drawn_spans(0)
    items = window_driver.project_view.alternative_bar.items
    assert [item.key + item.text for item in items] == ["1在", "2北京", "3读书"]


def test_hiding_suggestions_hides_alternatives(window_driver):
    state = open_sentence(window_driver)
    set_candidates(state, (3, 5, "LOC"))
    window_driver.window.commands.run_command("hide-suggestions")
    window_driver.press_keys("Ctrl+1")
    assert window_driver.project_view.alternative_bar.items == []
    assert window_driver.get_stored_spans() == []


def test_enter_confirms_only_clicked_alternative(window_driver):
    state = open_sentence(window_driver, "今天天气很好。")
    set_candidates(state, (0, 2, "PER"), (2, 4, "LOC"))
    bar = window_driver.project_view.alternative_bar
    point = bar.layout_items()[1][1].center().toPoint()
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=point)
    window_driver.press_keys("Return")
    assert (window_driver.get_stored_spans(), state.reviewed_count) == ([(2, 4, "LOC")], 1)


def test_word_wise_selection_gets_likeliest_label(window_driver):
    open_sentence(window_driver, "我们喜欢上海。")
    window_driver.press_keys("Ctrl+Right", "Ctrl+Right", "Ctrl+Shift+Right", "Space")
    assert window_driver.get_stored_spans() == [(4, 6, "LOC")]


def test_run_of_boundary_keys_is_one_undo_step(window_driver):
    open_sentence(window_driver, "我们喜欢上海天气。", Span(4, 6, "LOC"))
    window_driver.press_keys("Tab", "Ctrl+]", "Ctrl+{", "[")
    assert window_driver.get_stored_spans() == [(2, 7, "LOC")]
    window_driver.press_keys("Ctrl+Z")
    assert window_driver.get_stored_spans() == [(4, 6, "LOC")]


def test_redrawing_with_same_label_keeps_id_and_link(window_driver):
    state = open_sentence(window_driver, TEXT, Span(3, 5, "ORG", link="Q1"))
    span_id = get_stored_span(state).id
    window_driver.drag_select(3, 7)
    window_driver.press_keys(get_label_key(state, "ORG"))
    span = get_stored_span(state)
    assert (span.key[:3], span.id, span.link) == (UNIVERSITY, span_id, "Q1")


def test_nest_command_adds_span_of_same_label(window_driver):
    open_sentence(window_driver, TEXT, Span(*UNIVERSITY))
    window_driver.drag_select(3, 5)
    window_driver.press_keys("Ctrl+Shift+L")
    assert window_driver.get_stored_spans() == [UNIVERSITY, (3, 5, "ORG")]


@pytest.mark.parametrize(
    ("edge", "target", "expected"), [(7, 9, (3, 9)), (3, 5, (5, 7)), (7, 0, (3, 4))]
)
def test_dragging_edge_resizes_focused_span(window_driver, edge, target, expected):
    state = open_sentence(window_driver, TEXT, Span(*UNIVERSITY, link="Q1"))
    state.focus_span(get_stored_span(state))
    viewport, button = window_driver.canvas.viewport(), Qt.MouseButton.LeftButton
    start, end = (window_driver.get_point(offset).toPoint() for offset in (edge, target))
    QTest.mouseMove(viewport, (QPointF(start) + QPointF(0, 1)).toPoint())
    QTest.mouseMove(viewport, start)
    assert viewport.cursor().shape() == Qt.CursorShape.SizeHorCursor
    QTest.mousePress(viewport, button, pos=start)
    QTest.mouseMove(viewport, end)
    QTest.mouseRelease(viewport, button, pos=end)
    assert (get_stored_span(state).key[:2], get_stored_span(state).link) == (expected, "Q1")


def test_tab_wraps_within_sentence(window_driver):
    spans = Span(0, 2, "PER"), Span(*UNIVERSITY), Span(10, 12, "PER")
    state = open_sentence(window_driver, TEXT + "李四来了。", *spans)
    window_driver.press_keys("Tab", "Tab", "Tab")
    assert state.get_focused_span() == spans[0]
    window_driver.press_keys("Shift+Tab")
    assert state.get_focused_span() == spans[1]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (("s", "1"), "手术名称"),
        (("z", "l", "Space"), "重量"),
        (("c", "h", "o", "n", "g", "Return"), "重量"),
        (("d", "n", "1"), "Drug name"),
        (("x", "x", "Return", "Esc"), "ORG"),
    ],
)
def test_picker_finds_label_by_name_or_pinyin(window_driver, keys, expected):
    state = open_sentence(window_driver, TEXT, Span(*UNIVERSITY))
    for name in ("疾病", "手术名称", "重量", "Drug name"):
        state.apply_change(labels.add_label(state.project, name))
    state.focus_span(get_stored_span(state))
    window_driver.press_keys("'", *keys)
    assert window_driver.get_stored_spans() == [(3, 7, expected)]
    assert window_driver.canvas.hasFocus()
    assert state.reviewed_count == 0


def test_keystroke_benchmark_reaches_gold(tmp_path):
    records = [
        {"text": "口服阿司匹林。", "label": [[2, 6, "药物"]]},
        {
            "text": "左肺下叶感染。伴发热。",
            "label": [[0, 4, "部位"], [0, 2, "部位"], [5, 9, "症状"]],
        },
    ]
    gold_path = tmp_path / "gold.jsonl"
    gold_path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    script = Path(__file__).parents[2] / "benchmarks" / "keystrokes.py"
    result = subprocess.run([sys.executable, script, gold_path], capture_output=True, check=True)
    totals = json.loads(result.stdout.splitlines()[-1])
    assert totals["keys"] >= totals["corrections"] >= 4
