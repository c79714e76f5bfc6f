"""An in-memory copy of a project's text, for substring search with NumPy.

A scan in SQLite takes 2 ms per million characters, and an index would slow every import.
"""

from bisect import bisect_right
from codecs import utf_16_le_decode, utf_16_le_encode
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from annotator.storage import document_index
from annotator.storage.database import Database
from annotator.storage.queries.documents import ACTIVE_DOCUMENTS
from annotator.storage.schema import documents

_BLOCK_BYTES = 500_000  # roughly what fits in the CPU cache
_ENCODING = "utf-16-le"
_MAX_PREFIX_LENGTH = 6  # code units that are compared; the caller checks the rest


@dataclass(frozen=True)
class TextBlock:
    """Concatenated UTF-16 documents. Document `n` has ID `ids[n]` and starts at `offsets[n]`."""

    ids: NDArray[np.int64]
    offsets: NDArray[np.int64]
    code_units: NDArray[np.uint16]

    def get_text(self, index: int) -> str:
        """Return the text of the document at `index`."""
        return str(self.code_units[self.offsets[index] : self.offsets[index + 1]].data, _ENCODING)

    def find_positions(self, literal: str) -> NDArray[np.intp]:
        """Return a superset of the positions where `literal` starts, ignoring case."""
        first, *remaining = _get_case_variants(literal)[:_MAX_PREFIX_LENGTH]
        searched = self.code_units[: len(self.code_units) - len(remaining)]
        positions = np.flatnonzero(_match_any(searched, first))
        for offset, variants in enumerate(remaining, 1):
            following = self.code_units.take(positions + offset, mode="clip")
            positions = positions[_match_any(following, variants)]
        return positions

    def iter_candidates(self, literal: str) -> Iterator[tuple[int, str]]:
        """Yield the ID and text of each document that may contain `literal`."""
        indices = np.arange(len(self.ids))
        if literal:
            positions = self.find_positions(literal)
            indices = np.unique(self.offsets.searchsorted(positions, "right") - 1)
        columns = self.ids[indices], self.offsets[indices], self.offsets[indices + 1]
        units = self.code_units.data
        for document_id, start, end in zip(*(column.tolist() for column in columns), strict=True):
            yield document_id, utf_16_le_decode(units[start:end])[0]


def _get_case_variants(literal: str) -> list[set[int]]:
    """Return the possible values of each UTF-16 code unit of `literal`, ignoring case."""
    units: list[set[int]] = []
    for character in literal:
        cases = [c for c in {character, character.lower(), character.upper()} if len(c) == 1]
        encoded = [np.frombuffer(c.encode(_ENCODING, "replace"), "<u2").tolist() for c in cases]
        units += map(set, zip(*encoded, strict=True))
    return units


def _match_any(units: NDArray[np.uint16], values: set[int]) -> NDArray[np.bool_]:
    first, *remaining = values
    mask: NDArray[np.bool_] = units == first
    for value in remaining:
        mask |= units == value
    return mask


class TextCache:
    """Loads the project's text on demand, in blocks, and keeps it because text is immutable."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._document_revision: int | None = None
        self._blocks: list[TextBlock] = []

    def invalidate_if_stale(self) -> None:
        """Discard the cached text if documents were added or removed."""
        with self._database.begin_read() as connection:
            revision = document_index.read_document_revision(connection)
        if revision != self._document_revision:
            self._document_revision, self._blocks = revision, []

    def __iter__(self) -> Iterator[TextBlock]:
        index = 0
        while index < len(self._blocks) or self.load_next_block():
            yield self._blocks[index]
            index += 1

    def get_text(self, document_id: int) -> str | None:
        """Return the text of `document_id`, or `None` if its import is not active."""
        while self._get_last_id() < document_id:
            if not self.load_next_block():
                return None
        block_index = bisect_right(self._blocks, document_id - 1, key=lambda block: block.ids[-1])
        block = self._blocks[block_index]
        index = int(block.ids.searchsorted(document_id))
        return block.get_text(index) if block.ids[index] == document_id else None

    def load_next_block(self) -> bool:
        """Load one more block, and return whether there was one."""
        query = select(*documents.c["id", "text"]).where(
            documents.c.id > self._get_last_id(), ACTIVE_DOCUMENTS
        )
        ids, parts, offsets = [], [], [0]
        with (
            self._database.begin_read() as connection,
            connection.execute(query.order_by(documents.c.id)) as result,
        ):
            for document_id, text in iter(result.cursor.fetchone, None):
                ids.append(document_id)
                parts.append(utf_16_le_encode(text)[0])  # avoids the codec lookup of `str.encode`
                offsets.append(offsets[-1] + len(parts[-1]))
                if offsets[-1] >= _BLOCK_BYTES:
                    break
        if ids:
            units = np.frombuffer(b"".join(parts), "<u2")
            self._blocks.append(TextBlock(np.array(ids), np.array(offsets) // 2, units))
        return bool(ids)

    def _get_last_id(self) -> int:
        return int(self._blocks[-1].ids[-1]) if self._blocks else 0
