"""Queries on the size of the corpus that return none of its text."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select

from annotator.domain.spans import State
from annotator.storage.queries.base import build_in_clause
from annotator.storage.queries.documents import in_active_document
from annotator.storage.schema import documents, sentences, spans


def read_document_lengths(connection: Connection, document_ids: Iterable[int]) -> dict[int, int]:
    """Return the number of characters of each of `document_ids`."""
    query = select(documents.c.id, func.length(documents.c.text))
    query = query.where(build_in_clause(documents.c.id, document_ids))
    return dict(connection.execute(query).all())


def count_confirmed_spans(connection: Connection) -> int:
    """Return the number of confirmed spans in the active documents, in all layers."""
    query = (
        select(func.count())
        .select_from(spans.join(sentences))
        .where(spans.c.state == State.CONFIRMED, in_active_document(sentences.c.document_id))
    )
    return connection.execute(query).scalar_one()
