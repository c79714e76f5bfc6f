"""Listing a project's actions, and undoing or redoing up to one of them."""

from annotator.domain.changes import Change, HistoryEntry
from annotator.errors import UserError
from annotator.project import Project
from annotator.storage import undo_log
from annotator.storage.queries.actions import is_large_action, is_large_replay_to, list_actions


def list_entries(project: Project, limit: int, before_id: int | None = None) -> list[HistoryEntry]:
    """Return up to `limit` actions, newest first, optionally those older than `before_id`.

    Undone actions, which can be redone, are included.
    """
    with project.database.begin_read() as connection:
        return list_actions(connection, limit, before_id)


def get_last_action_id(project: Project) -> int:
    """Return the ID of the newest action of `project` that is not undone, or 0 if there is none."""
    with project.database.begin_read() as connection:
        next_action = undo_log.find_next_action(connection, redo=False)
    return next_action[0] if next_action else 0


def undo_or_redo(project: Project, redo: bool, expected_revision: int) -> Change | None:
    """Undo the last action, or redo one if `redo` is true.

    Raise `UserError` if the project's revision is no longer `expected_revision`.
    """
    with project.database.begin_write() as connection:
        if project.get_revisions()[0] != expected_revision:
            raise UserError("The project has changed meanwhile. Look at the history first.")
        return undo_log.replay_next_action(connection, redo=redo)


def is_large_step(project: Project, *, redo: bool) -> bool:
    """Return whether the next undo, or redo if `redo` is true, applies a large action."""
    with project.database.begin_read() as connection:
        next_action = undo_log.find_next_action(connection, redo=redo)
        return next_action is not None and is_large_action(connection, next_action[0])


def is_large_jump(project: Project, entry: HistoryEntry) -> bool:
    """Return whether jumping to `entry` costs as much as a large action."""
    with project.database.begin_read() as connection:
        return is_large_replay_to(connection, entry.id)


def jump_to_entry(project: Project, entry: HistoryEntry) -> Change:
    """Undo or redo in one transaction until `entry` is the last applied action."""
    changes = []
    with project.database.begin_write() as connection:
        for redo in (False, True):
            while next_action := undo_log.find_next_action(connection, redo=redo):
                action_id, name = next_action
                if redo != (action_id <= entry.id):
                    break
                changes.append(undo_log.replay_next_action(connection, redo=redo) or Change(name))
    return Change(
        entry.name,
        frozenset().union(*(change.sentence_ids for change in changes)),
        any(change.is_structural for change in changes),
        notes_changed=any(change.notes_changed for change in changes),
    )
