"""Find text in the open document. The match is selected, so a label key applies to it."""

import re
from bisect import bisect_left

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit

from annotator.ui.canvas.view import Canvas
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.state.project_state import ProjectState
from annotator.ui.widgets import make_label, make_row, make_tool_button


class FindBar(QFrame):
    """The bar that searches the open document, ignoring case."""

    project_search_requested = Signal(str)

    def __init__(self, state: ProjectState, commands: CommandRegistry, canvas: Canvas) -> None:
        super().__init__()
        self.setObjectName("header")
        self._state, self._canvas = state, canvas
        self.query_edit = QLineEdit(placeholderText=self.tr("Find in this document"))
        self.query_edit.setAccessibleName(self.query_edit.placeholderText())
        self.count_label = make_label("", "muted")
        buttons = (
            make_tool_button(self.tr("Previous match"), lambda: self._select_match(-1), "up"),
            make_tool_button(self.tr("Next match"), lambda: self._select_match(1), "down"),
            make_tool_button(self.tr("Whole project"), self._search_project),
            make_tool_button(self.tr("Close"), self._close_bar, "close"),
        )
        self.setLayout(make_row(self.query_edit, self.count_label, *buttons, margin=(16, 6), gap=6))
        self.query_edit.textEdited.connect(lambda: self._select_match(0))
        specs = (
            ("find", self.tr("Find…"), self._open_bar, "Ctrl+F"),
            ("find-next", self.tr("Next match"), lambda: self._select_match(1), "Ctrl+G"),
            (
                "find-previous",
                self.tr("Previous match"),
                lambda: self._select_match(-1),
                "Ctrl+Shift+G",
            ),
        )
        commands.register_group(
            "find",
            [
                Command(name, Menu.EDIT, title, run, (key,), state.has_document)
                for name, title, run, key in specs
            ],
        )
        state.document_opened.connect(self.count_label.clear)
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._select_match(-1 if Qt.KeyboardModifier.ShiftModifier in event.modifiers() else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self._close_bar()

    def _open_bar(self) -> None:
        self.show()
        if selected_text := self._state.get_selected_text():
            self.query_edit.setText(selected_text)
            self._select_match(0)
        self.query_edit.selectAll()
        self.query_edit.setFocus()

    def _search_project(self) -> None:
        self._close_bar()
        self.project_search_requested.emit(self.query_edit.text().strip())

    def _close_bar(self) -> None:
        self._canvas.setFocus()
        self._canvas.set_search_pattern(None)
        self.hide()

    def _select_match(self, step: int) -> None:
        """Select the match at (`step` 0), after (1) or before (-1) the cursor, wrapping around."""
        state, query = self._state, self.query_edit.text().strip()
        pattern = re.compile(re.escape(query), re.IGNORECASE) if query else None
        self._canvas.set_search_pattern(pattern if self.isVisible() else None)
        if not pattern or not state.has_document():
            self.count_label.clear()
            return
        starts = [match.start() for match in pattern.finditer(state.document_model.document.text)]
        if not starts:
            self.count_label.setText(self.tr("No matches"))
            return
        offset = min(state.cursor.anchor, state.cursor.caret)
        skip_current = step > 0 and state.cursor.selection is not None
        match_index = (bisect_left(starts, offset + skip_current) - (step < 0)) % len(starts)
        self.count_label.setText(self.tr("{0:,} of {1:,}").format(match_index + 1, len(starts)))
        state.select_range(starts[match_index], starts[match_index] + len(query))
