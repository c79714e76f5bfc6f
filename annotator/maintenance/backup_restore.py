"""Backing up a project to a file of the user's choice, and restoring it from a backup."""

import os
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from annotator.domain.progress import ProgressCallback, ignore_progress
from annotator.errors import CorruptProjectError, UserError
from annotator.maintenance.integrity import verify_project
from annotator.paths import sync_directory
from annotator.project import Project
from annotator.storage.backups import (
    Backup,
    BackupReason,
    Verifier,
    copy_database,
    create_atomically,
    create_backup_path,
    get_backup_directory,
    list_backups,
    save_verified_copy,
    verify_copy,
)
from annotator.storage.connection import (
    get_sidecar_paths,
    open_connection,
    require_not_open,
    translate_errors,
)
from annotator.storage.database import read_format_version

_LOCK_TIMEOUT_MS = 2_000  # for the workers of a just-closed window to release the file


def backup(
    project: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    replace: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> Path:
    """Copy one state of `project` to `out`, even while it is in use, and return `out`.

    Raise `UserError`, and writes nothing, if the copy fails `check`, if `out` is not writable,
    or if `out` exists and `replace` is false.
    """
    path, verify = Path(project), partial(verify_project, progress=progress)
    read_format_version(path)
    with translate_errors(path), closing(open_connection(path, preserve_wal=True)) as source:
        return save_verified_copy(source, path, Path(out), replace, verify, progress)


def save_copy(
    project: Project, output_path: Path, progress: ProgressCallback = ignore_progress
) -> Path:
    """Copy the open `project` to the new file `output_path`, and return that. See `backup`.

    If the project's file was moved, deleted or replaced, the copy may be the only one of the work,
    so it need only pass SQLite's integrity check.
    """
    verify: Verifier = partial(verify_project, progress=progress)
    if project.database.is_file_moved():
        verify = verify_copy
    return save_verified_copy(
        project.database.raw_connection, project.path, output_path, False, verify, progress
    )


def list_candidates(project: Path) -> list[Backup]:
    """Return the backups of `project`, newest first, with those kept by a restore last."""
    return sorted(list_backups(project), key=lambda backup: backup.reason is BackupReason.RESTORE)


def find_last_good_backup(
    project: str | os.PathLike[str], progress: ProgressCallback = ignore_progress
) -> Backup:
    """Return the first of `list_candidates(project)` that passes `check`, or raise `UserError`."""
    path = Path(project)
    for candidate in list_candidates(path):
        with suppress(UserError):
            verify_project(candidate.path, candidate.path, progress)
            return candidate
    raise UserError(
        "{path}: there is no sound backup of the project here.", path=get_backup_directory(path)
    )


def restore(
    project: str | os.PathLike[str],
    backup: str | os.PathLike[str],
    progress: ProgressCallback = ignore_progress,
) -> Path | None:
    """Replace `project` with `backup`. Return the path at which the old file, if any, is kept.

    Raise `UserError`, and changes nothing, if `backup` fails `check` or `project` is in use.
    """
    path, source = Path(project), Path(backup)
    with suppress(CorruptProjectError):
        read_format_version(path, create=True)
    if path.exists() and source.exists() and path.samefile(source):
        raise UserError("{path}: this is the project itself. Name a backup of it.", path=source)
    replaced_path = None
    try:
        read_format_version(source)
        require_not_open(path, _LOCK_TIMEOUT_MS)  # fail early if the project is open
        with create_atomically(path.resolve(), source) as temp_path:
            with (
                translate_errors(source, output_path=path),
                closing(open_connection(source, preserve_wal=True)) as raw_connection,
            ):
                copy_database(raw_connection, temp_path, progress)
            verify_project(temp_path, source, progress)
            require_not_open(path, _LOCK_TIMEOUT_MS)
            replaced_path = create_backup_path(path, BackupReason.RESTORE)
            _archive_project(path, replaced_path)
    except CorruptProjectError as error:
        raise UserError(
            "{path}: this backup is damaged. Choose another one.", path=source
        ) from error
    except UserError:
        if replaced_path:
            with suppress(OSError):
                _unarchive_project(path, replaced_path)
        raise
    return replaced_path if replaced_path.exists() else None


def _archive_project(path: Path, replaced_path: Path) -> None:
    wal_path, index_path = get_sidecar_paths(path)
    if path.exists():
        try:
            replaced_path.hardlink_to(path.resolve())  # so that `path` exists at all times
        except OSError:
            path.resolve().rename(replaced_path)
    if wal_path.exists():  # it would be replayed into the restored file
        wal_path.rename(get_sidecar_paths(replaced_path)[0])
    index_path.unlink(missing_ok=True)
    # The renames must be durable before the project is replaced.
    for directory in (replaced_path.parent, wal_path.parent):
        sync_directory(directory)


def _unarchive_project(path: Path, replaced_path: Path) -> None:
    """Roll back a complete or partial `_archive_project` after a failed restore."""
    if (wal_path := get_sidecar_paths(replaced_path)[0]).exists():
        wal_path.rename(get_sidecar_paths(path)[0])
    if not path.exists():
        replaced_path.rename(path.resolve())
    elif replaced_path.samefile(path):  # a hard link, which would change with the project
        replaced_path.unlink()
    sync_directory(path.resolve().parent)
