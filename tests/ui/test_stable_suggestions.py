"""Actions in a sentence add no suggestion to it, and undo restores the display and the focus."""

from dataclasses import replace

import pytest

from annotator.domain.layers import Layer
from annotator.domain.spans import Span, State
from annotator.operations import labels
from annotator.sessions import quality
from annotator.sessions.queue import SessionConfig
from annotator.ui.controllers.suggestions import ConfidenceFloorDialog
from annotator.ui.state.suggestion_store import SentenceSuggestions

TEXT = "王小明在北京工作。李红去了上海。"
PERSON, PLACE = (0, 3, "PER"), (4, 6, "LOC")


def inject_suggestions(driver, *keys, confidence=0.9):
    """Replace the current sentence's suggestions, so that a test is independent of the model."""
    state = driver.project_state
    spans = tuple(Span(*key, state=State.SUGGESTED, confidence=confidence) for key in keys)
    injected = {state.sentence.id: SentenceSuggestions(spans)}
    state.set_suggestions(state.suggestions.by_sentence | injected)


def press_and_wait(driver, *keys):
    """Press `keys`, and wait for the model's reply to the last action."""
    signal = driver.project_view.suggester.suggestions_received
    with driver.qtbot.waitSignal(signal, timeout=60_000):
        driver.press_keys(*keys)


def get_displayed(driver, index=0):
    return [span.key[:3] for span in driver.project_state.get_displayed_spans(index)]


def move_span(driver, start, end):
    span = driver.project_state.get_focused_span()
    moved = replace(span, start=start, end=end, confidence=None)
    driver.project_state.confirm_span(moved, replaces=span, coalesce=True)


@pytest.fixture
def driver(window_driver):
    window_driver.open_project(TEXT, "他去了广州。").wait_for_suggestions()
    return window_driver


def test_labelling_changes_later_sentences_but_not_the_current_one(window_driver):
    driver = window_driver.open_project("望舒三号升空，望舒三号入轨。\n人们都说望舒三号飞得很稳。")
    state = driver.project_state
    state.apply_change(labels.add_label(state.project, "航天器", key="t"))
    driver.wait_for_suggestions()
    inject_suggestions(driver, (11, 13, "ORG"))
    state.select_range(0, 4)
    driver.press_keys("t")
    driver.wait_until(lambda: (19, 23, "航天器") in get_displayed(driver, 1))
    state.go_to_sentence(1)
    state.go_to_sentence(0)
    assert get_displayed(driver) == [(0, 4, "航天器"), (11, 13, "ORG")]


def test_rejection_adds_no_suggestion(driver):
    inject_suggestions(driver, (3, 6, "LOC"))
    press_and_wait(driver, "Tab", "Del")
    assert get_displayed(driver) == []


def test_typing_a_mark_adds_no_other_mark(window_driver):
    text = "今天天气很好我们去公园散步然后一起吃饭晚上再看电影"
    driver = window_driver.open_project(text, layers={Layer.PUNCTUATION})
    driver.wait_for_suggestions()
    inject_suggestions(driver)
    press_and_wait(driver, "Right", "Right", ",")
    assert get_displayed(driver) == [(2, 2, "，")]


def test_removed_suggestion_returns_only_with_undo(driver):
    inject_suggestions(driver, PERSON, PLACE)
    driver.project_state.select_range(3, 5)
    driver.project_state.confirm_span(Span(3, 5, "ORG"))
    displays = [[PERSON, PLACE], [PERSON, (3, 5, "ORG")], [PERSON]]
    for key, index in (("Del", 2), ("Ctrl+Z", 1), ("Ctrl+Z", 0), ("Ctrl+Y", 1), ("Ctrl+Y", 2)):
        press_and_wait(driver, key)
        assert get_displayed(driver) == displays[index]


def test_coalesced_resize_removes_only_what_its_result_replaces(driver):
    inject_suggestions(driver, PERSON, PLACE)
    driver.press_keys("Tab")
    move_span(driver, 0, 5)
    assert get_displayed(driver) == [(0, 5, "PER")]
    move_span(driver, 3, 4)
    assert get_displayed(driver) == [(3, 4, "PER"), PLACE]
    driver.press_keys("Ctrl+Z")
    assert get_displayed(driver) == [PERSON, PLACE]
    assert driver.project_state.get_focused_span().key[:3] == PERSON
    driver.press_keys("Ctrl+Y")
    assert get_displayed(driver) == [(3, 4, "PER"), PLACE]


def test_resizing_an_inner_suggestion_keeps_the_outer_one(driver):
    inject_suggestions(driver, (0, 8, "ORG"), PLACE)
    driver.press_keys("Tab", "Tab")
    move_span(driver, 3, 6)
    assert get_displayed(driver) == [(0, 8, "ORG"), (3, 6, "LOC")]


def test_undo_of_enter_restores_suggestions_in_the_previous_document(driver):
    press_and_wait(driver, "Return")
    driver.wait_for_suggestions()
    inject_suggestions(driver, (12, 13, "ORG"))
    press_and_wait(driver, "Return")
    press_and_wait(driver, "Ctrl+Z")
    assert get_displayed(driver, 1) == [(12, 13, "ORG")]


def test_merged_sentences_keep_their_suggestions(driver):
    state = driver.project_state
    inject_suggestions(driver, PERSON)
    state.go_to_sentence(1)
    inject_suggestions(driver, (12, 13, "ORG"))
    state.confirm_span(Span(7, 10, "ORG"))
    assert get_displayed(driver) == [PERSON, (7, 10, "ORG"), (12, 13, "ORG")]
    driver.press_keys("Ctrl+Z")
    assert get_displayed(driver) == [PERSON]


def test_dictionary_applies_to_an_edited_sentence(driver, tmp_path):
    state = driver.project_state
    state.apply_change(labels.add_label(state.project, "活动"))
    press_and_wait(driver, "Tab", "Space")
    path = tmp_path / "词表.txt"
    path.write_text("工作\n", encoding="utf-8")
    state.apply_change(
        labels.add_dictionary(state.project, state.labels[Layer.ENTITIES, "活动"], path)
    )
    driver.wait_until(lambda: (6, 8, "活动") in get_displayed(driver))


def test_undo_focuses_the_inner_of_two_spans_with_the_same_start(driver):
    inject_suggestions(driver, (4, 8, "ORG"), PLACE)
    driver.press_keys("Tab", "Tab", "Del", "Ctrl+Z")
    assert driver.project_state.get_focused_span().key[:3] == PLACE


def test_undo_of_a_new_span_selects_its_text(driver):
    driver.project_state.confirm_span(Span(6, 8, "ORG"))
    driver.press_keys("Ctrl+Z")
    assert driver.project_state.cursor.selection == (6, 8)


def test_reject_all_is_one_action_and_keeps_confirmed_spans(driver):
    inject_suggestions(driver, PERSON, PLACE, (6, 8, "ORG"))
    press_and_wait(driver, "Tab", "Space", "Shift+Del")
    assert get_displayed(driver) == [PERSON]
    assert driver.get_stored_spans(State.REJECTED) == [PLACE, (6, 8, "ORG")]
    driver.press_keys("Ctrl+Z")
    assert get_displayed(driver) == [PERSON, PLACE, (6, 8, "ORG")]


def test_first_look_statistics_count_the_suggestions_before_the_edits(driver):
    inject_suggestions(driver, PERSON, PLACE, (6, 8, "ORG"), (3, 4, "ORG"))
    press_and_wait(driver, "Tab", "Space", "Shift+Del")
    driver.press_keys("Return")
    outcomes = quality.read_outcomes(driver.project_state.project, Layer.ENTITIES)
    assert quality.score_outcomes(outcomes).overall.precision == 0.25


def test_enter_confirms_no_hidden_suggestion(driver):
    bar = driver.project_view.suggestion_filter_bar
    inject_suggestions(driver, PERSON, PLACE)
    driver.press_keys("Tab", "Space")
    driver.window.commands.run_command("hide-suggestions")
    assert bar.isVisible()
    assert driver.get_drawn_spans(1) == []
    assert driver.project_state.get_alternatives().candidates == ()
    driver.press_keys("Return")
    assert driver.project_state.reviewed_count == 1
    assert driver.get_stored_spans() == [PERSON]
    driver.window.commands.run_command("hide-suggestions")
    assert not bar.isVisible()
    assert (13, 15, "LOC") in driver.get_drawn_spans(1)


def test_floor_applies_at_once_and_is_undoable(driver):
    inject_suggestions(driver, PERSON, PLACE, confidence=0.5)
    driver.press_keys("Tab", "Space")
    driver.window.commands.run_command("confidence-floor")
    dialog = driver.wait_for_dialog(ConfidenceFloorDialog)
    dialog.percent_spin_box.setValue(60)
    dialog.primary_button.click()
    assert driver.get_drawn_spans(0) == [PERSON]
    assert "60%" in driver.project_view.suggestion_filter_bar.message_label.text()
    driver.window.commands.run_command("undo")
    assert driver.get_drawn_spans(0) == [PERSON, PLACE]


@pytest.mark.parametrize(("confidence", "word"), [(0.69, "Doubtful"), (0.7, "Suggested")])
def test_side_panel_names_a_doubtful_suggestion(driver, confidence, word):
    inject_suggestions(driver, PERSON, confidence=confidence)
    driver.press_keys("Tab")
    assert driver.project_view.span_panel.state_label.text().startswith(word)


def test_session_says_unsure_only_beside_a_doubtful_suggestion(window_driver):
    driver = window_driver.open_project(*(f"王小明在北京工作了{n}年。" for n in range(30)))
    session, bar = driver.project_view.session_controller, driver.project_view.queue_bar
    session.start_session(SessionConfig())
    driver.wait_until(session.get_item_at_cursor)
    while session.get_sampling_method().name != "UNCERTAINTY":
        session.skip_item()
        driver.wait_until(session.get_item_at_cursor)
    for confidence, is_unsure in ((0.99, False), (0.5, True)):
        inject_suggestions(driver, PERSON, confidence=confidence)
        assert ("unsure" in bar.prompt_label.text()) is is_unsure
