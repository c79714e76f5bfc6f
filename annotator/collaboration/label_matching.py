"""Matching the labels of a source project to the local ones, across renames and merges."""

from collections.abc import Mapping

from annotator.domain.layers import Layer
from annotator.storage.database import Connection
from annotator.storage.label_history import (
    LabelHistory,
    read_label_histories,
    read_origin_timestamps,
)


def match_labels(connection: Connection, source: Connection) -> dict[tuple[Layer, str], str]:
    """Return the name in `connection` of each label of `source` that has another name there.

    The keys are the layer and the name in `source`. Unrelated projects match by name, so the
    result is empty. In a copy or a packet, a label matches the first of these:

    1. The label with its ID, if the two have ever had the same name. They may otherwise be
       different labels, each added after the copy was made.
    2. The label with its name.
    3. A label that once had its name, and that no other label of `source` matches by ID.
    """
    if read_origin_timestamps(connection).isdisjoint(read_origin_timestamps(source)):
        return {}
    local_labels, source_labels = read_label_histories(connection), read_label_histories(source)
    shared_ids = {
        label_id
        for label_id in local_labels.keys() & source_labels.keys()
        if _have_common_name(local_labels[label_id], source_labels[label_id])
    }
    current_names = {
        label_id: _get_current_name(local_labels, label_id) for label_id in local_labels
    }
    names_by_key = {
        (label.layer, name): current_name
        for label_id, label in local_labels.items()
        if label_id not in shared_ids and (current_name := current_names[label_id])
        for name in label.known_names
    }
    names_by_key |= {
        (label.layer, label.name): label.name for label in local_labels.values() if label.is_active
    }
    new_names = {}
    for label_id, label in source_labels.items():
        name = current_names[label_id] if label_id in shared_ids else None
        name = name or names_by_key.get((label.layer, label.name), label.name)
        if label.is_active and name != label.name:
            new_names[label.layer, label.name] = name
    return new_names


def _have_common_name(first: LabelHistory, second: LabelHistory) -> bool:
    return first.layer is second.layer and not first.known_names.isdisjoint(second.known_names)


def _get_current_name(labels: Mapping[int, LabelHistory], label_id: int) -> str | None:
    """Return the name of `label_id` or of the label that it was merged into. None if deleted."""
    label, visited_ids = labels[label_id], {label_id}
    while label.successor_id and label.successor_id not in visited_ids:  # a corrupt log may loop
        visited_ids.add(label.successor_id)
        label = labels[label.successor_id]
    return label.name if label.is_active else None
