"""Feature templates, which combine columns at relative offsets into hashed features."""

import re
import zlib
from collections.abc import Iterable, Mapping

import numpy as np

from annotator.models.arrays import Array
from annotator.models.compiling import kernel
from annotator.models.crf.hash_index import finalize_key, mix_hash

MAX_OFFSET = 6
"""The largest offset that a template may use. Columns have this much padding."""

type Columns = Mapping[str, Array]
"""Named arrays with a non-negative integer per text position. 0 means no value."""


class FeatureTemplates:
    """Templates such as `char[-1] char pos[1]`, where a bare column name has offset 0.

    A template yields one feature per position, or none if any of its parts is 0.
    """

    def __init__(self, templates: Iterable[str], extra_columns: Iterable[str] = ()) -> None:
        """Parse `templates`. `extra_columns` are stacked for other templates to share the table."""
        self.patterns = list(dict.fromkeys(templates))
        parsed = [re.findall(r"(\w+)(?:\[(-?\d+)\])?", template) for template in self.patterns]
        parts = [(name, int(offset or 0)) for template in parsed for name, offset in template]
        assert all(abs(offset) <= MAX_OFFSET for _, offset in parts)
        self.column_names = sorted({*extra_columns, *(name for name, _ in parts)})
        self._parts = np.array([(self.column_names.index(name), offset) for name, offset in parts])
        self._part_offsets = np.cumsum([0, *map(len, parsed)])
        self._seeds = np.array([zlib.crc32(t.encode()) << 32 for t in self.patterns], np.uint64)

    def stack_columns(self, columns: Columns) -> Array:
        """Return the `columns` that the templates read as one table."""
        return np.array([columns[name] for name in self.column_names], np.int32)

    def stack_columns_in_place(self, columns: dict[str, Array]) -> Array:
        """Stack `columns`, and replace each with a view of its table row to save memory."""
        table = np.empty((len(self.column_names), len(columns[self.column_names[0]])), np.int32)
        for name, row in zip(self.column_names, table, strict=True):
            row[:] = columns[name]
            columns[name] = row
        return table

    def compute_keys(self, table: Array, positions: Array) -> Array:
        """Return the keys at `positions` of `table`: a row per template, with 0 for no feature."""
        keys = np.empty((len(self.patterns), len(positions)), np.uint64)
        _hash_features(table, positions, self._parts, self._part_offsets, self._seeds, keys)
        return keys


@kernel
def _hash_features(
    table: Array, positions: Array, parts: Array, offsets: Array, seeds: Array, keys: Array
) -> None:
    for template in range(len(seeds)):
        out = keys[template]
        for i in range(len(positions)):
            out[i] = seeds[template]
        for part in range(offsets[template], offsets[template + 1]):
            column, offset = table[parts[part, 0]], parts[part, 1]
            for i in range(len(positions)):
                value = column[np.uint64(positions[i] + offset)]
                out[i] = mix_hash(out[i], value) if (value != 0) & (out[i] != 0) else np.uint64(0)
        for i in range(len(positions)):
            out[i] = finalize_key(out[i]) if out[i] != 0 else np.uint64(0)


def expand_window(template: str, *offsets: int) -> list[str]:
    """Return a copy of `template` shifted by each of `offsets`."""

    def shift_template(offset: int) -> str:
        parts = re.findall(r"(\w+)(?:\[(-?\d+)\])?", template)
        shifted = " ".join(f"{name}[{int(base or 0) + offset}]" for name, base in parts)
        return shifted.replace("[0]", "")

    return [shift_template(offset) for offset in offsets]
