"""Merging sentences when a span crosses their boundaries."""

from annotator.domain.layers import Layer
from annotator.domain.spans import Span
from annotator.errors import UserError
from annotator.storage import annotator_versions, suggestion_log
from annotator.storage.queries.reviews import delete_reviews
from annotator.storage.queries.sentences import (
    find_overlapping_sentences,
    is_within_document,
    join_sentences,
)
from annotator.storage.undo_log import Action


def ensure_containing_sentence(action: Action, document_id: int, span: Span) -> int:
    """Return the ID of the sentence that contains `span`.

    If `span` crosses sentence boundaries, merge those sentences first. Save other annotators'
    reviewed spans to the `versions` table. Raise `UserError` if `span` is outside document
    `document_id`.
    """
    action.location = document_id, span.start
    is_insertion = span.is_edit and span.start == span.end and span.label
    # An insertion between two sentences belongs to the first.
    margin = bool(is_insertion)
    overlapping = find_overlapping_sentences(
        action.connection, document_id, span.start - margin, span.end + margin
    )
    if not overlapping or span.start < 0 or not (span.start < span.end or is_insertion):
        raise UserError(
            "There is no text to label at {start}–{end}.", start=span.start, end=span.end
        )
    first, last = overlapping[0], overlapping[-1]
    annotator_versions.preserve_versions(action, (sentence.id for sentence in overlapping))
    if first.start <= span.start and span.end <= first.end:
        return first.id
    if not is_within_document(action.connection, document_id, span.end):
        raise UserError(
            "The span {start}–{end} runs past the end of the text.", start=span.start, end=span.end
        )
    sentence_ids = [sentence.id for sentence in overlapping]
    reviewed_layers = first.reviewed.intersection(*(sentence.reviewed for sentence in overlapping))
    annotator_versions.join_sentence_versions(action, sentence_ids)
    delete_reviews(action, first.id, set(Layer) - reviewed_layers)
    suggestion_log.delete_snapshots(action, sentence_ids)
    join_sentences(action, sentence_ids, min(first.start, span.start), max(last.end, span.end))
    return first.id
