"""The suggestion loop with real models, and stable suggestions in the current sentence."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from annotator.domain.spans import Span, State
from annotator.operations import annotations, labels
from annotator.ui.state.suggestion_store import SentenceSuggestions, merge_suggestions

SPACE_PROBE_TEXT = "望舒三号已经升空。\n人们都说望舒三号飞得很稳。\n今晚望舒三号还要变轨。"


def add_label(window_driver, name):
    window_driver.project_state.apply_change(
        labels.add_label(window_driver.project_state.project, name, key="t")
    )


def test_enter_confirms_drawn_spans_and_advances_through_documents(window_driver):
    window_driver.open_project("王小明在北京工作。", "他去了上海。").wait_for_suggestions()
    drawn = window_driver.get_drawn_spans(0)
    assert (4, 6, "LOC") in drawn
    window_driver.press_keys("Return")
    assert window_driver.project_state.document_model.document.text == "他去了上海。"
    assert (
        window_driver.project_view.status_bar.progress_label.text() == "1 of 2 sentences reviewed"
    )
    window_driver.press_keys("Ctrl+PgUp")
    assert window_driver.get_stored_spans() == drawn
    window_driver.press_keys("Shift+Return")
    assert window_driver.project_state.reviewed_count == 0

    auto_repeat_event = QKeyEvent(
        QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier(0), "\r", True
    )
    window_driver.wait_for_suggestions()
    QApplication.sendEvent(window_driver.canvas, auto_repeat_event)
    assert window_driver.project_state.reviewed_count == 0


def test_enter_needs_second_press_while_suggestions_are_pending(window_driver):
    window_driver.open_project("王小明在北京工作。").press_keys("Return")
    assert window_driver.project_state.reviewed_count == 0
    window_driver.press_keys("Return")
    assert (window_driver.project_state.reviewed_count, window_driver.get_stored_spans()) == (1, [])


def test_enter_first_scrolls_current_sentence_into_view(window_driver):
    window_driver.open_project("他去了上海。\n" * 100).wait_for_suggestions()
    window_driver.canvas.scroll_by(2000)
    window_driver.press_keys("Return")
    assert window_driver.project_state.reviewed_count == 0
    assert window_driver.canvas.is_current_visible() is True
    window_driver.press_keys("Return")
    assert window_driver.project_state.reviewed_count == 1


def test_new_label_is_suggested_in_later_sentences_after_worker_crash(window_driver):
    window_driver.open_project(SPACE_PROBE_TEXT).wait_for_suggestions()
    add_label(window_driver, "航天 器")
    window_driver.drag_select(0, 4)
    window_driver.press_keys("t")
    window_driver.wait_until(lambda: (14, 18, "航天 器") in window_driver.get_drawn_spans(1))
    window_driver.project_view.suggester.model_supervisor.suggestion_worker.process.kill()
    window_driver.press_keys("Down", "Down")
    window_driver.drag_select(26, 30)
    window_driver.press_keys("t")
    window_driver.project_state.set_suggestions({})
    window_driver.wait_until(lambda: (14, 18, "航天 器") in window_driver.get_drawn_spans(1))
    assert window_driver.get_stored_spans() == [(0, 4, "航天 器"), (26, 30, "航天 器")]


def test_current_sentence_suggestions_are_frozen_until_cursor_leaves(window_driver):
    window_driver.open_project(SPACE_PROBE_TEXT).wait_for_suggestions()
    add_label(window_driver, "航天器")
    window_driver.press_keys("Down")
    before, project_state = window_driver.get_drawn_spans(1), window_driver.project_state
    annotations.accept_span(
        project_state.project, project_state.document_model.document.id, Span(0, 4, "航天器")
    )
    window_driver.project_view.suggester.model_supervisor.request_suggestions(
        [sentence.id for sentence in project_state.document_model.sentences]
    )
    window_driver.wait_until(lambda: (26, 30, "航天器") in window_driver.get_drawn_spans(2))
    assert window_driver.get_drawn_spans(1) == before
    window_driver.press_keys("Down")
    assert (14, 18, "航天器") in window_driver.get_drawn_spans(1)


def test_decision_immediately_hides_conflicting_suggestions():
    outer, inner = (Span(0, end, "X", state=State.SUGGESTED) for end in (4, 2))
    confirmed, rejected = Span(0, 3, "X"), Span(0, 4, "X", state=State.REJECTED)
    assert merge_suggestions([confirmed], SentenceSuggestions((outer,))) == [confirmed]
    assert merge_suggestions([rejected], SentenceSuggestions((outer, inner))) == [inner]
    # Nesting that the model predicted is preserved.
    assert merge_suggestions(
        [confirmed], SentenceSuggestions((outer,), frozenset({confirmed.key}))
    ) == [outer, confirmed]
    assert merge_suggestions([Span(0, 2, "X")], SentenceSuggestions((outer, inner))) == [
        outer,
        Span(0, 2, "X"),
    ]
