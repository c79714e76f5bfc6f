"""The character and word boundaries at which the caret and the edges of a span can stop."""

from collections.abc import Iterator

from annotator.ui import graphemes
from annotator.ui.state.project_state import ProjectState


def iter_boundaries(state: ProjectState, offset: int, step: int, *, by_word: bool) -> Iterator[int]:
    """Yield the boundaries of the current sentence of `state`, the nearest to `offset` first.

    They follow `offset` if `step` is 1, and precede it if `step` is -1. If `by_word`, yield only
    word boundaries, or every grapheme boundary while the sentence's words are unknown.
    """
    origin, text = state.sentence.start, state.document_model.get_sentence_text(state.cursor.index)
    word_boundaries = state.get_alternatives().word_boundaries if by_word else ()
    index = offset - origin  # a search can leave it outside the sentence
    while (boundary := graphemes.find_boundary(text, index, step)) != index:
        index = boundary
        if not word_boundaries or origin + index in word_boundaries or index in (0, len(text)):
            yield origin + index
