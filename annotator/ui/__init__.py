"""The desktop UI. Only this package uses Qt, and importing the package does not load it."""

from pathlib import Path


def launch_window(path: Path | None) -> int:
    """Open the main window and return the application's exit status.

    Open the project at `path`, creating it if necessary. If `path` is None, open the last
    project or the welcome page.
    """
    from annotator.ui import system_check

    system_check.check_system()
    from annotator.errors import CorruptProjectError
    from annotator.project import Project
    from annotator.ui.tasks.project_services import ProjectServices

    # Open the project before loading Qt, so that the model workers start early and an invalid
    # `path` gives a one-line error in the terminal.
    try:
        services = ProjectServices(Project(path.absolute(), create=True)) if path else None
    except CorruptProjectError:
        services = None  # the main window offers to restore a backup
    from annotator.ui import application

    return application.run_application(services or path)
