"""The renames and merges of labels, as the undo log records them."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from annotator.domain.layers import Layer
from annotator.storage.schema import actions, imports, labels
from annotator.storage.undo_log import Action, RowEdit, decode_edits

_EDIT_ACTION, _MERGE_ACTION = "edit label", "merge labels"


@dataclass
class LabelHistory:
    """The names and the merge target of one label.

    Attributes:
        name: The current name or, if the label is not active, its last name.
        known_names: `name` and all former names.
        successor_id: The label that this one was merged into, if any.
    """

    layer: Layer
    name: str
    is_active: bool
    known_names: set[str]
    successor_id: int | None = None


def record_merge_target(action: Action, label_id: int) -> None:
    """Record in `action` that a label is merged into `label_id`, even if no span changes."""
    action.upsert_rows(labels, {label_id: {"active": True}})


def read_label_histories(connection: Connection) -> dict[int, LabelHistory]:
    """Return the history of every label, active or not, by ID in order of creation."""
    histories = {
        row.id: LabelHistory(Layer(row.layer), row.name, row.active, {row.name})
        for row in connection.execute(select(labels).order_by(labels.c.id))
    }
    # An undone rename counts too: a copy may have been made before it was undone.
    is_edit = actions.c.name == _EDIT_ACTION
    is_merge = (actions.c.name == _MERGE_ACTION) & ~actions.c.undone
    for action_row in connection.execute(select(actions).where(is_edit | is_merge)):
        edits = decode_edits(action_row)
        for table_name, label_id, before, after in edits:
            if table_name != labels.name or not (before and after):
                continue
            if action_row.name == _EDIT_ACTION:
                names = before.get("name"), after.get("name")
                histories[label_id].known_names.update(filter(None, names))
            elif not after["active"]:
                histories[label_id].successor_id = _find_merge_target(edits)
    return histories


def _find_merge_target(edits: list[RowEdit]) -> int | None:
    """Return the target label of the merge that made `edits`.

    In a log without the edit of `record_merge_target`, the moved spans and dictionaries show it.
    """
    for table_name, row_id, _, after in edits:
        if after and table_name == labels.name and after["active"]:
            return row_id
        if after and "label_id" in after:
            return int(after["label_id"])
    return None


def read_origin_timestamps(connection: Connection) -> set[float]:
    """Return timestamps that a project shares with its copies and packets, and with no other.

    They are those of its imports and of its first action.
    """
    first_action = select(actions.c.created_at).order_by(actions.c.id).limit(1)
    return {*connection.scalars(select(imports.c.created_at)), *connection.scalars(first_action)}
