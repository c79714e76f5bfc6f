"""Part of scale.py: measure the longest UI stall in every command, panel, filter and dialog."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from window_driver import (
    StallMonitor,
    drive_window,
    get_view,
    run_event_loop,
    time_launch,
    wait_for_suggestions,
    wait_until,
)

if TYPE_CHECKING:
    from annotator.ui.dialogs.label_editor import LabelEditor
    from annotator.ui.main_window import MainWindow

SLOW_STALL_MS = 50  # Commands with shorter stalls share one row.


def changes_project(command_id):
    """Return whether `command_id` opens or closes a project. Such commands are timed separately."""
    return command_id.startswith(("new", "open", "demo", "close", "quit", "language-"))


class WindowBenchmark:
    def __init__(self, window: MainWindow, path):
        self.window, self.path = window, path
        self.view, self.monitor = get_view(window), StallMonitor()
        self.state = self.view.project_state
        self.time_action, self.executed_ids = self.monitor.time_action, set()
        self.start_position = self.state.project.get_bookmark()

    def time_command(self, command, name=None, until=lambda: True):
        assert self.window.commands[command].enabled(), command
        self.executed_ids.add(command)
        self.time_action(name or command, partial(self.window.commands.run_command, command), until)

    def get_dialog(self):
        from PySide6.QtWidgets import QDialog, QMessageBox

        dialogs = [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]
        assert not dialogs or not isinstance(dialogs[-1], QMessageBox), dialogs[-1].text()
        return dialogs[-1] if dialogs else None

    def stub_file_dialogs(self, path):
        """Make the native file dialogs, which run their own event loop, return `path`."""
        from PySide6.QtWidgets import QFileDialog

        QFileDialog.getOpenFileNames = lambda *_, **__: ([str(path)] * bool(path), "")
        QFileDialog.getOpenFileName = QFileDialog.getSaveFileName = lambda *_, **__: (str(path), "")
        QFileDialog.getExistingDirectory = lambda *_, **__: str(path)

    def reset_window(self):
        """Close dialogs, cancel jobs and focus the canvas."""
        from PySide6.QtCore import QCoreApplication, QEvent

        while dialog := self.get_dialog():
            self.time_action("close a dialog", dialog.reject)
        if not self.view.job_bar.is_idle():
            self.time_action(
                "cancel a job", self.view.job_bar.cancel_button.click, self.view.job_bar.is_idle
            )
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.view.drawer.hide()
        self.view.canvas.setFocus()

    def open_start_position(self):
        assert self.start_position
        self.state.open_document(*self.start_position)

    def undo_and_redo(self, description):
        for command in ("undo", "redo", "undo"):
            self.time_command(command, f"undo, redo: {description}")

    def label_first_characters(self, key="1"):
        start = self.state.sentence.start
        self.state.select_range(start, start + 2)
        self.window.commands.run_command(
            next(c.id for c in self.window.commands if c.keys == (key,))
        )

    def measure_keys(self):
        for _ in range(5):
            self.time_action("label a selection", self.label_first_characters)
            wait_for_suggestions(self.view)
            self.time_command("confirm")
        self.undo_and_redo("one sentence")
        for _ in range(2):
            for command in ("next-document", "previous-document"):
                self.time_command(command, "open a document")
        self.state.open_document(self.state.document_ids[0], 0)
        self.time_command("unreviewed")
        self.time_command("find")
        self.view.find_bar.query_edit.setText("的")
        self.time_command("find-next")

    def measure_documents(self):
        panel, state = self.view.document_panel, self.state
        for name, action in (
            ("by name", partial(panel.filter_edit.setText, "9")),
            ("by name", panel.filter_edit.clear),
            *(("by progress", partial(panel.status_combo.setCurrentIndex, n)) for n in (1, 2, 0)),
        ):
            before = state.listed_document_ids
            self.time_action(
                f"filter documents {name}",
                action,
                lambda b=before: state.listed_document_ids is not b,
            )
        self.time_action("scroll the documents", panel.list_view.scrollToBottom)

    def measure_search(self):
        from annotator.ui.search.bulk_actions import BulkLabelAction

        panel = self.view.search_panel

        def is_done():
            return not panel.search_client.running_query and panel.hit_model.are_checks_ready()

        self.open_start_position()
        self.time_command("search")
        self.time_action("search: 50,000 hits", partial(panel.open_search, "的"), is_done)
        assert len(panel.hit_model.hits) == 50_000
        self.time_action("search: open a hit", partial(panel.list_view.selectRow, 40_000))
        self.time_action("search: label one hit", self.label_first_characters)
        plan = BulkLabelAction(next(iter(self.state.labels.values())))
        self.time_action(
            "search: choose what to do", partial(panel._select_bulk_action, plan), is_done
        )
        for _ in range(2 + (False in panel.hit_model.check_states)):
            self.time_action("search: tick all", panel.check_all_button.click)
        assert panel.apply_button.isEnabled() and False not in panel.hit_model.check_states
        self.time_action("search: label 50,000 hits", panel.apply_button.click, is_done)
        self.undo_and_redo("50,000 labels")
        panel.form.reset_query("", match_case=False)
        panel.form.label_combo.setCurrentIndex(2)
        self.time_action("search: by label", panel.form.query_changed.emit, is_done)
        self.time_action(
            "search: choose what to do", partial(panel._select_bulk_action, plan), is_done
        )
        panel.form.reset_query("", match_case=False)
        panel.form.query_changed.emit()

    def measure_labels(self):
        from PySide6.QtWidgets import QMenu

        self.time_command("edit-labels")
        editor: LabelEditor = self.get_dialog()
        editor.new_name_edit.setText("产品")
        self.time_action("add a label", editor.new_name_edit.returnPressed.emit)
        editor.list_view.setCurrentRow(0)
        editor.merge_button.click()
        menu = editor.findChildren(QMenu)[-1]
        self.time_action("merge two labels", menu.actions()[0].trigger)
        menu.close()
        self.time_action("delete a label", editor.delete_button.click)
        self.reset_window()
        self.undo_and_redo("a label's deletion")
        self.time_command("history")
        self.view.history_panel.list_view.selectRow(3)
        self.time_action("history: return to a point", self.view.history_panel.return_button.click)

    def measure_job(self, name, start):
        """Call `start`, then add a span twice a second until the job finishes."""
        jobs = self.view.job_bar
        self.open_start_position()
        self.time_action(name, start)
        assert not jobs.is_idle()
        while not jobs.is_idle():
            self.time_action(f"{name}: label meanwhile", self.label_first_characters)
            self.time_action(name, partial(run_event_loop, 0.5))
        self.monitor.stall_metrics[name].pop()
        self.reset_window()

    def measure_transfers(self):
        import large

        corpus = self.path.with_name("more.jsonl")
        large.write_corpus(corpus, "lines", 20_000, range(20_000))
        corpus.write_bytes(corpus.read_bytes().replace("：".encode(), "、".encode()))
        self.stub_file_dialogs(corpus)
        self.time_command("import", until=lambda: self.get_dialog().primary_button.isEnabled())
        self.measure_job("import 20,000 sentences", self.get_dialog().primary_button.click)
        self.undo_and_redo("an import")
        project = self.state.project
        self.stub_file_dialogs(
            large.create_colleague_copy(project, large.write_extra_labels(project, 5_000))
        )
        self.measure_job("merge 5,000 sentences", partial(self.time_command, "merge"))
        self.stub_file_dialogs("")
        self.time_command("settle")
        self.reset_window()
        self.undo_and_redo("a merge")

    def measure_queue(self):
        controller = self.view.session_controller
        self.time_command("queue-start")
        self.time_action(
            "session: first sentence",
            self.get_dialog().primary_button.click,
            controller.get_item_at_cursor,
        )
        for _ in range(3):
            wait_for_suggestions(self.view)
            self.time_command("confirm", "session: next sentence", controller.get_item_at_cursor)
        for command in ("queue-skip", "queue-back", "queue-flag"):
            self.time_command(command, "session: next sentence", controller.get_item_at_cursor)
        self.time_command("queue-end")
        self.reset_window()
        self.time_command("dashboard", until=lambda: self.get_dialog().overview_data)

    def measure_questions(self):
        from annotator.sessions.queue import SessionConfig, SessionStrategy

        controller = self.view.session_controller
        self.time_action(
            "session: first sentence",
            partial(controller.start_session, SessionConfig(SessionStrategy.SPANS)),
            controller.get_item_at_cursor,
        )
        for command in ("queue-yes", "queue-no"):
            wait_for_suggestions(self.view)
            self.time_command(command, "session: next sentence", controller.get_item_at_cursor)
        self.time_command("queue-end")

    def iter_ui_states(self):
        """Yield after setting up each UI state, so that the caller can try a command in it."""
        state, candidates = self.state, self.view.link_panel.candidates
        self.open_start_position()
        yield
        state.select_range(state.sentence.end - 2, state.sentence.end - 1)
        yield
        self.label_first_characters()
        candidates.set_query("山")
        wait_until(lambda: candidates.ranking)
        yield
        self.window.commands.run_command("link-none")
        yield
        self.label_first_characters("4")
        yield
        while not (state.get_focused_span() and state.get_focused_span().state == "suggested"):
            wait_for_suggestions(self.view)
            self.window.commands.run_command("confirm")
            wait_for_suggestions(self.view)
            self.window.commands.run_command("next-span")
        yield

    def measure_remaining_commands(self):
        """Time each command that has not run yet."""
        self.stub_file_dialogs("")
        self.open_start_position()
        for layer in ("time", "punctuation", "entities", "entities"):
            self.time_command(f"layer-{layer}", "switch a layer")
        date_edit = self.view.date_panel.date_edit
        date_edit.setText("2024-03-15")
        date_edit.setModified(True)
        self.time_action("set the date", date_edit.returnPressed.emit)
        for command in list(self.window.commands):
            is_pending = command.id not in self.executed_ids and not changes_project(command.id)
            if is_pending and any(command.enabled() for _ in self.iter_ui_states()):
                self.time_command(command.id)
                self.reset_window()


def measure_window(path, launch_time, window: MainWindow):
    launch_seconds = time_launch(window, launch_time)
    metrics = {name: [round(1000 * seconds)] for name, seconds in launch_seconds.items()}
    runner = WindowBenchmark(window, path)
    wait_for_suggestions(runner.view)
    for measure in (
        runner.measure_keys,
        runner.measure_documents,
        runner.measure_queue,
        runner.measure_questions,
        runner.measure_search,
        runner.measure_labels,
        runner.measure_transfers,
    ):
        measure()
        runner.reset_window()
    named = set(runner.monitor.stall_metrics) | {"switch a layer", "set the date"}
    runner.measure_remaining_commands()
    omitted = (command.id for command in window.commands if command.id not in runner.executed_ids)
    if skipped := [command_id for command_id in omitted if not changes_project(command_id)]:
        print(f"Never enabled: {' '.join(skipped)}", file=sys.stderr)
    runner.time_command("close", "close the project")
    runner.time_action("open the project again", partial(window.open_project, path))
    runner.time_command("language-zh", "change the language, which reopens it")
    rows, unnamed = runner.monitor.stall_metrics, runner.executed_ids - named
    fast = {name: row for name, row in rows.items() if name in unnamed and row[0] < SLOW_STALL_MS}
    metrics |= {name: row for name, row in rows.items() if name not in fast}
    metrics["the worst of all other commands"] = list(map(max, *fast.values(), strict=False))
    return "longest stall / the same in CPU time / time to the result, in ms", metrics


if __name__ == "__main__":
    path = Path(sys.argv[1])
    drive_window(path, partial(measure_window, path, float(sys.argv[2])))
