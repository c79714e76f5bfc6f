"""The window process that kills.py kills. Importing it preloads what it and its workers need."""

import os

os.environ["QT_QPA_PLATFORM"] = "offscreen"
# Silence warnings of the offscreen platform.
os.environ["QT_LOGGING_RULES"] = "default.warning=false"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import gc
import random
import sys
import tempfile
import threading
import traceback
from contextlib import closing, contextmanager
from multiprocessing import forkserver
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from annotator import Layer, Project, State
from annotator.collaboration.merge import merge_projects
from annotator.importing import import_files
from annotator.importing.duplicates import Duplicates
from annotator.storage import model_store, undo_log
from annotator.storage.database import Database
from annotator.training.predictor import Predictor
from annotator.ui.main_window import MainWindow
from annotator.ui.state import suggestions
from annotator.workers.messages import JobProgress

DOCUMENT_ID = 1  # The document that is edited.
IMPORT_DOCUMENT_COUNT = 1_200  # Enough for an import to take several transactions.
MERGE_DOCUMENT_COUNT = 150  # Documents in each colleague's project.
HISTORY_KEYS = ("Ctrl+Z", "Ctrl+Shift+Z")
KEYS = ("1", "2", "3", "1", "Return", "Shift+Return", "Space", "Del", "]", "{", *HISTORY_KEYS)


def warm_up():
    """Load the modules and models that are otherwise loaded lazily."""
    with (
        tempfile.TemporaryDirectory() as directory,
        Project(Path(directory, "p"), create=True) as project,
    ):
        Path(directory, "in.jsonl").write_text('{"text": "林舟去了北京。"}', encoding="utf-8")
        import_files(project, [Path(directory, "in.jsonl")])
        Predictor(project).suggest_spans(project, [1])
    gc.freeze()


warm_up()


def make_snapshot(sentences, spans):
    """Return each sentence's offsets, reviewed flag and confirmed spans, for comparison."""
    return [
        (sentence.start, sentence.end, bool(sentence.reviewed), sorted(s.key[:3] for s in group))
        for sentence, group in zip(sentences, spans, strict=True)
    ]


def inject_late_commit():
    """Inject a fault: display an action before it is committed."""
    original = Database.begin_write

    @contextmanager
    def begin_write(self):
        if threading.current_thread() is not threading.main_thread():
            with original(self) as connection:
                yield connection
            return
        if not self._connection.in_transaction():
            self._connection.begin()
            self.raw_connection.execute("BEGIN")
        yield self._connection

    Database.begin_write = begin_write


def inject_split_commit():
    """Inject a fault: commit an action's rows before its history and counts."""
    original = undo_log.Action.write_log_entry

    def write_log_entry(self):
        self.connection.exec_driver_sql("COMMIT")
        threading.Event().wait(0.05)
        self.connection.exec_driver_sql("BEGIN IMMEDIATE")
        original(self)

    undo_log.Action.write_log_entry = write_log_entry


FAULTS = {"late": inject_late_commit, "torn": inject_split_commit}


class RandomKeyDriver:
    def __init__(self, pipe, path, checkpoint, seed):
        self.pipe = pipe
        self.path = path
        self.checkpoint = checkpoint
        self.rng = random.Random(seed)
        self.lock, self.swap_lock = threading.Lock(), threading.Lock()
        sys.excepthook = lambda *error: self.report_exception(error[1])
        threading.excepthook = lambda hook_args: self.report_exception(hook_args.exc_value)
        self.window = MainWindow()
        self.window.open_project(path)
        self.window.show()
        self.view, self.state = self.window.project_view, self.window.project_view.project_state
        self.state.project_changed.connect(lambda change: self.send_report("action", change.action))
        self.view.job_bar.runner.client.message_posted.connect(
            self._on_job_message, Qt.ConnectionType.DirectConnection
        )

    def _on_job_message(self, channel, message):
        """Report when a job begins the transaction that makes its result visible."""
        match message:
            case JobProgress(task, done, total) if (
                task == "Merging" or done == total == IMPORT_DOCUMENT_COUNT
            ):
                self.send_report("closing", True)

    def send_report(self, kind, value):
        with self.lock:
            self.pipe.send((kind, value))

    def report_exception(self, error):
        self.send_report("error", "".join(traceback.format_exception(error)))

    def repaint_and_report(self):
        """Process pending events, then report the state that the canvas displays."""
        state = self.state
        if state.document_model.document.id != DOCUMENT_ID:
            state.open_document(DOCUMENT_ID)
        QApplication.processEvents()
        if message_box := self.window.findChild(QMessageBox):
            self.send_report("error", message_box.text())
        self.report_display()

    def report_display(self):
        state = self.state
        displayed = map(state.get_displayed_spans, range(len(state.document_model.sentences)))
        confirmed = ([s for s in spans if s.state is State.CONFIRMED] for spans in displayed)
        self.send_report(
            "shown",
            (make_snapshot(state.document_model.sentences, confirmed), len(state.document_ids) - 1),
        )

    def press_random_key(self):
        state, key = self.state, self.rng.choice(KEYS)
        if key in HISTORY_KEYS and not self.view.job_bar.is_idle():
            return  # With a job running, the check could not tell which action was undone.
        if (
            key == "Ctrl+Z"
            and state.project.get_next_action_name() == "import"
            and len(state.document_ids) < 2
        ):
            return  # This would undo the import of the edited document.
        state.go_to_sentence(self.rng.randrange(len(state.document_model.sentences)))
        if key.isdigit():  # Some selections cross into the next sentence, which merges the two.
            start = self.rng.randrange(state.sentence.start, state.sentence.end - 2)
            state.select_range(
                start, min(start + self.rng.randint(1, 4), len(state.document_model.document.text))
            )
        elif spans := state.get_displayed_spans(state.cursor.index):
            state.focus_span(self.rng.choice(spans))
        self.send_report("key", key)
        combination = QKeySequence(key)[0]
        if key in HISTORY_KEYS:  # A shortcut needs an active window, and activation is slow.
            self.window.commands.run_command("undo" if key == "Ctrl+Z" else "redo")
        elif len(key) == 1:
            QTest.keyClick(self.view.canvas, key)
        else:
            QTest.keyClick(self.view.canvas, combination.key(), combination.keyboardModifiers())

    def start_random_job(self):
        def on_finished(result):
            self.state.apply_change(result.change)
            self.report_display()
            self.send_report("job", None)
            self.send_report("finished", kind)

        directory, kind = self.path.parents[1], self.rng.choice(["import", "merge"])
        self.send_report("job", kind)
        if kind == "import":
            source = [directory / "import.jsonl"]
            self.view.job_bar.start_job(
                "", on_finished, import_files, source, duplicates=Duplicates.KEEP
            )
        else:
            source = [self.rng.choice(sorted(directory.glob("colleague ?")))]
            self.view.job_bar.start_job("", on_finished, merge_projects, source)

    def swap_model(self):
        """Store and load the prebuilt checkpoint, as the window does after a training run."""
        self.send_report("storing", True)
        with closing(Database(self.path)) as database:
            model_store.save_checkpoint(database, self.checkpoint)
            with database.begin_read() as connection:
                self.send_report(
                    "model", model_store.get_active_checkpoint_ids(connection)[Layer.ENTITIES]
                )
        self.view.suggester.model_supervisor.refresh_suggestions()
        self.swap_lock.release()

    def run_forever(self):
        while True:
            self.repaint_and_report()
            if self.view.job_bar.is_idle() and self.rng.random() < 0.15:
                self.start_random_job()
            if self.rng.random() < 0.1 and self.swap_lock.acquire(blocking=False):
                threading.Thread(target=self.swap_model).start()
            self.press_random_key()


def run_window(pipe, path, checkpoint, seed, fault):
    if fault:
        FAULTS[fault]()
    forkserver._forkserver.ensure_running = lambda: None  # Reuse the parent's fork server.
    # Otherwise Enter is usually refused after new suggestions.
    suggestions.REACTION_TIME_SECONDS = 0
    application = QApplication([])
    application.setOrganizationName("Annotator kills")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(path.parent))
    RandomKeyDriver(pipe, path, checkpoint, seed).run_forever()
