"""Import label guidelines, and notes on documents that are already in the project."""

from collections.abc import Mapping

from annotator.formats.source import ImportIssue, ImportReport
from annotator.importing.label_mapping import LabelKey
from annotator.importing.merge import IncomingRecord
from annotator.messages import Message
from annotator.project import Project
from annotator.storage.queries.labels import update_label
from annotator.storage.queries.merging import NoteKey, upsert_notes
from annotator.storage.queries.notes import read_notes
from annotator.storage.undo_log import Action

CONFLICTING_NOTES = Message(
    "notes that read differently in the project, and were left as they were"
)
CONFLICTING_GUIDELINES = Message(
    "guidelines that read differently in the project, and were left as they were"
)


def merge_notes(
    action: Action, incoming_records: list[IncomingRecord], report: ImportReport, *, overwrite: bool
) -> None:
    """Add the notes of `incoming_records` to their documents.

    An annotator has one note for each range. A different existing note is replaced if `overwrite`
    is true. Otherwise it stays, and the conflict is added to `report`.
    """
    document_ids = [incoming.document_id for incoming in incoming_records]
    notes_by_key = {
        (document_id, note.start, note.end, note.author): note
        for document_id, notes in read_notes(action.connection, document_ids).items()
        for note in notes
    }
    contents: dict[NoteKey, tuple[str, bool, float]] = {}
    for document_id, record, author, display_path, line in incoming_records:
        for note in record.notes:
            key = document_id, note.start, note.end, note.author or author
            existing = notes_by_key.get(key)
            if existing and (existing.text, existing.flagged) == (note.text, note.flagged):
                continue
            if existing and not overwrite:
                report.add(ImportIssue(display_path, line, CONFLICTING_NOTES, repr(note.text[:30])))
            else:
                notes_by_key[key] = note
                contents[key] = note.text, note.flagged, action.stamp["created_at"]
    upsert_notes(action, contents)


def merge_guidelines(
    action: Action,
    project: Project,
    guidelines: Mapping[LabelKey, str],
    report: ImportReport,
    *,
    overwrite: bool,
) -> None:
    """Set the `guidelines` of the project's labels.

    A different existing guideline is replaced if `overwrite` is true. Otherwise it stays, and the
    conflict is added to `report`.
    """
    for label in project.labels():
        guideline = guidelines.get((label.layer, label.name), label.guideline).strip()
        if guideline and (overwrite or not label.guideline):
            update_label(action, label.id, guideline=guideline)
        elif guideline and guideline != label.guideline:
            report.add(ImportIssue("", 0, CONFLICTING_GUIDELINES, label.name))
