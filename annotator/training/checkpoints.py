"""Stored model versions as arrays, and the base checkpoint that a packet inherits.

A packet lacks the sentences that its inherited model was trained on. That model is therefore
frozen as the packet's base, and every training run there starts from it and embeds it.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.domain.layers import Layer
from annotator.models.arrays import Array
from annotator.models.base import Weights
from annotator.models.crf.online_training import get_sentence_id
from annotator.project import Project
from annotator.storage.model_store import (
    ModelCheckpoint,
    get_active_checkpoint_ids,
    list_restorable_ids,
    read_checkpoint,
)
from annotator.training import datasets

INHERITED_COUNT = "inherited_count"
"""Archive key that marks a base checkpoint: how many sentences it was trained on."""

_BASE_KEY, _BASE_LABEL_IDS_KEY = "base", "base_label_ids"


@dataclass(frozen=True)
class BaseCheckpoint:
    """An inherited model: its archive in `data`, and its `label_ids` in tag order."""

    label_ids: list[int]
    data: bytes

    @cached_property
    def arrays(self) -> dict[str, Array]:
        return decode_arrays(self.data)

    @property
    def sentence_count(self) -> int:
        """The number of sentences that the model was trained on."""
        return int(self.arrays.get(INHERITED_COUNT, len(self.arrays["digests"])))


def encode_arrays(arrays: Weights) -> bytes:
    """Return `arrays` as a compressed .npz archive."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def decode_arrays(data: bytes) -> dict[str, Array]:
    """Return the arrays of the .npz archive `data`, or an empty dictionary if it is corrupt."""
    try:
        with np.load(io.BytesIO(data)) as archive:
            return dict(archive)
    except Exception:  # zipfile raises a different type for each corrupt field
        return {}


def read_active_checkpoint(project: Project, layer: Layer) -> ModelCheckpoint | None:
    """Return the checkpoint of `layer` that `project` uses, or None if it has none."""
    with project.database.begin_read() as connection:
        model_id = get_active_checkpoint_ids(connection).get(layer)
        return read_checkpoint(connection, model_id) if model_id else None


def embed_base(base: BaseCheckpoint | None) -> dict[str, Array]:
    """Return the archive entries that record `base`, which are empty if it is None."""
    return {
        _BASE_KEY: np.frombuffer(base.data if base else b"", np.uint8),
        _BASE_LABEL_IDS_KEY: np.array(base.label_ids if base else [], np.int64),
    }


def derives_from(checkpoint: ModelCheckpoint, arrays: Weights, base: BaseCheckpoint) -> bool:
    """Return whether `checkpoint`, decoded as `arrays`, is `base` or started from it."""
    return checkpoint.data == base.data or bool(len(arrays.get(_BASE_KEY, ())))


def find_base(project: Project, layer: Layer) -> BaseCheckpoint | None:
    """Return the checkpoint that `project` inherited for `layer`, or None.

    Archives without a base entry come from format 3 packets. Among those, the base is the one
    trained on the most sentences that the packet does not contain.
    """
    if not project.get_assignee():
        return None
    base, max_missing_count = None, 0
    with project.database.begin_read() as connection:
        for model_id in list_restorable_ids(connection, layer):
            checkpoint = read_checkpoint(connection, model_id)
            arrays = decode_arrays(checkpoint.data)
            if INHERITED_COUNT in arrays:
                return BaseCheckpoint(checkpoint.label_ids, checkpoint.data)
            if _BASE_KEY in arrays:
                data = arrays[_BASE_KEY].tobytes()
                return BaseCheckpoint(arrays[_BASE_LABEL_IDS_KEY].tolist(), data) if data else None
            trained_ids = {get_sentence_id(int(digest)) for digest in arrays.get("digests", ())}
            missing_count = len(datasets.find_missing_ids(project, trained_ids))
            if missing_count > max_missing_count:
                base = BaseCheckpoint(checkpoint.label_ids, checkpoint.data)
                max_missing_count = missing_count
    return base


def order_labels(project: Project, layer: Layer, first_ids: Sequence[int]) -> dict[int, str]:
    """Return the label names of `layer` in `project` by ID, in tag order: `first_ids` come first.

    A deleted label among `first_ids` keeps its position under the name "".
    """
    return dict.fromkeys(first_ids, "") | {label.id: label.name for label in project.labels(layer)}
