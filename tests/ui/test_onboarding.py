"""Onboarding UI: key hints, layer switches and notices, including on a small screen."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from annotator import demo
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.linking import knowledge_base_import
from annotator.operations import labels
from annotator.ui.dialogs.about_dialog import AboutDialog
from annotator.ui.dialogs.command_palette import CommandPalette
from annotator.ui.panels.notes import NoteDialog


def click_entry(entries, row):
    middle = entries.visualItemRect(entries.item(row)).center()
    QTest.mouseClick(entries.viewport(), Qt.MouseButton.LeftButton, pos=middle)


def test_legend_and_hints_reflect_enabled_layers(window_driver):
    project_view = window_driver.open_project("很好用下次还来").project_view
    window_driver.drag_select(0, 2)
    click_entry(project_view.legend.list_view, 2)
    assert window_driver.get_stored_spans() == [(0, 2, "ORG")]
    assert "add a mark" not in dict(project_view.hint_bar.hints).values()
    for layer in (Layer.ENTITIES, Layer.PUNCTUATION, Layer.ENTITIES):
        # The first click is ignored because it would disable the only layer.
        project_view.header.layer_toggles[layer].click()
    assert window_driver.project_state.layers == {Layer.PUNCTUATION}
    assert not QApplication.activeModalWidget()
    assert dict(project_view.hint_bar.hints)[", . ?"] == "add a mark"
    assert "1–9" not in dict(project_view.hint_bar.hints)
    window_driver.click_canvas(window_driver.get_point(3))
    click_entry(project_view.legend.list_view, 4)
    assert (3, 3, "！") in window_driver.get_stored_spans()


def test_enabling_layer_explains_progress_reset(window_driver):
    project_view = window_driver.open_project(
        Record("张三来了。", (Span(0, 2, "PER"),), True)
    ).project_view
    window_driver.window.resize(900, 600)
    project_view.header.layer_toggles[Layer.TIME].click()
    assert window_driver.project_state.reviewed_count == 0
    assert "Your work is kept" in project_view.notification.text()
    assert project_view.pages.rect().contains(project_view.notification.geometry())


def test_full_sidebar_fits_small_screen(window_driver):
    spans = Span(0, 2, "EXPLICIT", Layer.TIME), Span(2, 4, "LOC")
    project_state = window_driver.open_project(
        Record("昨天海南下雨。", spans), layers=Layer
    ).project_state
    assert window_driver.project_view.graph_prompt.isVisible()
    project_state.apply_change(
        knowledge_base_import.import_knowledge_base(
            project_state.project, [demo.KNOWLEDGE_BASE_PATH]
        ).change
    )
    for index in range(20):
        project_state.apply_change(
            labels.add_label(project_state.project, f"<b>很长的标签名称{index}</b>")
        )
    project_state.apply_change(
        labels.update_label(
            project_state.project, replace(project_state.project.labels()[0], guideline="人")
        )
    )
    assert window_driver.project_view.guideline_panel.isVisible()
    assert not window_driver.project_view.graph_prompt.isVisible()
    assert "<b>" not in window_driver.project_view.legend.list_view.item(10).toolTip()
    for span in project_state.get_displayed_spans(0):
        project_state.focus_span(span)
        QApplication.processEvents()
        assert window_driver.window.minimumSizeHint().height() <= 690


@pytest.mark.parametrize("zoom", [1, 1.3])
def test_partial_repaint_matches_full_repaint(window_driver, zoom):
    window = window_driver.open_project("张三在北京大学。\n李四去了上海。王五也去了。\n" * 3).window
    window_driver.canvas.set_zoom(zoom)
    viewport = window_driver.canvas.viewport()
    keys = ["Shift+Right", "Shift+Down", "Shift+Down", "Esc", "Shift+Right", "1", "]", "Ctrl+B"]
    for key in [*keys, "Down", "Ctrl+Z", "Del", "Ctrl+End", "Return", "Return", "Ctrl+Home"]:
        window_driver.press_keys(key)
        window_driver.project_view.notification.hide()
        QTest.qWait(1)
        corner = viewport.mapTo(window, QPoint())
        area = *corner.toTuple(), *viewport.size().toTuple()
        partial_repaint = window.screen().grabWindow(window.winId(), *area).toImage()
        viewport.repaint()
        assert partial_repaint == window.screen().grabWindow(window.winId(), *area).toImage(), key


def test_palette_finds_command_by_menu_name(window_driver):
    window_driver.press_keys("Ctrl+K")
    palette = window_driver.wait_for_dialog(CommandPalette)
    QTest.keyClicks(palette.query_edit, "help about")
    QTest.keyClick(palette.query_edit, Qt.Key.Key_Return)
    assert any(
        "Version" in label.text()
        for label in window_driver.wait_for_dialog(AboutDialog).findChildren(QLabel)
    )


def test_enter_activates_focused_button(window_driver):
    window_driver.open_project("张三来了。").window.commands.run_command("note")
    dialog = window_driver.wait_for_dialog(NoteDialog)
    window_driver.wait_until(dialog.editor.hasFocus)
    QTest.keyClicks(dialog.editor, "not wanted")
    while dialog.focusWidget() in (dialog.editor, dialog.primary_button):
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Tab)
    QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
    assert not dialog.isVisible() and window_driver.project_state.document_model.notes == []
