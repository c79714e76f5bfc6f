"""Queries on staged imports, whose documents and new labels are inactive until the last action."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from annotator.storage.queries.base import build_in_clause, fetch_raw_rows, fetch_sorted_ids
from annotator.storage.schema import documents, imports, labels
from annotator.storage.undo_log import Action


class DocumentFingerprint(NamedTuple):
    """What identifies a document in another file. `text_hash` is valid within one process."""

    text_hash: int
    imported_at: float
    date: str | None  # ISO 8601


def list_active_import_ids(connection: Connection) -> list[int]:
    """Return the sorted IDs of the imports that are finished and not undone."""
    return fetch_sorted_ids(connection, imports.c.id, imports.c.active)


def list_imported_document_ids(connection: Connection, import_id: int) -> list[int]:
    """Return the sorted IDs of the documents of import `import_id`."""
    return fetch_sorted_ids(connection, documents.c.id, documents.c.import_id == import_id)


def iter_fingerprints(
    connection: Connection,
    staged_import_ids: Collection[int] = (),
    document_ids: Iterable[int] | None = None,
) -> Iterator[tuple[int, DocumentFingerprint]]:
    """Yield the ID and fingerprint of each document that is active or in `staged_import_ids`.

    If `document_ids` is given, read only those.
    """
    query = (
        select(documents.c.id, documents.c.text, imports.c.created_at, documents.c.date)
        .join(imports)
        .where(imports.c.active | imports.c.id.in_(staged_import_ids))
        .order_by(documents.c.id)
    )
    if document_ids is not None:
        query = query.where(build_in_clause(documents.c.id, document_ids))
    for document_id, text, imported_at, date in fetch_raw_rows(connection, query):
        yield document_id, DocumentFingerprint(hash(text), imported_at, date)


def insert_inactive_label(connection: Connection, values: Mapping[str, Any]) -> int:
    """Insert a label with the column `values`, inactive and outside any action. Return its ID."""
    return int(connection.execute(labels.insert(), {**values, "active": False}).lastrowid)


def activate_labels(action: Action, label_ids: Iterable[int]) -> None:
    """Make the labels `label_ids` visible as part of `action`."""
    action.update_rows(labels, build_in_clause(labels.c.id, label_ids), active=True)


def activate_import(action: Action, import_id: int) -> None:
    """Make the documents of import `import_id` visible as part of `action`."""
    action.update_rows(imports, imports.c.id == import_id, active=True)
