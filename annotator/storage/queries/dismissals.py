"""Queries on dismissals: ranges that were listed as label errors and found to be correct."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select

from annotator.domain.layers import Layer
from annotator.storage.queries.base import build_in_clause
from annotator.storage.schema import dismissals
from annotator.storage.undo_log import Action


class Dismissal(NamedTuple):
    """A range in one layer of a sentence. Offsets are relative to the document."""

    sentence_id: int
    layer: Layer
    start: int
    end: int


def read_dismissals(connection: Connection, sentence_ids: Iterable[int]) -> set[Dismissal]:
    """Return the dismissals in `sentence_ids`."""
    query = select(dismissals).where(build_in_clause(dismissals.c.sentence_id, sentence_ids))
    return {
        Dismissal(row.sentence_id, Layer(row.layer), row.start, row.end)
        for row in connection.execute(query)
    }


def insert_dismissal(action: Action, dismissal: Dismissal) -> None:
    """Store `dismissal` as part of `action`."""
    values = dismissal._asdict() | {"layer": dismissal.layer.value}
    action.insert_row(dismissals, **values, **action.stamp)
