"""Canvas selection and drawing: offsets, line wrapping, label chips and scrolling."""

import random
from itertools import combinations, pairwise

from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QMenu

from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.operations import annotations
from annotator.ui.canvas.sentence_layout import SentenceLayout

FAMILY_EMOJI = "👨‍👩‍👧‍👦"


def test_astral_characters_do_not_shift_drag_offsets(window_driver):
    window_driver.open_project("😀𠮷田在北京工作").drag_select(4, 6)
    window_driver.press_keys("2")
    assert window_driver.get_stored_spans() == [(4, 6, "LOC")]
    row = window_driver.canvas.text_viewport.get_row(0)
    (box,) = next(shape for shape in row.shapes if shape.span.start == 4).boxes
    line = row.layout.lineAt(0)
    assert abs(box.left() - line.cursorToX(6)[0]) < 3  # 北 is at UTF-16 offset 6.
    assert abs(box.right() - line.cursorToX(8)[0]) < 3


def test_selection_never_splits_emoji(window_driver):
    window_driver.open_project(f"{FAMILY_EMOJI}在北京").press_keys("Shift+Right")
    assert window_driver.project_state.get_selected_text() == FAMILY_EMOJI
    window_driver.press_keys("Esc", "Right", "Shift+Right", "Shift+Right", "2", "{", "{")
    assert window_driver.get_stored_spans() == [(0, len(FAMILY_EMOJI) + 3, "LOC")]
    row = window_driver.canvas.text_viewport.get_row(0)
    hit_offsets = {row.find_offset_at(QPointF(x, 20)) for x in range(150)}
    assert not hit_offsets & set(range(1, len(FAMILY_EMOJI)))


def test_crlf_counts_as_two_characters(window_driver):
    window_driver.open_project("张三来了。\r\n李四走了。").drag_select(7, 9)
    window_driver.press_keys("1")
    assert window_driver.get_stored_spans() == [(7, 9, "PER")]


def test_span_across_line_wrap_is_drawn_on_both_lines(window_driver):
    window_driver.open_project("天" * 80)
    wrap = window_driver.canvas.text_viewport.get_row(0).layout.lineAt(1).textStart()
    window_driver.drag_select(wrap - 2, wrap + 2)
    window_driver.press_keys("3")
    assert window_driver.get_stored_spans() == [(wrap - 2, wrap + 2, "ORG")]
    (shape,) = [
        shape
        for shape in window_driver.canvas.text_viewport.get_row(0).shapes
        if shape.span == window_driver.project_state.get_focused_span()
    ]
    assert shape.boxes[0].bottom() < shape.boxes[1].top()


def test_drag_selects_characters_and_double_click_selects_word(window_driver):
    window_driver.open_project("林舟随后表示").drag_select(0, 2)
    assert window_driver.project_state.get_selected_text() == "林舟"
    position = (window_driver.get_point(4) + QPointF(8, 0)).toPoint()
    QTest.mouseDClick(window_driver.canvas.viewport(), Qt.MouseButton.LeftButton, pos=position)
    window_driver.wait_until(lambda: window_driver.project_state.get_selected_text() == "表示")


def test_cross_sentence_span_merges_sentences_until_undone(window_driver):
    window_driver.open_project("他读了你好。再见这本书。完。").drag_select(3, 8)
    window_driver.press_keys("3")
    assert window_driver.get_stored_spans() == [(3, 8, "ORG")]
    assert window_driver.project_state.sentence_count == 2
    assert window_driver.project_state.get_selected_text() == "你好。再见"
    window_driver.press_keys("Ctrl+Z")
    assert window_driver.get_stored_spans() == []
    assert len(window_driver.canvas.text_viewport.row_tops) == 3


def test_chips_overlap_neither_each_other_nor_text(themed_application):
    rng = random.Random(1)
    starts = [0, 1, 2, *rng.sample(range(3, 995), 97)]
    names = ["LOC", "人名", "a rather long label " * 4]
    spans = [
        Span(position, position + rng.choice([1, 1, 2, 5]), rng.choice(names))
        for position in sorted(starts)
    ]
    row = SentenceLayout("中美英" + "国" * 997, 0, spans, 600)
    chips = [shape.chip for shape in row.shapes]
    assert len(chips) == 100
    assert not any(a.intersects(b) for a, b in combinations(chips, 2))
    assert not any(chip.intersects(line) for chip in chips for line in row.get_range_boxes(0, 1000))
    assert all(chip.right() < 620 and chip.bottom() <= row.height for chip in chips)


def test_offsets_round_trip_through_coordinates_with_edits(themed_application):
    rng = random.Random(2)
    for _ in range(30):
        text = "".join(rng.choices("北京𠮷😀a，", k=20))
        offsets = sorted(rng.sample(range(0, 20, 2), 3))
        edits = [
            Span(position, position + rng.randint(0, 1), "𠮷。", Layer.PUNCTUATION)
            for position in offsets
        ]
        row = SentenceLayout(text, 0, edits, 2000)
        carets = [row.get_caret_box(offset).center() for offset in range(21)]
        assert [row.find_offset_at(point) for point in carets] == list(range(21))
        assert all(a.x() < b.x() for a, b in pairwise(carets))


def test_click_focuses_inner_span_and_chip_focuses_its_span(window_driver):
    window_driver.open_project(Record("北京大学很大", (Span(0, 4, "ORG"), Span(0, 2, "LOC"))))
    window_driver.click_canvas(window_driver.get_point(1))
    assert window_driver.project_state.get_focused_span().label == "LOC"
    outer = window_driver.canvas.text_viewport.get_row(0).shapes[0]
    window_driver.click_canvas(outer.chip.center() + window_driver.canvas.get_row_origin(0))
    assert window_driver.project_state.get_focused_span().label == "ORG"


def test_context_menu_targets_span_under_pointer(window_driver):
    window_driver.open_project(Record("他在北京。", (Span(2, 4, "LOC"),)))
    position = window_driver.canvas.viewport().mapTo(
        window_driver.window, window_driver.get_point(3).toPoint()
    )
    QTest.mouseClick(window_driver.window.windowHandle(), Qt.MouseButton.RightButton, pos=position)
    menu = window_driver.wait_for_dialog(QMenu)
    next(action for action in menu.actions() if "ORG" in action.text()).trigger()
    menu.close()
    assert window_driver.get_stored_spans() == [(2, 4, "ORG")]


def test_current_sentence_keeps_position_when_rows_above_grow(window_driver):
    window_driver.open_project("中美英三国开会。\n" * 40).press_keys("Down", "Down", "Down")
    project_state, viewport = window_driver.project_state, window_driver.canvas.text_viewport
    top, height = viewport.row_tops[3], viewport.get_row(1).height
    for position in (9, 10, 11):
        span = Span(position, position + 1, "LOC")
        project_state.apply_change(
            annotations.accept_span(
                project_state.project, project_state.document_model.document.id, span
            )
        )
    assert viewport.get_row(1).height > height
    assert viewport.row_tops[3] == top


def test_paging_and_scroll_bar_reach_both_ends(window_driver):
    window_driver.open_project("这是一句话。" * 300).press_keys(*["PgDown"] * 50)
    assert window_driver.project_state.cursor.index == 299
    assert window_driver.canvas.is_current_visible()
    window_driver.canvas.verticalScrollBar().setValue(0)
    assert window_driver.canvas.text_viewport.first_row[0] == 0


def test_markup_is_displayed_as_plain_text(window_driver):
    window_driver.open_project(
        Record("<b>x</b>=1+1", (Span(0, 8, "<b>x</b>"),), name="<i>n</i>")
    ).press_keys("Tab")
    assert window_driver.project_view.span_panel.text_label.text() == "<b>x</b>"
    markup_labels = [
        label for label in window_driver.window.findChildren(QLabel) if "<" in label.text()
    ]
    assert len(markup_labels) >= 2
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in markup_labels)


def test_canvas_keeps_focus_with_input_method_disabled(window_driver):
    window_driver.open_project("一。", "二。")
    documents = window_driver.project_view.document_panel.list_view
    position = documents.visualRect(documents.model().index(1)).center()
    QTest.mouseClick(documents.viewport(), Qt.MouseButton.LeftButton, pos=position)
    assert window_driver.project_state.document_model.document.text == "二。"
    assert window_driver.canvas.hasFocus()
    assert not window_driver.canvas.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)


def test_repaint_during_sentence_merge_is_safe(window_driver):
    window_driver.open_project("一二。三四。").project_state.structure_changed.connect(
        window_driver.canvas.viewport().repaint
    )
    window_driver.project_state.select_range(1, 4)
    window_driver.press_keys("1")
    assert list(window_driver.canvas.text_viewport.row_tops) == [0]
