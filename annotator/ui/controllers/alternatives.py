"""The model's next-best spans for the current sentence, and the commands that accept them."""

from functools import partial

from PySide6.QtCore import QObject

from annotator.domain.alternatives import SentenceAlternatives
from annotator.domain.spans import Span, sort_spans
from annotator.ui.commands import Command, CommandRegistry
from annotator.ui.controllers.spans import SpanController
from annotator.ui.state.project_state import ProjectState

_MAX_ALTERNATIVE_COUNT = 9  # one per digit
_MIN_CONFIDENCE = 0.02  # a less probable span costs more reading time than it saves


class AlternativeController(QObject):
    """Chooses the alternatives of the current sentence, and provides one command for each."""

    def __init__(
        self, state: ProjectState, commands: CommandRegistry, spans: SpanController
    ) -> None:
        super().__init__(state)
        self._state, self._spans = state, spans
        self._source: object = None
        self._alternatives: list[Span] = []
        commands.register_group(
            "alternatives",
            [
                Command(
                    f"alternative-{index + 1}",
                    None,
                    "",
                    partial(self._accept_alternative, index),
                    (f"Ctrl+{index + 1}",),
                    partial(self._has_alternative, index),
                )
                for index in range(_MAX_ALTERNATIVE_COUNT)
            ],
        )
        state.structure_changed.connect(self._clear_cache)

    def get_alternatives(self) -> list[Span]:
        """Return the alternatives in reading order. Edits to the sentence do not renumber them."""
        state = self._state
        if (
            not state.has_document()
            or state.suggestions.is_hidden
            or state.is_reviewed(state.sentence)
        ):
            return []
        source = state.sentence.id, state.get_alternatives(), state.get_initial_spans()
        if source != self._source:
            self._source, self._alternatives = source, self._choose_alternatives(source[1])
        return [span for span in self._alternatives if (span.layer, span.label) in state.labels]

    def _choose_alternatives(self, alternatives: SentenceAlternatives) -> list[Span]:
        state, index = self._state, self._state.cursor.index
        stored_spans = state.document_model.get_stored_spans(index)  # includes rejected spans
        known_keys = {span.key for span in state.get_displayed_spans(index) + stored_spans}
        candidates = [
            span
            for span in alternatives.candidates
            if span.key not in known_keys
            and (span.layer, span.label) in state.labels
            and span.layer not in state.sentence.reviewed
            and (span.confidence or 0) >= _MIN_CONFIDENCE
        ]
        return sort_spans(candidates[:_MAX_ALTERNATIVE_COUNT])

    def _clear_cache(self) -> None:
        self._source = None

    def _has_alternative(self, index: int) -> bool:
        return index < len(self.get_alternatives())

    def _accept_alternative(self, index: int) -> None:
        self._spans.draw_span(Span(*self.get_alternatives()[index].key))
