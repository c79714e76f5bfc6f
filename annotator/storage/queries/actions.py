"""Queries that describe the actions in the undo log."""

from sqlalchemy import ColumnElement, Connection, func, select

from annotator.domain.changes import HistoryEntry
from annotator.storage.schema import actions, annotators

_LARGE_REPLAY_ACTION_COUNT = 20  # this many small actions cost as much as one large action


def list_actions(connection: Connection, limit: int, before_id: int | None) -> list[HistoryEntry]:
    """Return up to `limit` actions, newest first, optionally those older than `before_id`."""
    query = (
        select(*actions.c["id", "name"], annotators.c.name)
        .add_columns(*actions.c["created_at", "undone", "document_id", "offset"])
        .select_from(actions.join(annotators))
        .order_by(actions.c.id.desc())
        .limit(limit)
    )
    if before_id is not None:
        query = query.where(actions.c.id < before_id)
    return [HistoryEntry(*row) for row in connection.execute(query)]


def is_large_action(connection: Connection, action_id: int) -> bool:
    """Return whether action `action_id` modified too many rows to replay in the GUI thread."""
    return _is_large_replay(connection, actions.c.id == action_id)


def is_large_replay_to(connection: Connection, action_id: int) -> bool:
    """Return whether making `action_id` the last applied action costs as much as a large one."""
    needs_redo = actions.c.undone & (actions.c.id <= action_id)
    needs_undo = ~actions.c.undone & (actions.c.id > action_id)
    return _is_large_replay(connection, needs_redo | needs_undo)


def _is_large_replay(connection: Connection, where: ColumnElement[bool]) -> bool:
    """Return whether the actions matching `where` are numerous or include a large one."""
    query = select(func.length(actions.c.packed)).where(where).limit(_LARGE_REPLAY_ACTION_COUNT)
    packed_sizes = connection.scalars(query).all()
    return len(packed_sizes) == _LARGE_REPLAY_ACTION_COUNT or any(packed_sizes)
