"""Measure next-sentence latency and sampler cost in a session on 1,000,000 sentences.

    python benchmarks/queue_speed.py

The text is msra, repeated, in 1,000 documents. Enter is timed from its event to the end of the
repaint, including the commit. Without a display, set QT_QPA_PLATFORM=offscreen.
"""

import itertools
import tempfile
import time
from pathlib import Path

import psutil
from common import DATA_DIRECTORY, read_jsonl
from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from window_driver import (
    compute_p95_latencies,
    get_view,
    run_event_loop,
    wait_for_suggestions,
    wait_until,
)

from annotator import importing
from annotator.domain.records import Record
from annotator.domain.segmentation import split_sentences
from annotator.project import Project
from annotator.sessions.queue import SessionConfig

DOCUMENT_COUNT, SENTENCES_PER_DOCUMENT = 1_000, 1_000
KEY_PRESS_COUNT, READING_SECONDS = 40, 1.0  # Reading time is per sentence.
BLOCK_COUNT = 15


def build_project(path):
    corpus = read_jsonl(DATA_DIRECTORY / "entities" / "msra" / "train.jsonl")
    texts = [record["text"] for record in corpus]
    lines = itertools.cycle([text[a:b] for text in texts for a, b in split_sentences(text)])
    records = [
        Record("\n".join(itertools.islice(lines, SENTENCES_PER_DOCUMENT)))
        for _ in range(DOCUMENT_COUNT)
    ]
    with Project(path, create=True) as project:
        importing.import_records(project, records)
        print(f"Sentences: {project.get_review_progress()[1]:,}", flush=True)


def measure_window(path):
    from annotator.ui.main_window import MainWindow

    window = MainWindow()
    window.open_project(path)
    window.show()
    view = get_view(window)
    controller, suggester = view.session_controller, view.suggester
    started = time.perf_counter()
    controller.start_session(SessionConfig())
    wait_until(controller.get_item_at_cursor)
    print(f"Start to the first sentence: {time.perf_counter() - started:.1f} s")
    worker = psutil.Process(controller._worker.process.pid)
    times, ready_count, peak_bytes = [], 0, 0
    for _ in range(KEY_PRESS_COUNT):
        run_event_loop(READING_SECONDS)
        wait_until(controller.get_item_at_cursor)
        wait_for_suggestions(view)
        started, cpu_started = time.perf_counter(), time.thread_time()
        QTest.keyClick(view.canvas, Qt.Key.Key_Return)
        QApplication.processEvents()
        times.append((time.perf_counter() - started, time.thread_time() - cpu_started))
        ready_count += bool(controller.get_item_at_cursor()) and not suggester.is_waiting()
        peak_bytes = max(peak_bytes, worker.memory_info().rss)
    assert len(controller.queue.finished) == KEY_PRESS_COUNT
    for title, p95 in compute_p95_latencies("Enter to the next sentence", times).items():
        print(f"{title}: {p95:.0f} ms (p95)")
    print(f"Shown at once with its suggestions: {ready_count} of {KEY_PRESS_COUNT}")
    print(f"Memory of the sampler: {peak_bytes / 1e6:.0f} MB", flush=True)
    window.close()


def measure_rescoring(path):
    """Print scoring speed and memory. Fill the text cache first, because memory peaks then."""
    from annotator.sessions.sampler import _BLOCK_SIZE, SentenceSampler
    from annotator.training.predictor import Predictor

    before = psutil.Process().memory_info().rss
    with Project(path, read_only=True) as project:
        predictor, sampler = Predictor(project), SentenceSampler(project, SessionConfig())
        predictor.read_document_texts(project, set(project.list_document_ids()))
        sampler.score_next_block(predictor)
        started = time.process_time()
        for _ in range(BLOCK_COUNT):
            sampler.score_next_block(predictor)
        rate = BLOCK_COUNT * _BLOCK_SIZE / (time.process_time() - started)
        added_bytes = psutil.Process().memory_info().rss - before
    print(f"Rescoring: {rate:,.0f} sentences a second of CPU time")
    print(f"Memory of models and sampler, with all text cached: {added_bytes / 1e6:.0f} MB")


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as temp_directory:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, temp_directory)
        for step in (build_project, measure_window, measure_rescoring):
            step(Path(temp_directory, "pool.annotator"))
