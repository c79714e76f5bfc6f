"""Commands that insert punctuation and fix typos, as edits over the immutable text."""

from functools import partial

from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from annotator.domain.layers import Layer
from annotator.domain.spans import Range, Span, State, spans_overlap
from annotator.operations import annotations
from annotator.ui import graphemes, theme
from annotator.ui.canvas.view import Canvas
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.state.cursor import Cursor
from annotator.ui.state.project_state import ProjectState

# The same keys as in a Chinese input method.
PUNCTUATION_KEYS = {
    ",": "，",
    ".": "。",
    "\\": "、",
    "?": "？",
    "!": "！",
    ":": "：",
    ";": "；",
    "^": "……",
}


class CorrectionController(QObject):
    """Provides the correction commands while the punctuation layer is enabled."""

    def __init__(self, state: ProjectState, commands: CommandRegistry, canvas: Canvas) -> None:
        super().__init__(state)
        self._state, self._commands, self._canvas = state, commands, canvas
        self.editor = InlineEditor(canvas)
        self.editor.text_entered.connect(self._replace_target)
        # the input applies to the old position
        state.cursor_moved.connect(self.editor.close_editor)
        state.structure_changed.connect(self._register_commands)
        self._register_commands()

    def _register_commands(self) -> None:
        state, canvas = self._state, self._canvas
        command = partial(Command, menu=Menu.PUNCTUATION, enabled=state.has_document)
        definitions = [
            command(
                f"mark-{key}",
                title=self.tr("Type {0}").format(mark),
                run=partial(self._replace_target, mark),
                keys=(key, mark),
                enabled=self._has_target,
            )
            for key, mark in PUNCTUATION_KEYS.items()
        ]
        definitions += [
            command(
                "strike",
                title=self.tr("Strike out"),
                run=self._strike_out,
                keys=("Backspace",),
                enabled=self._has_target,
            ),
            command(
                "strike-selection",
                menu=None,
                title="",
                run=self._strike_out,
                keys=("Del",),
                enabled=lambda: state.cursor.selection,
            ),
            command(
                "retype",
                title=self.tr("Fix a typo…"),
                run=self._open_editor,
                keys=("F2",),
                contextual=True,
            ),
            command(
                "corrected",
                title=self.tr("Show the corrected text"),
                run=lambda: canvas.show_corrected(not canvas.text_viewport.shows_corrected),
                keys=("Ctrl+T",),
                checked=lambda: canvas.text_viewport.shows_corrected,
            ),
        ]
        self._commands.register_group(
            "corrections", definitions if Layer.PUNCTUATION in state.layers else ()
        )

    def _get_current_edit(self) -> Span | None:
        """Return the focused edit, or else the deletion at the caret, which typing replaces."""
        state, cursor = self._state, self._state.cursor
        if span := state.get_focused_span():
            return span if span.is_edit else None
        if not state.has_document() or cursor.selection:
            return None
        deletions = (span for span in state.get_displayed_spans(cursor.index) if not span.label)
        return next((span for span in deletions if span.start == cursor.caret), None)

    def _has_target(self) -> bool:
        """Return whether the user has chosen a position to edit. If not, `?` opens the help."""
        state = self._state
        if not state.has_document() or state.get_focused_span():
            return self._get_current_edit() is not None
        return bool(state.cursor.selection) or state.cursor.caret > state.sentence.start

    def _get_target_range(self) -> Range:
        cursor = self._state.cursor
        span = self._state.get_focused_span() or self._get_current_edit()
        return (span.start, span.end) if span else cursor.selection or (cursor.caret, cursor.caret)

    def _strike_out(self) -> None:
        state = self._state
        start, end = state.cursor.selection or (state.cursor.caret, state.cursor.caret)
        if start == end:
            sentence_start = state.sentence.start
            text = state.document_model.get_sentence_text(state.cursor.index)
            start = sentence_start + graphemes.find_boundary(text, end - sentence_start, -1)
        if start < end and self._replace_range(start, end, "", None):
            # so Backspace can repeat
            state.set_cursor(Cursor(state.cursor.index, start, start))

    def _open_editor(self) -> None:
        state, canvas = self._state, self._canvas
        canvas.scroll_to_cursor()
        start, end = self._get_target_range()
        edit = self._get_current_edit()
        point = canvas.get_caret_point(start, state.cursor.index) + QPointF(-8, 18)
        self.editor.open_at(
            edit.label if edit else state.document_model.document.text[start:end], point
        )

    def _replace_target(self, text: str) -> None:
        self._replace_range(*self._get_target_range(), text, self._get_current_edit())

    def _replace_range(self, start: int, end: int, replacement: str, old_edit: Span | None) -> bool:
        """Record an edit that replaces `start` to `end` with `replacement`.

        The edit supersedes `old_edit`. Return whether a new edit was stored.
        """
        state = self._state
        document, sentence = state.document_model.document, state.sentence
        new_edit = Span(start, end, replacement, Layer.PUNCTUATION)
        has_conflict = any(
            span.state is State.CONFIRMED
            and spans_overlap(span, new_edit)
            and span.key[:2] != (start, end)
            for span in state.get_displayed_spans(state.cursor.index)
        )
        if start < sentence.start or end > sentence.end:
            state.notification_posted.emit(self.tr("A correction has to stay within one sentence."))
        elif has_conflict:
            state.notification_posted.emit(
                self.tr("There is a correction here already. Remove it first.")
            )
        elif replacement != document.text[start:end]:
            state.confirm_span(new_edit, replaces=old_edit)
            return True
        elif old_edit:
            state.apply_change(annotations.reject_span(state.project, document.id, old_edit))
        return False


class InlineEditor(QLineEdit):
    """A line edit that floats under the text. Unlike the canvas, it accepts IME input."""

    text_entered = Signal(str)

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.setFont(theme.make_font(18))
        self.setFixedWidth(200)
        self.setPlaceholderText(self.tr("Type, then Enter"))
        self.setAccessibleName(self.tr("Correction"))
        self.hide()

    def open_at(self, text: str, point: QPointF) -> None:
        """Show the editor at `point`, with `text` selected."""
        self.setText(text)
        self.selectAll()
        self.adjustSize()
        free_size = self._canvas.size() - self.size()
        self.move(min(int(point.x()), free_size.width()), min(int(point.y()), free_size.height()))
        self.show()
        self.setFocus()

    def close_editor(self) -> None:
        """Hide the editor and return the focus to the canvas."""
        if self.isVisible():
            self._canvas.setFocus()
            self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self.close_editor()
            if event.key() != Qt.Key.Key_Escape:
                self.text_entered.emit(self.text())
        else:
            super().keyPressEvent(event)
            event.accept()  # otherwise the canvas would handle Up, Down and Tab

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (
            Qt.FocusReason.PopupFocusReason,
            Qt.FocusReason.ActiveWindowFocusReason,
        ):
            self.hide()
