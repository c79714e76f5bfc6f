from PySide6.QtTest import QTest

from annotator.domain.spans import Span
from annotator.operations import annotations, notes
from annotator.project import Project
from annotator.ui.dialogs.label_editor import LabelEditor
from annotator.ui.panels.notes import NoteDialog


def test_notes_and_flags_are_written_listed_and_undone(window_driver):
    window_driver.open_project("张三来了。李四走了。")
    window_driver.press_keys("Ctrl+B")
    window_driver.drag_select(5, 7)
    window_driver.press_keys("Ctrl+Shift+N")
    dialog = window_driver.wait_for_dialog(NoteDialog)
    dialog.editor.setPlainText("<b>人名</b>？")
    dialog.primary_button.click()
    written = [
        (n.start, n.end, n.text, n.flagged)
        for n in notes.list_notes(window_driver.project_state.project)
    ]
    assert written == [(0, 5, "", True), (5, 7, "<b>人名</b>？", False)]
    assert "<b>人名</b>？" in window_driver.project_view.note_bar.note_label.text()
    window_driver.window.activateWindow()
    window_driver.wait_until(window_driver.window.isActiveWindow)
    window_driver.press_keys("Ctrl+Shift+B", "Down")
    assert window_driver.project_state.cursor.index == 0
    window_driver.press_keys("Ctrl+Z")
    assert len(window_driver.project_view.note_panel.list_model.notes) == 1
    assert not window_driver.project_view.note_bar.isVisible()


def test_history_panel_returns_to_earlier_action(window_driver):
    window_driver.open_project("张三和李四和王五")
    for start in (0, 3, 6):
        window_driver.drag_select(start, start + 2)
        window_driver.press_keys("1")
    window_driver.press_keys("Ctrl+Shift+H", "Down", "Down", "Down")
    panel = window_driver.project_view.history_panel
    panel.return_button.click()
    assert window_driver.get_stored_spans() == [(0, 2, "PER")]
    assert panel.list_model.index(0).data().startswith("Undone: add a span")


def test_history_jump_does_not_undo_unlisted_actions(window_driver):
    window_driver.open_project("张三和李四").drag_select(0, 2)
    window_driver.press_keys("1", "Ctrl+Shift+H", "Down", "Down")
    with Project(window_driver.path) as other_project:
        annotations.accept_span(other_project, 1, Span(3, 5, "PER"))
    row_count = window_driver.project_view.history_panel.list_model.rowCount()
    window_driver.project_view.history_panel.return_button.click()
    assert window_driver.get_stored_spans() == [(0, 2, "PER"), (3, 5, "PER")]
    assert window_driver.project_view.history_panel.list_model.rowCount() == row_count + 1


def test_dialogs_close_with_project(window_driver):
    window_driver.open_project("张三来了。").press_keys("Ctrl+Shift+N")
    dialog = window_driver.wait_for_dialog(NoteDialog)
    window_driver.window.set_project(None)
    assert dialog.isHidden()


def test_guideline_is_saved_on_close_and_displayed_as_plain_text(window_driver):
    window_driver.open_project("张三在北京")
    assert not window_driver.project_view.guideline_panel.isVisible()
    window_driver.press_keys("Ctrl+L")
    editor = window_driver.wait_for_dialog(LabelEditor)
    window_driver.wait_until(editor.isActiveWindow)
    for index, text in enumerate(("<b>names</b>", "places")):
        editor.list_view.setFocus()
        editor.list_view.setCurrentRow(index)
        editor.guideline_edit.setFocus()
        QTest.keyClicks(editor.guideline_edit, text)
    editor.reject()
    get_guideline_text = window_driver.project_view.guideline_panel.toPlainText
    assert "PER <b>names</b>" in get_guideline_text() and "LOC places" in get_guideline_text()
    window_driver.drag_select(3, 5)
    window_driver.window.commands.run_command("label-2")
    assert "names" not in get_guideline_text() and "places" in get_guideline_text()


def test_invalid_key_does_not_discard_later_guideline_edit(window_driver):
    window_driver.open_project("张三在北京").press_keys("Ctrl+L")
    editor = window_driver.wait_for_dialog(LabelEditor)
    window_driver.wait_until(editor.isActiveWindow)
    for field, text in ((editor.key_edit, "2"), (editor.guideline_edit, "names")):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)
    assert "already belongs" in editor.error_label.text()
    editor.accept()
    assert "PER names" in window_driver.project_view.guideline_panel.toPlainText()
