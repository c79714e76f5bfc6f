"""The window with concurrent writers, and with actions too large for the UI thread."""

import sqlite3
from contextlib import closing

from PySide6.QtCore import QTimer

from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.operations import annotations, labels
from annotator.project import Project
from annotator.storage.undo_log import LARGE_ACTION_ROW_COUNT
from annotator.ui.panels import documents

TEXT = "张三来了。李四走了。"


def test_labeling_waits_for_write_lock_while_processing_events(window_driver):
    window_driver.open_project(TEXT)
    notifications = []
    window_driver.project_state.notification_posted.connect(notifications.append)
    window_driver.drag_select(0, 2)
    with closing(sqlite3.connect(window_driver.path, isolation_level=None)) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        window_driver.project_state.save_bookmark()  # Returns without waiting for the write lock.
        window_driver.project_state.notification_posted.connect(
            lambda: QTimer.singleShot(0, other_writer.rollback)
        )
        # Blocks forever unless the event loop runs the rollback timer.
        window_driver.press_keys("1")
        window_driver.qtbot.wait(1)
    assert window_driver.get_stored_spans() == [(0, 2, "PER")]
    assert notifications[0].startswith("One moment") and notifications[-1] == ""


def test_concurrent_changes_are_displayed_and_not_undone_unseen(window_driver):
    window_driver.open_project(TEXT, "好。")
    with Project(window_driver.path, annotator="乙") as other_writer:
        annotations.accept_span(other_writer, 1, Span(5, 7, "PER"))
        window_driver.wait_until(
            lambda: (
                (5, 7, "PER")
                in [
                    s.key[:3]
                    for s in window_driver.project_state.document_model.get_stored_spans(1)
                ]
            )
        )
        annotations.confirm_sentence(other_writer, other_writer.get_sentences(2)[0], [])
        window_driver.press_keys("Ctrl+Z")
        assert window_driver.project_state.reviewed_count == 1
        assert other_writer.get_next_action_name() == "confirm"
        labels.add_label(other_writer, "产品")
    window_driver.drag_select(0, 2)
    window_driver.press_keys("1")
    assert "产品" in [name for _, name in window_driver.project_state.labels]


def test_large_action_is_undone_in_worker_process(window_driver):
    spans = tuple(
        Span(offset, offset + 2, "PER") for offset in range(0, 5 * LARGE_ACTION_ROW_COUNT, 5)
    )
    window_driver.open_project(Record("张三来了。" * LARGE_ACTION_ROW_COUNT, spans))
    project_state, waiting_flags = window_driver.project_state, []
    project_state.apply_change(
        labels.delete_label(project_state.project, next(iter(project_state.labels.values())))
    )
    QTimer.singleShot(0, lambda: waiting_flags.append(project_state.task_runner.is_waiting))
    window_driver.press_keys("Ctrl+Z")
    assert waiting_flags == [True]
    assert len(window_driver.get_stored_spans()) == LARGE_ACTION_ROW_COUNT
    assert project_state.document_model.get_stored_spans(0) == [spans[0]]


def test_long_document_sentences_reload_in_background(window_driver, monkeypatch):
    monkeypatch.setattr("annotator.ui.state.project_state._LARGE_DOCUMENT_SENTENCE_COUNT", 0)
    window_driver.open_project(TEXT)
    project_state = window_driver.project_state
    project_state.confirm_span(Span(3, 7, "PER"))
    assert [(s.start, s.end) for s in project_state.document_model.sentences] == [(0, 10)]
    window_driver.press_keys("Ctrl+Z")
    assert [(s.start, s.end) for s in project_state.document_model.sentences] == [(0, 5), (5, 10)]


def test_large_project_is_filtered_in_background(window_driver, monkeypatch):
    monkeypatch.setattr(documents, "_MAX_SYNC_FILTER_SENTENCES", 0)
    window_driver.open_project(*(Record(TEXT, name=name) for name in ("甲", "乙", "乙二")))
    panel = window_driver.project_view.document_panel
    panel.filter_edit.setText("乙")
    window_driver.wait_until(lambda: window_driver.project_state.listed_document_ids == [2, 3])
    panel.filter_edit.setText("二")
    panel.filter_edit.returnPressed.emit()
    assert window_driver.project_state.document_model.document.id == 3
