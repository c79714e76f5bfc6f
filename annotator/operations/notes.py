"""Notes and flags, each attached to the range of a span or of a whole sentence."""

from annotator.domain.changes import Change
from annotator.domain.documents import Note
from annotator.domain.layers import MAX_NOTE_LENGTH
from annotator.errors import UserError
from annotator.project import Project
from annotator.storage.queries.notes import (
    clear_flags,
    list_active_notes,
    list_flagged_ranges,
    upsert_note,
)
from annotator.storage.queries.sentences import find_overlapping_sentences, is_within_document
from annotator.storage.undo_log import Action


def list_notes(project: Project, document_id: int | None = None) -> list[Note]:
    """Return all annotators' notes in text order, optionally only those of `document_id`."""
    with project.database.begin_read() as connection:
        return list_active_notes(connection, document_id)


def get_flagged_sentence_ids(project: Project) -> set[int]:
    """Return the IDs of the sentences that overlap a flag."""
    with project.database.begin_read() as connection:
        return {
            sentence.id
            for flagged_range in list_flagged_ranges(connection)
            for sentence in find_overlapping_sentences(connection, *flagged_range)
        }


def set_note(project: Project, document_id: int, start: int, end: int, text: str) -> Change:
    """Set the current annotator's note from `start` to `end` of document `document_id`.

    Empty `text` removes it; flags are kept. Raise `UserError` if the range is outside the document,
    or `text` is longer than `MAX_NOTE_LENGTH`.
    """
    if len(text) > MAX_NOTE_LENGTH:
        raise UserError("A note can have at most {limit} characters.", limit=MAX_NOTE_LENGTH)
    with project.begin_action("write note") as action:
        _set_location(action, document_id, start, end)
        upsert_note(action, document_id, start, end, text=text.strip())
    return action.change


def set_flag(
    project: Project, document_id: int, start: int, end: int, flagged: bool = True
) -> Change:
    """Flag the range from `start` to `end` of document `document_id`, keeping its notes.

    If `flagged` is false, clear all annotators' flags on it. Raise `UserError` if the range is
    outside the document.
    """
    with project.begin_action("flag" if flagged else "clear flag") as action:
        _set_location(action, document_id, start, end)
        if not flagged:
            clear_flags(action, document_id, start, end)
        upsert_note(action, document_id, start, end, flagged=flagged)
    return action.change


def _set_location(action: Action, document_id: int, start: int, end: int) -> None:
    """Set the location of `action`. Raise `UserError` if the range is outside the document."""
    if not 0 <= start <= end or not is_within_document(action.connection, document_id, end):
        raise UserError("There is no text at {start}–{end}.", start=start, end=end)
    action.location = document_id, start
