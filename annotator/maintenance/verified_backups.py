"""Automatic backups. A backup is valid only if it passes `check`."""

from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

from annotator.errors import CorruptProjectError, UserError
from annotator.maintenance.integrity import (
    find_damaged_models,
    verify_except_weights,
    verify_project,
)
from annotator.storage.backups import (
    Backup,
    BackupReason,
    create_backup,
    has_current_backup,
    list_backups,
    mark_damaged,
    select_expired_backups,
)
from annotator.storage.connection import RawConnection, is_writable
from annotator.storage.consistency import discard_model_weights
from annotator.storage.database import Database


def update_backups(source: RawConnection, project: Path) -> None:
    """Back up `project` through its connection `source`, and prune the older automatic backups.

    If the newest backup is current and valid, or `project` is read-only, only verify `project`.
    Raise `CorruptProjectError` if anything but its weights fails `check`, and `UserError` if the
    backup cannot be written. No existing backup changes in either case.
    """
    arguments = source, project, BackupReason.AUTOMATIC
    if not is_writable(project) or has_current_backup(*arguments, verify=verify_project):
        verify_except_weights(project, project)
    else:
        _prune_backups(project, create_backup(*arguments, verify=_repair_and_verify))


def _repair_and_verify(temp_path: Path, project: Path) -> None:
    """Verify `temp_path`, a copy of `project`, and discard its damaged weights from the copy.

    The window recovers from damaged weights by retraining, so they must not stop the backups.
    """
    verify_except_weights(temp_path, project)
    with closing(Database(temp_path)) as database, database.begin_write() as connection:
        if model_ids := find_damaged_models(connection):
            discard_model_weights(connection, model_ids)


def _prune_backups(project: Path, new_backup: Path) -> None:
    """Delete each expired backup, after verifying the next newer one that is retained.

    One that fails does not count towards any period, so expiry is then computed again.
    """
    candidates = [
        backup for backup in list_backups(project) if backup.reason is BackupReason.AUTOMATIC
    ]
    verified = {new_backup}
    while True:
        expired = select_expired_backups(candidates)
        successors = _find_successors(candidates, expired)
        successor = next((backup for backup in successors if backup.path not in verified), None)
        if successor is None:
            break
        try:
            verify_project(successor.path, successor.path)
            verified.add(successor.path)
        except UserError as error:
            candidates.remove(successor)
            if isinstance(error, CorruptProjectError):
                mark_damaged(successor)
    for backup in expired:
        if backup.path != new_backup:  # which is not the newest if the clock was set back
            with suppress(OSError):
                backup.path.unlink()


def _find_successors(newest_first: list[Backup], expired: list[Backup]) -> list[Backup]:
    """Return the retained backups that are immediately newer than one in `expired`."""
    return [
        newer
        for newer, older in pairwise(newest_first)
        if older in expired and newer not in expired
    ]
