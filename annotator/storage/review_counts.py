"""Review progress queries that use the trigger-maintained counts to avoid a full scan."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, func, select

from annotator.domain.layers import Layer
from annotator.storage.queries.documents import (
    FIRST_DOCUMENT_ID,
    LAST_DOCUMENT_ID,
    in_active_document,
)
from annotator.storage.queries.sentences import is_reviewed_in
from annotator.storage.schema import documents, imports, review_counts, sentences


def count_reviewed_sentences(connection: Connection, layers: Iterable[Layer]) -> tuple[int, int]:
    """Return the number of active sentences reviewed in all of `layers`, and the total."""
    count_sum = func.sum(review_counts.c.sentences)
    query = select(count_sum.filter(is_reviewed_in(layers, review_counts)), count_sum)
    reviewed, total = connection.execute(query.join(imports).where(imports.c.active)).one()
    return reviewed or 0, total or 0


def find_next_unfinished(
    connection: Connection, layers: frozenset[Layer], after_id: int
) -> int | None:
    """Return the first active document after `after_id` that is unreviewed in `layers`."""
    unfinished = select(review_counts.c.import_id).where(
        review_counts.c.sentences > 0, ~is_reviewed_in(layers, review_counts)
    )
    document_id = sentences.c.document_id
    first_id: ColumnElement[int] = func.max(FIRST_DOCUMENT_ID, after_id + 1)
    candidates = select(document_id).where(document_id.between(first_id, LAST_DOCUMENT_ID))
    candidates = candidates.where(~is_reviewed_in(layers), in_active_document(document_id))
    earliest = candidates.order_by(document_id).limit(1).correlate(imports).scalar_subquery()
    query = select(func.min(earliest)).where(imports.c.active, imports.c.id.in_(unfinished))
    next_id: int | None = connection.scalar(query)
    return next_id


def are_counts_correct(connection: Connection) -> bool:
    """Return whether the stored counts match a recount of the sentences."""
    group_columns = documents.c.import_id, sentences.c.reviewed
    expected = select(*group_columns, func.count()).join_from(sentences, documents)
    expected = expected.group_by(*group_columns)
    stored = select(review_counts).where(review_counts.c.sentences != 0)
    return set(connection.execute(expected)) == set(connection.execute(stored))
