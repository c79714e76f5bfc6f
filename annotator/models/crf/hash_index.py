"""An open-addressing hash table from 40-bit keys to row numbers, for features and words."""

from typing import Any

import numpy as np
from numba import njit

from annotator.models.arrays import Array
from annotator.models.compiling import kernel
from annotator.models.crf.simd import prefetch_element

# A slot packs a key above a row number, so a lookup accesses memory once. With two million keys,
# two lookups in a million are false positives, which does not affect accuracy.
_ROW_BITS = np.uint64(24)
_ROW_MASK = np.uint64((1 << 24) - 1)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF_BITS = np.uint64(32)
_ONE = np.uint64(1)

MAX_ROW_COUNT = 1 << 23


@njit(inline="always")
def mix_hash(state: Any, value: Any) -> Any:
    """Return the 64-bit hash `state` updated with `value`."""
    state = (state ^ np.uint64(value)) * _MULTIPLIER
    return state ^ (state >> _HALF_BITS)


@njit(inline="always")
def finalize_key(state: Any) -> Any:
    """Return the key of the hash `state`. It is never 0, which means no key."""
    return ((state * _MULTIPLIER) >> _ROW_BITS) | _ONE


@njit(inline="always")
def _find_slot(slots: Array, key: Any) -> Any:
    mask = np.uint64(len(slots) - 1)
    slot = (key >> _ONE) & mask
    while slots[slot] >> _ROW_BITS != key and slots[slot] != 0:
        slot = (slot + _ONE) & mask
    return slot


@njit(inline="always")
def find_row(slots: Array, key: Any) -> Any:
    """Return the row of `key` in `slots`, or 0 if it is absent."""
    return slots[_find_slot(slots, key)] & _ROW_MASK


@kernel
def _find_rows(slots: Array, keys: Array, rows: Array) -> None:
    for i in range(len(keys)):
        prefetch_element(
            slots, (keys[min(i + 32, len(keys) - 1)] >> _ONE) & np.uint64(len(slots) - 1)
        )
        rows[i] = find_row(slots, keys[i])


@kernel
def _insert_keys(slots: Array, keys: Array, rows: Array, size: int) -> int:
    for i in range(len(keys)):
        slot = _find_slot(slots, keys[i])
        if slots[slot] == 0 and keys[i] != 0:
            slots[slot] = (keys[i] << _ROW_BITS) | np.uint64(size)
            size += 1
        rows[i] = slots[slot] & _ROW_MASK
    return size


class HashIndex:
    """Number keys from 1 in insertion order. Row 0 represents an absent key."""

    def __init__(self, keys: Array | None = None) -> None:
        self.size = 1
        self.slots = np.zeros(16, np.uint64)
        if keys is not None:
            self.add_keys(keys)

    def find_rows(self, keys: Array) -> Array:
        """Return the row of each of `keys`, or 0 where it is absent."""
        rows = np.empty(keys.shape, np.uint32)
        _find_rows(self.slots, keys.ravel(), rows.ravel())
        return rows

    def add_keys(self, keys: Array) -> Array:
        """Insert the new `keys`, and return the rows of all of them."""
        # a low load factor keeps probes short
        min_capacity = 2 * (self.size + len(keys))
        if min_capacity > len(self.slots):
            existing, self.size = self.get_keys(), 1
            self.slots = np.zeros(1 << min_capacity.bit_length(), np.uint64)
            self.add_keys(existing)
        rows = np.empty(len(keys), np.uint32)
        self.size = _insert_keys(self.slots, np.ascontiguousarray(keys), rows, self.size)
        return rows

    def get_keys(self) -> Array:
        """Return the keys in row order, starting at row 1."""
        occupied = self.slots[self.slots != 0]
        keys = np.empty(len(occupied), np.uint64)
        keys[(occupied & _ROW_MASK) - _ONE] = occupied >> _ROW_BITS
        return keys
