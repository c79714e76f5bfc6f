"""Writing a knowledge base import, a few thousand rows per transaction."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import orjson

from annotator.domain.knowledge_base import Entity, Fact
from annotator.errors import UserError
from annotator.storage import bulk_insert, undo_log
from annotator.storage.database import Database
from annotator.storage.knowledge_base_schema import entities, facts, graph_parts, graphs
from annotator.storage.queries.knowledge_base import encode_entity

INSERT_BATCH_SIZE = 2_000  # rows; holds the write lock for about 15 ms
_INDEX_CHUNK_BYTES = 2 << 20  # per transaction


class EntitySpool:
    """Groups entity fragments by ID on disk, because a knowledge base may not fit in memory."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.execute("CREATE TABLE fragments (key TEXT, fragment BLOB)")

    def add_fragments(self, fragments: Iterable[Entity]) -> None:
        """Append the partial entities `fragments`."""
        rows = (
            (fragment.id, orjson.dumps(tuple(fragment), default=tuple)) for fragment in fragments
        )
        self._connection.executemany("INSERT INTO fragments VALUES (?, ?)", rows)

    def iter_groups(self) -> Iterator[list[Entity]]:
        """Yield the fragments of each entity. Entities and fragments keep their input order."""
        rows = self._connection.execute(
            "SELECT min(rowid) OVER (PARTITION BY key) AS first, fragment FROM fragments"
            " ORDER BY first, rowid"
        )
        for _, group in groupby(rows, itemgetter(0)):
            yield [_decode_entity(*orjson.loads(fragment)) for _, fragment in group]


def _decode_entity(*fields: Any) -> Entity:
    key, name, aliases, english, type, description, raw_facts = fields
    entity_facts = tuple([Fact(*fact) for fact in raw_facts])
    return Entity(key, name, tuple(aliases), tuple(english), type, description, entity_facts)


@contextmanager
def open_spool() -> Iterator[EntitySpool]:
    """Yield a spool in a temporary SQLite file, which is deleted even after a kill.

    Raise `UserError` if that file cannot be written.
    """
    try:
        with closing(sqlite3.connect("")) as connection:
            yield EntitySpool(connection)
    except sqlite3.OperationalError as error:
        raise UserError(
            "Cannot sort the graph in the temporary folder: {error}.", error=error
        ) from error


@contextmanager
def stage_graph(database: Database) -> Iterator[int]:
    """Yield the ID of a new inactive import, and discard it unless the block activates it."""
    values = {"active": False, "created_at": time.time()}
    with database.begin_write() as connection:
        graph_id: int = connection.execute(graphs.insert(), values).lastrowid
    try:
        yield graph_id
    finally:
        bulk_insert.discard_import(database, graph_id, entities.c.graph_id)


def activate_graph(action: undo_log.Action, graph_id: int) -> None:
    """Make the entities of import `graph_id` visible as part of `action`."""
    action.update_rows(graphs, graphs.c.id == graph_id, active=True)


def discard_abandoned_graphs(database: Database) -> None:
    """Delete old imports that were undone or interrupted. There must be nothing to redo."""
    bulk_insert.discard_abandoned_imports(database, entities.c.graph_id)


def insert_entities(
    database: Database, graph_id: int, batch: Sequence[tuple[Entity, str, int | None]]
) -> range:
    """Insert `batch` into import `graph_id` and return the new row IDs.

    Each item is an entity, its packed name forms, and the ID of the row that it replaces.
    """
    rows = [
        encode_entity(entity, forms) | {"graph_id": graph_id, "replaces": replaces}
        for entity, forms, replaces in batch
    ]
    with bulk_insert.begin_batch(database) as connection:
        first_row_id = undo_log.get_last_id(connection, entities) + 1
        for row_id, row in enumerate(rows, first_row_id):
            row["id"] = row_id
        bulk_insert.insert_raw_rows(connection, entities, rows)
    fact_rows = (
        {"entity_id": row_id, **fact._asdict()}
        for row_id, (entity, _, _) in enumerate(batch, first_row_id)
        for fact in entity.facts
    )
    while fact_batch := list(islice(fact_rows, INSERT_BATCH_SIZE)):
        with bulk_insert.begin_batch(database) as connection:
            bulk_insert.insert_raw_rows(connection, facts, fact_batch)
    return range(first_row_id, first_row_id + len(rows))


def write_index(database: Database, graph_id: int, data: memoryview) -> None:
    """Store the serialized search index `data` of import `graph_id`, in chunks."""
    for start in range(0, len(data), _INDEX_CHUNK_BYTES):
        values = {"graph_id": graph_id, "data": bytes(data[start : start + _INDEX_CHUNK_BYTES])}
        with bulk_insert.begin_batch(database) as connection:
            connection.execute(graph_parts.insert(), values)
