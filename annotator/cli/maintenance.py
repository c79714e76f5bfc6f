"""Commands that check, back up and restore a project file."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from annotator.cli.console import print_status, show_progress
from annotator.errors import UserError

app = typer.Typer()


@app.command()
def check(project: Path) -> None:
    """Verify a project file without altering it. The exit status is 1 if it is damaged."""
    from annotator.maintenance import integrity
    from annotator.storage import backups

    with show_progress() as progress:
        problems = integrity.check(project, progress)
    print("\n".join(problems) or f"{project}: no damage found.")
    if problems:
        remedy = "“annotator restore PROJECT” puts back the last good backup."
        if not backups.list_backups(project):
            remedy = "There is no backup beside it."
        raise UserError("{path}: the project is damaged. {remedy}", path=project, remedy=remedy)


@app.command()
def backup(
    project: Path,
    out: Path,
    force: Annotated[bool, typer.Option("--force", help="Replace OUT if it exists.")] = False,
) -> None:
    """Copy a project safely, even while it is open."""
    from annotator.maintenance import backup_restore

    with show_progress() as progress:
        backup_restore.backup(project, out, replace=force, progress=progress)
    print_status(f"Copied {project} to {out}.")


@app.command()
def restore(project: Path, backup: Annotated[Path | None, typer.Argument()] = None) -> None:
    """Put back a backup, by default the last good one. What it replaces is kept."""
    from annotator.maintenance import backup_restore

    with show_progress() as progress:
        source, date_suffix = backup, ""
        if source is None:
            last_backup = backup_restore.find_last_good_backup(project, progress)
            source = last_backup.path
            date_suffix = f", made {datetime.fromtimestamp(last_backup.created_at):%Y-%m-%d %H:%M}"
        replaced_path = backup_restore.restore(project, source, progress)
    print_status(f"Restored {project} from {source}{date_suffix}.")
    if replaced_path:
        print_status(f"What it replaced is kept as {replaced_path}.")
