"""The IDs of a project's documents, stored as ranges because there may be millions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import overload

from sqlalchemy import Connection, func, select

from annotator.storage.queries.base import fetch_sorted_ids
from annotator.storage.queries.documents import (
    ACTIVE_DOCUMENTS,
    FIRST_DOCUMENT_ID,
    LAST_DOCUMENT_ID,
)
from annotator.storage.schema import documents, imports, project_state


class DocumentIdIndex(Sequence[int]):
    """A sequence of ascending document IDs, stored as `runs` of IDs."""

    def __init__(self, *runs: Sequence[int]) -> None:
        self._runs = runs
        self._starts = [0, *accumulate(map(len, runs))]

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> list[int]: ...
    def __getitem__(self, index: int | slice) -> int | list[int]:
        resolved = range(len(self))[index]
        if isinstance(resolved, range):
            return [self[i] for i in resolved]
        run_index = bisect_right(self._starts, resolved) - 1
        return self._runs[run_index][resolved - self._starts[run_index]]

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self._runs)

    def __contains__(self, document_id: object) -> bool:
        return isinstance(document_id, int) and self.find_index(document_id) is not None

    def find_index(self, document_id: int) -> int | None:
        """Return the index of `document_id`, or `None` if it is absent."""
        index = bisect_left(self, document_id)
        return index if index < len(self) and self[index] == document_id else None


def read_document_revision(connection: Connection) -> int:
    """Return the revision at which documents were last added or removed.

    Text is immutable, so a cache of document IDs or texts is valid while this value is unchanged.
    """
    revision: int = connection.execute(select(project_state.c.document_revision)).scalar_one()
    return revision


def read_document_index(connection: Connection) -> DocumentIdIndex:
    """Return the IDs of all active documents.

    An import's IDs are consecutive, except in a packet or if two imports ran concurrently.
    """
    query = select(FIRST_DOCUMENT_ID, LAST_DOCUMENT_ID, imports.c.active)
    bounds = sorted(row for row in connection.execute(query) if row[0])
    runs = [(range(first, last + 1), is_active) for first, last, is_active in bounds]
    total = connection.scalar(select(func.count()).select_from(documents))
    is_disjoint = all(left[1] < right[0] for left, right in pairwise(bounds))
    if is_disjoint and sum(len(run) for run, _ in runs) == total:
        return DocumentIdIndex(*(run for run, is_active in runs if is_active))
    return DocumentIdIndex(fetch_sorted_ids(connection, documents.c.id, ACTIVE_DOCUMENTS))
