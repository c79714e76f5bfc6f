"""Count the keys that it takes to label a corpus in the real window.

    python benchmarks/keystrokes.py GOLD [--limit N]

GOLD is a JSONL file of entity spans. The project starts with its texts and label names only. Each
key is chosen from what the window displays: the spans, the alternatives, the hints, the likeliest
label and the label picker. A sentence is confirmed once it equals its gold, and the stored spans
are checked at the end.

The last line is JSON. `keys` counts every key press but the confirming Enter, and a chord once.
`corrections` counts the gold spans that a sentence did not show on arrival, plus the wrong
suggestions that overlap none of them. A range has one label in a layer, so `skipped_spans` counts
the gold spans whose range a later one repeats. Without a display, set QT_QPA_PLATFORM=offscreen.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from common import read_jsonl
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from window_driver import drive_window, get_view, wait_for_suggestions, wait_until

from annotator import importing
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span, State, ranges_overlap, sort_spans
from annotator.models.metrics import count_corrections
from annotator.operations import labels
from annotator.project import Project

HINT_KEY_COUNT = 3  # the command, and the hints of the first and last characters
MAX_EDITS_PER_SPAN = 8  # more means that the corrections undo each other


class KeyboardUser:
    """Corrects sentences in `window` with key events, and counts them by route."""

    def __init__(self, window):
        self.window, self.view = window, get_view(window)
        self.state = self.view.project_state
        self.key_counts, self.route_counts = Counter(), Counter()
        self.correction_count = 0
        self._route, self._awaits_reply = "", False
        self.state.project_changed.connect(partial(self._set_awaits_reply, True))
        self.view.suggester.suggestions_received.connect(partial(self._set_awaits_reply, False))

    def _set_awaits_reply(self, awaits_reply, *_):
        self._awaits_reply = awaits_reply

    def press_keys(self, *keys):
        for key in keys:
            self.key_counts[self._route] += 1
            self._send_key(key)

    def _send_key(self, key):
        target = self.window.focusWidget()
        if len(key) == 1:
            QTest.keyClick(target, key)
        else:
            combination = QKeySequence(key)[0]
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())

    def get_spans(self):
        """Return the spans drawn in the current sentence."""
        return self.view.canvas.text_viewport.get_row(self.state.cursor.index).spans

    def _filter_current(self, spans):
        """Return the `spans` that start in the current sentence."""
        sentence = self.state.sentence
        return [span for span in spans if sentence.start <= span.start < sentence.end]

    def review_sentence(self, document_gold):
        """Make the current sentence equal to its part of `document_gold`, and confirm it."""
        self._wait_for_model()
        viewport = self.view.canvas.text_viewport
        initial_spans = [
            span for index in viewport.row_tops for span in viewport.get_row(index).spans
        ]
        for _ in range(MAX_EDITS_PER_SPAN * (len(document_gold) + len(self.get_spans())) + 1):
            # A span that crosses the end of the sentence joins the next one to it.
            gold = self._filter_current(document_gold)
            missed, wrong = subtract_spans(gold, self.get_spans()), self._get_wrong_spans(gold)
            if not missed and not wrong:
                break
            self._correct_next(gold, missed, wrong)
            self._wait_for_model()
        else:
            sys.exit(f"The gold spans {[span.key[:3] for span in gold]} cannot be reached.")
        self.correction_count += count_corrections(gold, self._filter_current(initial_spans))
        reviewed_count = self.state.reviewed_count
        self._send_key("Return")
        assert self.state.reviewed_count == reviewed_count + 1, self.view.notification.text()

    def _wait_for_model(self):
        """Wait for the reply to the last action, as the time between a person's actions does."""
        wait_until(lambda: not self._awaits_reply and self.state.has_alternatives())
        wait_for_suggestions(self.view)

    def _get_wrong_spans(self, gold):
        return subtract_spans(self.get_spans(), gold)

    def _correct_next(self, gold, missed, wrong):
        """Make one correction. Missed spans come first, because they displace wrong ones."""
        if not missed:
            self._start_route("reject")
            self._focus_span(min(wrong, key=lambda span: len(self._plan_tabs(span))))
            self.press_keys("Del")
            return
        target = sort_spans(missed)[0]
        self._add_span(target, gold, [span for span in wrong if ranges_overlap(span, target)])

    def _start_route(self, route):
        self._route = route
        self.route_counts[route] += 1

    def _add_span(self, target, gold, wrong_overlaps):
        # Drawing over a span of the same label would resize that span.
        must_nest = any(
            span.label == target.label and ranges_overlap(span, target)
            for span in subtract_spans(self.get_spans(), self._get_wrong_spans(gold))
        )
        keys_by_span = {
            item.span.key: item.key for item, _, _ in self.view.alternative_bar.layout_items()
        }
        other_label_key = next(
            (key for span_key, key in keys_by_span.items() if span_key[:2] == target.key[:2]), None
        )
        edits = [(self._plan_edit(span, target), span) for span in wrong_overlaps]
        edits = [
            (len(self._plan_tabs(span)) + len(keys) + (span.label != target.label), keys, span)
            for keys, span in edits
        ]
        edit_cost, edit_keys, edited_span = min(
            edits, key=lambda edit: edit[0], default=(sys.maxsize, [], None)
        )
        if target.key in keys_by_span and not must_nest:
            self._start_route("alternative")
            self.press_keys(f"Ctrl+{keys_by_span[target.key]}")
        elif other_label_key and not must_nest and edit_cost > 1:
            self._start_route("alternative, relabelled")
            self.press_keys(f"Ctrl+{other_label_key}")
        elif edited_span and (edit_cost <= HINT_KEY_COUNT or not edit_keys):
            self._start_route("relabel or resize")
            self._focus_span(edited_span)
            self.press_keys(*edit_keys)
        else:
            self._start_route("hints")
            self._draw_span(target, must_nest)
        focused = self.state.get_focused_span()
        if focused and focused.key[:2] == target.key[:2] and focused.label != target.label:
            self._apply_label(target.label)

    def _plan_edit(self, span, target):
        """Return the keys that give the focused `span` the range of `target`."""
        starts = "{" * (span.start - target.start) + "}" * (target.start - span.start)
        ends = "[" * (span.end - target.end) + "]" * (target.end - span.end)
        return [*starts, *ends]

    def _plan_tabs(self, span):
        """Return the shortest run of Tab or Shift+Tab that focuses `span`."""
        spans, focused = self.get_spans(), self.state.get_focused_span()
        if focused:
            forward = (spans.index(span) - spans.index(focused)) % len(spans)
            backward = -forward % len(spans)
        else:
            next_index = sum(other.start < self.state.cursor.caret for other in spans)
            forward = (spans.index(span) - next_index) % len(spans) + 1
            backward = len(spans) + 1 - forward
        return min(["Tab"] * forward, ["Shift+Tab"] * backward, key=len)

    def _focus_span(self, span):
        if len(self._plan_tabs(span)) > 2:
            self.press_keys("/")
            *prefix, key = self._find_hint(0, span.start)[0]
            self.press_keys(*prefix, f"Shift+{key}")
        self.press_keys(*self._plan_tabs(span))

    def _find_hint(self, side, offset):
        """Return the keys and offset of the hint whose start (`side` 0) or end (1) is nearest."""
        hints = [(keys, edges[side]) for keys, edges in self.view.canvas.hints.items()]
        return min(hints, key=lambda hint: abs(hint[1] - offset))

    def _draw_span(self, target, must_nest):
        """Add `target` with hints, or select it with the arrow keys where hints cannot reach."""
        self.press_keys("/")
        keys, start = self._find_hint(0, target.start)
        self.press_keys(*keys)
        keys, end = self._find_hint(1, target.end)
        if (start, end) == target.key[:2] and not must_nest:
            self.press_keys(*keys)
        else:
            if start != target.start:
                self._move_caret("", target.start)
            self._move_caret("Shift+", target.end)
        if must_nest and self._get_outer_label(target) == target.label:
            self.press_keys("Ctrl+Shift+L")
        elif must_nest:
            self._apply_label(self._find_unused_label(target))
        elif self.state.cursor.selection:
            self._apply_label(target.label)
        # A label key drops the whitespace around the selection.
        if (focused := self.state.get_focused_span()) and focused.key[:2] != target.key[:2]:
            self.press_keys(*self._plan_edit(focused, target))

    def _get_outer_label(self, target):
        """Return the label of the shortest confirmed span that overlaps `target`, or None."""
        spans = [
            span
            for span in self.get_spans()
            if span.state is State.CONFIRMED and ranges_overlap(span, target)
        ]
        return spans and min(spans, key=lambda span: span.end - span.start).label

    def _find_unused_label(self, target):
        used_names = {span.label for span in self.get_spans() if ranges_overlap(span, target)}
        return next(name for _, name in self.state.labels if name not in used_names)

    def _move_caret(self, modifier, offset):
        while (caret := self.state.cursor.caret) != offset:
            self.press_keys(modifier + ("Right" if caret < offset else "Left"))
            if caret < offset < self.state.cursor.caret:
                sys.exit(f"Offset {offset} is not a caret position.")

    def _apply_label(self, name):
        label = self.state.labels[Layer.ENTITIES, name]
        if label.key:
            self.press_keys(label.key)
            return
        picker = self.view.label_picker
        self.press_keys("'")
        for letter in filter(str.isalpha, get_search_text(name)):
            if label not in picker.matches:
                self.press_keys(letter)
        self.press_keys(str(picker.matches.index(label) + 1))


def get_search_text(name):
    """Return `name` if it is Latin, otherwise its pinyin initials."""
    from pypinyin import Style, lazy_pinyin

    return "".join(lazy_pinyin(name, Style.FIRST_LETTER)).lower()


def subtract_spans(spans, others):
    other_keys = {span.key for span in others}
    return [span for span in spans if span.key not in other_keys]


def get_gold_spans(record):
    """Return the spans of `record`, keeping the last of any that have the same range."""
    spans_by_range = {(start, end): Span(start, end, name) for start, end, name in record["label"]}
    return list(spans_by_range.values())


def build_project(path, records):
    """Create a project with the texts of `records`, and their labels by descending frequency."""
    counts = Counter(name for record in records for _, _, name in record["label"])
    with Project(path, create=True) as project:
        labels.set_enabled_layers(project, {Layer.ENTITIES})
        for label in project.labels():
            labels.delete_label(project, label)
        for name, _ in counts.most_common():
            labels.add_label(project, name)
        importing.import_records(project, [Record(record["text"]) for record in records])


def count_keys(records, window):
    window.resize(1366, 768)
    QTest.qWaitForWindowActive(window)
    user, started = KeyboardUser(window), time.monotonic()
    state = user.state
    gold_by_document = {
        document_id: get_gold_spans(record)
        for document_id, record in zip(state.document_ids, records, strict=True)
    }
    while state.reviewed_count < state.sentence_count:
        user.review_sentence(gold_by_document[state.document_model.document.id])
    for document_id, gold in gold_by_document.items():
        sentence_ids = [sentence.id for sentence in state.project.get_sentences(document_id)]
        stored_keys = {
            span.key
            for spans in state.project.get_spans(sentence_ids).values()
            for span in spans
            if span.state is State.CONFIRMED
        }
        assert stored_keys == {span.key for span in gold}, f"Document {document_id} differs."
    for route, count in user.route_counts.most_common():
        print(f"{route:24}{count:6} times{user.key_counts[route]:7} keys", file=sys.stderr)
    key_count = user.key_counts.total()
    return {
        "records": len(records),
        "skipped_spans": sum(len(record["label"]) for record in records)
        - sum(map(len, gold_by_document.values())),
        "keys": key_count,
        "corrections": user.correction_count,
        "keys_per_correction": round(key_count / max(user.correction_count, 1), 2),
        "seconds": round(time.monotonic() - started),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("gold", type=Path, metavar="GOLD", help="a JSONL file of entity spans")
    parser.add_argument("--limit", type=int, metavar="N", help="use only the first N records")
    arguments = parser.parse_args()
    records = [record for record in read_jsonl(arguments.gold) if record["text"].strip()]
    records = records[: arguments.limit]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "keystrokes.annotator"
        build_project(path, records)
        drive_window(path, partial(count_keys, records))


if __name__ == "__main__":
    main()
