"""Consistency checks of a project's tables, and the repair of damaged model versions."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from sqlalchemy import Connection, bindparam, func, select

from annotator.errors import CorruptProjectError, UserError
from annotator.storage import invariants, review_counts, undo_log
from annotator.storage.queries.base import fetch_raw_rows
from annotator.storage.schema import (
    actions,
    documents,
    imports,
    metadata,
    models,
    notes,
    project_state,
    sentences,
)

_DERIVED_COLUMNS = {"reviewed", "revision"}  # of `sentences`; no action writes them directly
_SELECT_ROW_BY_TABLE = {
    name: select(table).where(table.c.id == bindparam("row_id"))
    for name, table in metadata.tables.items()
    if "id" in table.c
}

type Violation = tuple[str, int]
"""A description of a problem, and the ID of an affected row."""


def check_database(connection: Connection, limit: int) -> list[str]:
    """Return a message for each of up to `limit` SQLite errors, or for each incomplete table."""
    report = list(connection.exec_driver_sql(f"PRAGMA integrity_check({limit})").scalars())
    if report != ["ok"]:
        return [f"SQLite finds a fault: {' '.join(line.split())}" for line in report]
    column_query = "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c"
    existing = set(map(tuple, connection.exec_driver_sql(column_query)))
    return [
        f"The table {name} is missing or incomplete."
        for name, table in metadata.tables.items()
        if not {(name, column.name) for column in table.c} <= existing
    ]


def check_foreign_keys(connection: Connection) -> Iterator[Violation]:
    """Yield a violation for each row that refers to a missing row."""
    for table, row_id, parent, _ in connection.exec_driver_sql("PRAGMA foreign_key_check"):
        yield f"A row of {table} refers to one of {parent} that is gone", row_id


def check_invariants(connection: Connection) -> Iterator[Violation]:
    """Yield a violation for each row that one of `VIOLATION_QUERIES` selects."""
    for problem, query in invariants.VIOLATION_QUERIES.items():
        yield from ((problem, row_id) for row_id in connection.scalars(query))


def check_counters(connection: Connection) -> Iterator[Violation]:
    """Yield the violations of the state row, the review counts and the ID sequences."""
    if connection.scalar(select(func.count()).select_from(project_state)) != 1:
        yield "The project's settings are missing or doubled", 0
    if not review_counts.are_counts_correct(connection):
        yield "The counts of reviewed sentences are wrong", 0
    for name, table in metadata.tables.items():
        max_id = "id" in table.c and connection.scalar(select(func.max(table.c.id)))
        if max_id and max_id > undo_log.get_last_id(connection, table):
            yield f"The counter of {name} would give an id a second time", 0


def check_texts(connection: Connection) -> Iterator[Violation]:
    """Check sentences and notes against the texts in one pass, which also decodes every text."""
    note_query = select(notes.c.document_id, func.max(notes.c.end)).group_by(notes.c.document_id)
    note_ends = dict(fetch_raw_rows(connection, note_query))
    inactive_ids = set(connection.scalars(select(imports.c.id).where(~imports.c.active)))
    sentence_query = select(*sentences.c["document_id", "id", "start", "end"])
    sentence_query = sentence_query.order_by(*sentences.c["document_id", "start", "end"])
    groups = groupby(fetch_raw_rows(connection, sentence_query), itemgetter(0))
    group_id, group = next(groups, (None, ()))
    texts = select(*documents.c["id", "import_id", "text"]).order_by(documents.c.id)
    for document_id, import_id, text in fetch_raw_rows(connection, texts):
        while group_id is not None and group_id < document_id:
            group_id, group = next(groups, (None, ()))
        covered_end, has_gap = 0, False
        for _, sentence_id, start, end in group if group_id == document_id else ():
            if not 0 <= start <= end <= len(text):
                yield "A sentence lies outside its document's text", sentence_id
            elif start < covered_end:
                yield "A sentence overlaps the one before it", sentence_id
            has_gap = has_gap or (start > covered_end and not text[covered_end:start].isspace())
            covered_end = max(covered_end, end)
        if (has_gap or text[covered_end:].strip()) and import_id not in inactive_ids:
            yield "A document has text that is in no sentence", document_id
        if note_ends.get(document_id, 0) > len(text):
            yield "A document has a note outside its text", document_id


def check_undo_log(connection: Connection) -> Iterator[Violation]:
    """Check each row against its latest applied action, or its earliest undone action."""
    checked_ids: defaultdict[str, set[int]] = defaultdict(set)
    for is_undone, order in ((True, actions.c.id), (False, actions.c.id.desc())):
        query = select(actions.c.id).where(actions.c.undone == is_undone).order_by(order)
        for action_id in connection.scalars(query).all():
            try:
                if not _matches_stored_rows(connection, action_id, is_undone, checked_ids):
                    yield "An action in the history does not match what is stored", action_id
            except CorruptProjectError:
                raise
            except UserError, LookupError, TypeError, ValueError, AttributeError:
                yield "An action in the history cannot be read", action_id


def _matches_stored_rows(
    connection: Connection, action_id: int, is_undone: bool, checked_ids: defaultdict[str, set[int]]
) -> bool:
    action_row = connection.execute(_SELECT_ROW_BY_TABLE[actions.name], {"row_id": action_id}).one()
    edits = undo_log.decode_edits(action_row)
    matches = True
    for name, row_id, before, after in edits if is_undone else reversed(edits):
        if row_id not in checked_ids[name]:
            checked_ids[name].add(row_id)
            result = connection.execute(_SELECT_ROW_BY_TABLE[name], {"row_id": row_id})
            stored = result.mappings().first()
            expected = before if is_undone else after
            if stored is None or expected is None:
                matches &= stored is expected
            else:
                columns = expected.keys() - (_DERIVED_COLUMNS if name == sentences.name else set())
                matches &= all(stored[column] == expected[column] for column in columns)
    return matches


def list_models_with_weights(connection: Connection) -> list[int]:
    """Return the IDs of the model versions whose weights are stored."""
    return list(connection.scalars(select(models.c.id).where(models.c.kept)))


def discard_model_weights(connection: Connection, model_ids: list[int]) -> None:
    """Mark the versions `model_ids` as inactive and as having no weights."""
    query = models.update().where(models.c.id.in_(model_ids))
    connection.execute(query.values(kept=False, live=False))
