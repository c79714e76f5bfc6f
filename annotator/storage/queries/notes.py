"""Queries on notes."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, and_, or_, select

from annotator.domain.documents import Note
from annotator.domain.records import NoteRecord
from annotator.storage.queries.base import build_in_clause
from annotator.storage.queries.documents import in_active_document
from annotator.storage.schema import annotators, notes
from annotator.storage.undo_log import Action


def read_notes(connection: Connection, document_ids: Sequence[int]) -> dict[int, list[NoteRecord]]:
    """Return the notes of each of `document_ids` that has any, in text order."""
    query = select(*notes.c["document_id", "start", "end", "text", "flagged"], annotators.c.name)
    query = query.join(annotators).where(build_in_clause(notes.c.document_id, document_ids))
    notes_by_document: dict[int, list[NoteRecord]] = {}
    for document_id, *values in connection.execute(query.order_by(*notes.c["start", "end", "id"])):
        notes_by_document.setdefault(document_id, []).append(NoteRecord(*values))
    return notes_by_document


def list_active_notes(connection: Connection, document_id: int | None = None) -> list[Note]:
    """Return the notes of all active documents in text order, or only those of `document_id`."""
    query = (
        select(*notes.c["document_id", "start", "end", "text", "flagged"], annotators.c.name)
        .add_columns(notes.c.created_at)
        .select_from(notes.join(annotators))
        .where(in_active_document(notes.c.document_id))
        .order_by(*notes.c["document_id", "start", "end", "id"])
    )
    if document_id is not None:
        query = query.where(notes.c.document_id == document_id)
    return [Note(*row) for row in connection.execute(query)]


def list_flagged_ranges(connection: Connection) -> list[tuple[int, int, int]]:
    """Return the document ID, start and end of each flag in an active document."""
    query = select(*notes.c["document_id", "start", "end"])
    query = query.where(notes.c.flagged, in_active_document(notes.c.document_id))
    return [(document_id, start, end) for document_id, start, end in connection.execute(query)]


def clear_flags(action: Action, document_id: int, start: int, end: int) -> None:
    """Clear all annotators' flags from `start` to `end` of document `document_id`."""
    action.update_rows(notes, _build_range_filter(document_id, start, end), flagged=False)


def upsert_note(
    action: Action, document_id: int, start: int, end: int, **values: str | bool
) -> None:
    """Set `values`, `text` or `flagged`, on the note of the author of `action` for a range.

    Then delete the notes from `start` to `end` of `document_id` that have no text and no flag.
    """
    in_range = _build_range_filter(document_id, start, end)
    is_by_author = in_range & (notes.c.annotator_id == action.stamp["annotator_id"])
    if action.connection.execute(select(1).where(is_by_author)).first():
        # A merge compares timestamps, so only a note that differs gets a new one.
        differs = or_(*(notes.c[name] != value for name, value in values.items()))
        action.update_rows(notes, is_by_author & differs, **values, **action.stamp)
    elif any(values.values()):
        row_values = {"text": "", "flagged": False, **values, **action.stamp}
        action.insert_row(notes, document_id=document_id, start=start, end=end, **row_values)
    action.delete_rows(notes, in_range & (notes.c.text == "") & ~notes.c.flagged)


def _build_range_filter(document_id: int, start: int, end: int) -> ColumnElement[bool]:
    return and_(notes.c.document_id == document_id, notes.c.start == start, notes.c.end == end)
