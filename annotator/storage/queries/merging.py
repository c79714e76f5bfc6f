"""Adding data from an imported or merged file to documents that the project has."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, select

from annotator.domain.layers import Layer
from annotator.storage.bulk_insert import ensure_annotator_ids
from annotator.storage.queries.base import build_in_clause
from annotator.storage.queries.sentences import find_sentences_at
from annotator.storage.schema import annotators, dismissals, documents, notes, reviews, sentences
from annotator.storage.undo_log import Action, RowValues

type NoteKey = tuple[int, int, int, str]
"""The document ID, start, end and author of a note. An author has one note on each range."""


def fill_document_dates(action: Action, dates: Mapping[int, str]) -> None:
    """Set the ISO 8601 `dates`, given by document ID, on the documents that have no date."""
    ids_by_date = defaultdict(list)
    for document_id, date in dates.items():
        ids_by_date[date].append(document_id)
    for date, document_ids in ids_by_date.items():
        is_undated = build_in_clause(documents.c.id, document_ids) & documents.c.date.is_(None)
        action.update_rows(documents, is_undated, date=date)


def insert_imported_reviews(action: Action, new_reviews: Iterable[tuple[int, Layer, int]]) -> None:
    """Insert `new_reviews`, each a sentence ID, a layer and an annotator ID, in `action`."""
    rows = []
    for sentence_id, layer, annotator_id in new_reviews:
        values = {"sentence_id": sentence_id, "layer": layer.value, "annotator_id": annotator_id}
        rows.append({**action.stamp, **values})
    action.insert_rows(reviews, rows)


def upsert_notes(action: Action, contents: Mapping[NoteKey, tuple[str, bool, float]]) -> None:
    """Insert or replace notes in `action`. `contents` has each one's text, flag and timestamp."""
    if not contents:
        return
    annotator_ids = ensure_annotator_ids(action.connection, {key[-1] for key in contents})
    query = (
        select(*notes.c["id", "document_id", "start", "end"], annotators.c.name)
        .join(annotators)
        .where(build_in_clause(notes.c.document_id, {key[0] for key in contents}))
    )
    ids_by_key = {tuple(key): note_id for note_id, *key in action.connection.execute(query)}
    updated_rows: dict[int, RowValues] = {}
    new_rows = []
    for key, (text, flagged, timestamp) in contents.items():
        document_id, start, end, author = key
        values = {"text": text, "flagged": flagged, "created_at": timestamp}
        if key in ids_by_key:
            updated_rows[ids_by_key[key]] = values
        else:
            location = {"document_id": document_id, "start": start, "end": end}
            new_rows.append({**location, **values, "annotator_id": annotator_ids[author]})
    action.upsert_rows(notes, updated_rows)
    action.insert_rows(notes, new_rows)


def copy_dismissals(action: Action, source: Connection, document_map: Mapping[int, int]) -> None:
    """Copy the dismissed findings that only `source` has, as part of `action`.

    `document_map` maps source document IDs to local ones.
    """
    key_names = "sentence_id", "layer", "start", "end"
    query = select(dismissals, sentences.c.document_id, annotators.c.name).select_from(
        dismissals.join(sentences).join(annotators)
    )
    incoming = [row for row in source.execute(query) if row.document_id in document_map]
    if not incoming:
        return
    connection = action.connection
    locations = [(document_map[row.document_id], row.start) for row in incoming]
    annotator_ids = ensure_annotator_ids(connection, {row.name for row in incoming})
    existing_keys = set(map(tuple, connection.execute(select(*dismissals.c[key_names]))))
    new_rows = {}
    for row, sentence in zip(incoming, find_sentences_at(connection, locations), strict=True):
        if sentence is None or sentence.end < row.end:  # no local finding can have this range
            continue
        key = sentence.id, row.layer, row.start, row.end
        if key not in existing_keys:
            stamp = {"annotator_id": annotator_ids[row.name], "created_at": row.created_at}
            new_rows[key] = dict(zip(key_names, key, strict=True)) | stamp
    action.insert_rows(dismissals, new_rows.values())
