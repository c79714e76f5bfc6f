"""A compact index of a document's sentences, of which a book may have 100,000."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import overload

import orjson
from sqlalchemy import Connection

from annotator.domain.documents import Sentence
from annotator.domain.layers import Layer
from annotator.storage.schema import LAYER_BITS, LAYER_SETS

# Each sentence is packed into 63 bits: from the high bits down, its start, end and reviewed
# layer bits.
_END_SHIFT = max(LAYER_BITS.values()).bit_length()
_START_SHIFT = _END_SHIFT + (63 - _END_SHIFT) // 2
_SELECT_PACKED_SENTENCES = f"""SELECT json_group_array(id),
    json_group_array((start << {_START_SHIFT}) | ("end" << {_END_SHIFT}) | reviewed)
    FROM (SELECT id, start, "end", reviewed FROM sentences WHERE document_id = ? ORDER BY start)"""


class SentenceIndex(Sequence[Sentence]):
    """The sentences of a document as two integer lists. Each `Sentence` is built on access."""

    def __init__(self, connection: Connection, document_id: int) -> None:
        self._document_id = document_id
        ids, packed = connection.exec_driver_sql(_SELECT_PACKED_SENTENCES, (document_id,)).one()
        self._ids: list[int] = orjson.loads(ids)
        self._packed: list[int] = orjson.loads(packed)

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> Sentence: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sentence]: ...
    def __getitem__(self, index: int | slice) -> Sentence | list[Sentence]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        start, remainder = divmod(self._packed[index], 1 << _START_SHIFT)
        end, bits = divmod(remainder, 1 << _END_SHIFT)
        return Sentence(self._ids[index], self._document_id, start, end, LAYER_SETS[bits])

    def find_index(self, offset: int) -> int:
        """Return the index of the last sentence that starts at or before `offset`, or else 0."""
        return max(bisect_left(self._packed, (offset + 1) << _START_SHIFT) - 1, 0)

    def find_next_unreviewed(self, layers: frozenset[Layer], start_index: int = 0) -> int | None:
        """Return the first index from `start_index` that is unreviewed in any of `layers`."""
        bits, packed = sum(LAYER_BITS[layer] for layer in layers), self._packed
        return next((i for i in range(start_index, len(packed)) if ~packed[i] & bits), None)

    def update_review_status(self, sentence: Sentence) -> None:
        """Update the index with the reviewed layers of `sentence`."""
        index = self.find_index(sentence.start)
        bits = LAYER_SETS.index(sentence.reviewed)
        self._packed[index] = self._packed[index] >> _END_SHIFT << _END_SHIFT | bits
