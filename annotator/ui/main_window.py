"""The main window, which opens and closes projects and owns the menus."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QObject, QSettings, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMainWindow, QMenu

from annotator.demo import ensure_demo_project
from annotator.errors import CorruptProjectError
from annotator.project import PROJECT_SUFFIX, Project
from annotator.ui import i18n, theme
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.controllers.backup import BackupController
from annotator.ui.dialogs.base import choose_project_file, get_project_name_filter, show_errors
from annotator.ui.dialogs.command_palette import CommandPalette, KeyHelpDialog
from annotator.ui.dialogs.key_editor import KeyEditor
from annotator.ui.project_view import ProjectView
from annotator.ui.tasks.project_services import ProjectServices
from annotator.ui.welcome import WelcomePage

_MAX_RECENT_PROJECTS = 6


class MainWindow(QMainWindow):
    """Displays the `ProjectView` of the open project, or the welcome page."""

    def __init__(self) -> None:
        super().__init__()
        self.project_view: ProjectView | None = None
        self.commands = CommandRegistry(self)
        self.commands.command_starting.connect(self._release_menu_bar_focus)
        for menu in self.menuBar().findChildren(QMenu):
            menu.aboutToHide.connect(
                lambda: QTimer.singleShot(0, self, self._release_menu_bar_focus)
            )
        self.setAcceptDrops(True)
        self.resize(QSize(1320, 820).boundedTo(self.screen().availableSize() - QSize(20, 50)))
        if isinstance(geometry := QSettings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)

    def open_last_project(self) -> None:
        """Reopen the project that was open at the last exit, or show the welcome page."""
        last_path = Path(str(QSettings().value("open", "")))
        self.set_project(None)
        if last_path.is_file():
            self.open_project(last_path)

    def open_project(self, project: Path | ProjectServices, *, create: bool = False) -> None:
        """Open `project`, creating it if `create`. If it is corrupt, offer a restore."""
        path = project.absolute() if isinstance(project, Path) else project.project.path
        with show_errors():
            try:
                if isinstance(project, Path):
                    project = ProjectServices(Project(path, create=create))
                self.set_project(project)
            except CorruptProjectError:
                self.show_restore_dialog(path, is_corrupt=True)
        if self.centralWidget() is None:
            self.set_project(None)

    def show_restore_dialog(self, path: Path, *, is_corrupt: bool = False) -> None:
        """Open the restore dialog for the project at `path`.

        If `is_corrupt`, the dialog looks for the last good backup.
        """
        from annotator.ui.dialogs.restore_dialog import RestoreDialog

        dialog = RestoreDialog(self, path, is_corrupt=is_corrupt)
        dialog.close_requested.connect(partial(self.set_project, None))
        dialog.project_released.connect(partial(self._reopen_project, path))
        dialog.open()

    def _reopen_project(self, path: Path, notification: str) -> None:
        self.open_project(path)
        if self.project_view and notification:  # deferred until the view is laid out
            QTimer.singleShot(
                0,
                self.project_view,
                partial(self.project_view.project_state.notification_posted.emit, notification),
            )

    def set_project(self, services: ProjectServices | None) -> None:
        """Close the current project and display that of `services`, or the welcome page."""
        self._close_project()
        path = services.project.path.absolute() if services else None
        QSettings().setValue("open", str(path or ""))
        recent_paths = [recent for recent in _get_recent_paths() if recent != path]
        self.commands.clear_groups()
        self._register_project_commands(recent_paths)
        if services:
            QSettings().setValue(
                "recent", [str(recent) for recent in [path, *recent_paths][:_MAX_RECENT_PROJECTS]]
            )
            self.project_view = self._create_project_view(services)
            BackupController(self, services, self.project_view)
        self._register_general_commands()
        self.setCentralWidget(
            self.project_view or WelcomePage(self.commands, recent_paths, self.open_project)
        )
        self.setWindowTitle(f"{path.stem} – Annotator" if path else "Annotator")
        if self.project_view:
            self.project_view.hint_bar.refresh_hints()
            self.project_view.canvas.setFocus()

    def _create_project_view(self, services: ProjectServices) -> ProjectView:
        """Return a `ProjectView` for `services`. On error, show the welcome page and re-raise."""
        try:
            return ProjectView(services, self.commands)
        except Exception:
            for widget in QApplication.topLevelWidgets():
                if isinstance(widget, ProjectView):  # partly built; its timers read the project
                    widget.deleteLater()
            services.close()
            self.set_project(None)
            raise

    def _register_project_commands(self, recent_paths: list[Path]) -> None:
        file_command = partial(Command, menu=Menu.FILE)
        close = partial(self.set_project, None)
        self.commands.register_group(
            "projects",
            [
                file_command(
                    "new", title=self.tr("New project…"), run=self._create_project, keys=("Ctrl+N",)
                ),
                file_command(
                    "open",
                    title=self.tr("Open a project…"),
                    run=self._choose_project,
                    keys=("Ctrl+O",),
                ),
                file_command(
                    "demo",
                    title=self.tr("Open the demo"),
                    run=lambda: self.open_project(ensure_demo_project()),
                ),
                file_command(
                    "close",
                    title=self.tr("Close the project"),
                    run=close,
                    enabled=self._has_project,
                ),
            ],
        )
        title = self.tr("Reopen {0}")
        self.commands.register_group(
            "recent",
            [
                file_command(
                    str(path),
                    title=title.format(path.stem),
                    run=partial(self.open_project, path),
                    fixed=True,
                )
                for path in recent_paths
            ],
        )

    def _register_general_commands(self) -> None:
        commands = self.commands
        appearances = {
            "system": self.tr("Follow the system's appearance"),
            "light": self.tr("Light"),
            "dark": self.tr("Dark"),
        }
        commands.register_group(
            "appearance",
            [
                Command(
                    name,
                    Menu.VIEW,
                    title,
                    partial(theme.set_appearance, name),
                    checked=partial(theme.is_appearance_selected, name),
                )
                for name, title in appearances.items()
            ],
        )
        languages = {
            "system": self.tr("Follow the system's language"),
            "en": "English",
            "zh": "简体中文",
        }
        commands.register_group(
            "language",
            [
                Command(
                    f"language-{name}",
                    Menu.VIEW,
                    title,
                    partial(self._switch_language, name),
                    enabled=lambda: (
                        self.project_view is None or self.project_view.job_bar.is_idle()
                    ),
                    checked=partial(i18n.is_language_selected, name),
                )
                for name, title in languages.items()
            ],
        )
        specs = (
            (
                "keys",
                Menu.HELP,
                self.tr("Change keys…"),
                lambda: KeyEditor(self, commands).open(),
                (),
            ),
            ("palette", Menu.HELP, self.tr("Commands…"), self._show_command_palette, ("Ctrl+K",)),
            (
                "help",
                Menu.HELP,
                self.tr("Keys"),
                lambda: KeyHelpDialog(self, commands).open(),
                ("F1", "?"),
            ),
            ("about", Menu.HELP, self.tr("About Annotator"), self._show_about_dialog, ()),
            ("quit", Menu.FILE, self.tr("Quit"), self.close, ("Ctrl+Q",)),
        )
        commands.register_group("general", [Command(*spec) for spec in specs])

    def _switch_language(self, language_code: str) -> None:
        """Set the language and reopen the project, since widgets translate text when created."""
        i18n.set_language(language_code)
        i18n.install_translators()
        project_view = self.project_view
        self.set_project(None)
        if project_view:
            self.open_project(project_view.project_state.project.path)

    def _has_project(self) -> bool:
        return self.project_view is not None

    def _show_about_dialog(self) -> None:
        from annotator.ui.dialogs.about_dialog import AboutDialog

        AboutDialog(self).open()

    def _show_command_palette(self) -> None:
        CommandPalette(self, self.commands).open()

    def _create_project(self, name: str = "") -> None:
        if path := choose_project_file(self, self.tr("New project"), name or self.tr("Untitled")):
            self.open_project(path, create=True)

    def _choose_project(self) -> None:
        title, name_filter = self.tr("Open a project"), get_project_name_filter()
        if file_name := QFileDialog.getOpenFileName(self, title, "", name_filter)[0]:
            self.open_project(Path(file_name))

    def _release_menu_bar_focus(self) -> None:
        """Return the keyboard focus from the menu bar to the widget that had it before.

        The menu bar keeps the focus after Esc closes a menu, and forgets the previous widget when
        the window is deactivated. It would then consume all single-key commands.
        """
        is_menu_open = QApplication.activePopupWidget() is not None
        central_widget = self.centralWidget()
        if central_widget and self.focusWidget() is self.menuBar() and not is_menu_open:
            (central_widget.focusWidget() or central_widget).setFocus()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange:
            self._release_menu_bar_focus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths[0].suffix.lower() == PROJECT_SUFFIX:
            self.open_project(paths[0])
            return
        if self.project_view is None:
            self._create_project(str(paths[0].with_suffix("")))
        if self.project_view:
            self.project_view.import_controller.import_paths(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        QSettings().setValue("geometry", self.saveGeometry())
        self._close_project()

    def _close_project(self) -> None:
        project_view, self.project_view = self.project_view, None
        if project_view:
            for dialog in project_view.findChildren(QDialog):  # rejecting also cancels its job
                dialog.reject()
            project_view.hide()
            # queued calls would use the closed project
            for child in project_view.findChildren(QObject):
                QApplication.removePostedEvents(child, QEvent.Type.MetaCall)
            with show_errors():
                project_view.close_project()


def _get_recent_paths() -> list[Path]:
    names = QSettings().value("recent", [], list)
    assert isinstance(names, list)
    return [path for path in map(Path, names) if path.is_file()]
