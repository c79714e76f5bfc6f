from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTableView

from annotator.domain.records import Record
from annotator.domain.spans import Span, State
from annotator.ui.list_views import ITEM_HEIGHT


def wait_for_search(window_driver):
    panel = window_driver.project_view.search_panel
    window_driver.wait_until(
        lambda: not panel.search_client.running_query and not panel.form.debounce_timer.isActive()
    )
    return panel


def submit_search(window_driver, text, *, regex=False):
    window_driver.press_keys("Ctrl+Shift+F")
    form = window_driver.project_view.search_panel.form
    form.regex_toggle.setChecked(regex)
    form.text_edit.selectAll()
    form.text_edit.insert(text)
    window_driver.press_keys("Return")


def select_option(combo_box, title):
    combo_box.setCurrentText(title)
    assert combo_box.currentText() == title
    combo_box.activated.emit(combo_box.currentIndex())


def test_selecting_hit_navigates_to_it_and_reflects_labeling(window_driver):
    window_driver.open_project("上海很大。", "😀他在北京。她也在北京。")
    submit_search(window_driver, "北京")
    panel = wait_for_search(window_driver)
    assert panel.summary_label.text() == "Hits: 2"
    window_driver.press_keys("Down", "Down")
    assert window_driver.project_state.document_model.document.id == 2
    assert window_driver.project_state.cursor.anchor == 9
    assert window_driver.project_state.get_selected_text() == "北京"
    window_driver.press_keys("Return", "2")
    assert window_driver.get_stored_spans() == [(9, 11, "LOC")]
    assert [hit.span for hit in panel.hit_model.hits] == [None, Span(9, 11, "LOC")]


def test_enter_on_hit_focuses_canvas_on_macos(window_driver, monkeypatch):
    submit_search(window_driver.open_project("他在北京。"), "北京")
    wait_for_search(window_driver).list_view.selectRow(0)
    # Simulate the macOS behavior.
    monkeypatch.setattr(QTableView, "keyPressEvent", lambda _, event: event.ignore())
    window_driver.press_keys("Return")
    assert window_driver.canvas.hasFocus()


def test_caret_moves_past_hit_ending_between_sentences(window_driver):
    submit_search(window_driver.open_project("上海很大。\n\n北京也是。"), r"。\s", regex=True)
    wait_for_search(window_driver).list_view.selectRow(0)
    assert window_driver.project_state.get_selected_text() == "。\n"
    window_driver.press_keys("Return", "Right", "Right")
    assert window_driver.project_state.cursor.index == 1


def test_label_all_previews_allows_exclusions_and_is_one_undo_step(window_driver):
    window_driver.open_project("苹果发布了手机。他吃了苹果。苹果涨价了。她买了苹果。苹果很赚钱。")
    window_driver.drag_select(0, 2)
    window_driver.press_keys("3", "Ctrl+Shift+A")
    panel = wait_for_search(window_driver)
    assert panel.hit_model.check_states == [None, True, True, True, True]
    window_driver.press_keys("Down", "Down", "Space")
    fourth = QPoint(15, 3 * ITEM_HEIGHT + 10)
    QTest.mouseClick(panel.list_view.viewport(), Qt.MouseButton.LeftButton, pos=fourth)
    assert panel.apply_button.text() == "Apply to 2"
    assert window_driver.get_stored_spans() == [(0, 2, "ORG")]
    window_driver.press_keys("Ctrl+Return")
    assert window_driver.get_stored_spans() == [(0, 2, "ORG"), (14, 16, "ORG"), (26, 28, "ORG")]
    window_driver.press_keys("Ctrl+Z")
    assert window_driver.get_stored_spans() == [(0, 2, "ORG")]


def test_doubtful_hits_stay_checked_and_annotated_hits_start_unchecked(window_driver):
    annotated = Record("北京银行", (Span(0, 4, "ORG"),))
    window_driver.open_project("会议将在北京举行。她毕业于北京大学。", annotated)
    window_driver.drag_select(4, 6)
    window_driver.press_keys("Ctrl+Shift+A", "2")
    panel = wait_for_search(window_driver)
    window_driver.wait_until(lambda: panel.hit_model.doubtful_rows)
    assert panel.hit_model.check_states == [True, True, False]
    assert [panel.hit_model.format_status(n) for n in (0, 1)] == ["", "? doubtful"]
    panel.uncheck_doubtful_button.click()
    panel.apply_button.click()
    assert window_driver.get_stored_spans() == [(4, 6, "LOC")]


def test_spans_found_by_label_are_linked_relabeled_and_removed(window_driver):
    window_driver.open_project(
        Record("北京，北京", (Span(0, 2, "ORG", link="Q956"), Span(3, 5, "ORG")))
    )
    window_driver.press_keys("Ctrl+Shift+F")
    select_option(window_driver.project_view.search_panel.form.label_combo, "ORG")
    panel = wait_for_search(window_driver)
    select_option(panel.action_combo, "Link to Q956")
    panel.apply_button.click()
    assert [hit.span.link for hit in panel.hit_model.hits] == ["Q956"] * 2
    select_option(panel.action_combo, "Remove the spans")
    panel.apply_button.click()
    assert len(window_driver.get_stored_spans(State.REJECTED)) == 2
    window_driver.press_keys("Ctrl+Z")
    select_option(panel.action_combo, "Label as ORG")
    assert not panel.apply_button.isEnabled()


def test_slow_regex_can_be_stopped_and_invalid_regex_is_reported(window_driver):
    window_driver.open_project("啊" * 60 + "！")
    submit_search(window_driver, "啊")
    panel = wait_for_search(window_driver)
    submit_search(window_driver, "(啊+)+$", regex=True)
    QTest.qWait(200)
    process = panel.search_client.ensure_worker().process
    assert panel.stop_button.isVisible()
    window_driver.press_keys("Esc")
    assert not process.is_alive()
    assert panel.summary_label.text().startswith("Stopped")
    submit_search(window_driver, "(啊", regex=True)
    assert "not a regular expression" in wait_for_search(window_driver).summary_label.text()
    submit_search(window_driver, "(啊+)+$", regex=True)
    QTest.qWait(200)
    submit_search(window_driver, "！")
    assert len(wait_for_search(window_driver).hit_model.hits) == 1
    window_driver.press_keys("Esc")
    assert window_driver.canvas.hasFocus() and not panel.isVisible()
