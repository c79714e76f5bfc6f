"""Import a knowledge base: choose files, assign column roles and run the job."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QGridLayout, QScrollArea, QWidget

from annotator import demo
from annotator.formats.knowledge_base import SUFFIXES, TablePreview
from annotator.formats.knowledge_base.fields import ColumnRole, ColumnRoles
from annotator.linking import knowledge_base_import, operations
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.dialogs.base import Dialog, show_error
from annotator.ui.dialogs.encoding_choice import prompt_for_encoding
from annotator.ui.panels.jobs import JobBar
from annotator.ui.state.project_state import ProjectState
from annotator.ui.widgets import (
    ElidedLabel,
    make_column,
    make_frame,
    make_label,
    make_row,
    make_tool_button,
)


class ColumnRolesDialog(Dialog):
    """Lets the user assign a role to each column of a table."""

    def __init__(self, parent: QWidget, path: Path, preview: TablePreview) -> None:
        super().__init__(parent, self.tr("Import a knowledge graph"))
        self._preview = preview
        titles = {
            ColumnRole.ID: self.tr("Id"),
            ColumnRole.NAME: self.tr("Name"),
            ColumnRole.ALIASES: self.tr("Aliases"),
            ColumnRole.ENGLISH: self.tr("English name"),
            ColumnRole.TYPE: self.tr("Type"),
            ColumnRole.DESCRIPTION: self.tr("Description"),
            ColumnRole.ATTRIBUTE: self.tr("Attribute or relation"),
            ColumnRole.SUBJECT: self.tr("Triple: entity"),
            ColumnRole.PREDICATE: self.tr("Triple: attribute"),
            ColumnRole.OBJECT: self.tr("Triple: value"),
            ColumnRole.IGNORE: self.tr("Leave out"),
        }
        self.header_checkbox = QCheckBox(self.tr("The first row names the columns"))
        self.header_checkbox.setChecked(len(preview.roles) > 1)
        self.header_checkbox.toggled.connect(self._show_columns)
        self.role_combos = [QComboBox() for _ in preview.roles]
        self._column_labels = [(ElidedLabel(), ElidedLabel("muted")) for _ in preview.roles]
        grid = QGridLayout()
        grid.setHorizontalSpacing(12)
        grid.setColumnMinimumWidth(0, 130)
        grid.setColumnStretch(2, 1)
        for index, (combo, role) in enumerate(zip(self.role_combos, preview.roles, strict=True)):
            combo.addItems([titles[option] for option in ColumnRole])
            combo.setCurrentIndex(list(ColumnRole).index(role))
            combo.currentIndexChanged.connect(self._validate_roles)
            for grid_column, widget in enumerate(
                (self._column_labels[index][0], combo, self._column_labels[index][1])
            ):
                grid.addWidget(widget, index, grid_column)
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setWidget(make_frame(make_column(grid, None, margin=(14, 12)), "card"))
        name_label = ElidedLabel("muted", path.name)
        self._help_label = make_label("", "muted", wrap=True)
        self.build_layout(
            name_label,
            self.header_checkbox,
            scroll_area,
            self._help_label,
            button_text=self.tr("Import"),
            on_confirm=self.accept,
        )
        self.header_checkbox.setVisible(preview.header is None)
        self.resize(720, 480)
        self._show_columns()
        self._validate_roles()

    def _get_table(self) -> tuple[list[str], list[list[str]]]:
        """Return the column headings and the data rows. An unnamed column gets its number."""
        header, rows = self._preview.header, self._preview.rows
        if header is None and self.header_checkbox.isChecked() and rows:
            header, rows = rows[0], rows[1:]
        headings = dict(enumerate(header or ()))
        return [
            headings.get(index, "").strip() or str(index + 1)
            for index in range(len(self.role_combos))
        ], rows

    def _show_columns(self) -> None:
        header, rows = self._get_table()
        for index, (name_label, sample_label) in enumerate(self._column_labels):
            name_label.setText(header[index])
            self.role_combos[index].setAccessibleName(header[index])
            cells = (" ".join(cell.split()) for row in rows for cell in row[index : index + 1])
            sample_label.setText(" · ".join(filter(None, cells))[:200])

    def _get_roles(self) -> list[ColumnRole]:
        return [list(ColumnRole)[combo.currentIndex()] for combo in self.role_combos]

    def _validate_roles(self) -> None:
        roles = set(self._get_roles())
        is_triples = {ColumnRole.SUBJECT, ColumnRole.PREDICATE, ColumnRole.OBJECT} <= roles
        self.primary_button.setEnabled(is_triples or ColumnRole.NAME in roles)
        if not self.primary_button.isEnabled():
            self._help_label.setText(self.tr("Choose the column of names, or a triple's three."))
        elif is_triples or ColumnRole.ID in roles:
            self._help_label.setText(self.tr("Entities that the project already has are updated."))
        else:
            self._help_label.setText(self.tr("With no id column, an entity's name is its id."))

    def get_column_roles(self) -> ColumnRoles:
        """Return the role of each heading, or {} if the detected roles are unchanged."""
        if self._preview.header and self._get_roles() == self._preview.roles:
            return {}  # other sheets of a workbook may give the same headings other roles
        return dict(zip(self._get_table()[0], self._get_roles(), strict=True))


class GraphImportPrompt(QWidget):
    """A button shown instead of the link panel until the project has a knowledge base."""

    def __init__(self, parent: QWidget, state: ProjectState, commands: CommandRegistry) -> None:
        super().__init__(parent)
        self._state = state
        import_button = make_tool_button(
            self.tr("Link to a knowledge graph…"), lambda: commands.run_command("import-graph")
        )
        self.setLayout(make_row(import_button, None))
        state.structure_changed.connect(self._update_visibility)
        self._update_visibility()

    def _update_visibility(self) -> None:
        state = self._state
        is_applicable = state.has_linked_layer() and bool(state.document_ids)
        self.setVisible(is_applicable and not operations.has_knowledge_base(state.project))


class GraphImportController(QObject):
    """Provides the knowledge base import, and runs it automatically in the demo project."""

    def __init__(
        self, parent: QWidget, state: ProjectState, commands: CommandRegistry, job_bar: JobBar
    ) -> None:
        super().__init__(parent)
        self._parent_widget, self._state, self._job_bar = parent, state, job_bar
        title = self.tr("Import a knowledge graph…")
        command = Command(
            "import-graph", Menu.LINK, title, self._choose_files, enabled=job_bar.is_idle
        )
        commands.register_group("import graph", [command])
        if demo.is_demo(state.project) and not operations.has_knowledge_base(state.project):
            self._start_import([demo.KNOWLEDGE_BASE_PATH], {})

    def import_paths(self, paths: list[Path], encoding: str | None = None) -> None:
        """Import the files at `paths`. If they are one table, ask about its columns first.

        If `encoding` is None it is detected, and asked for where that fails.
        """
        if len(paths) == 1:
            on_finished = partial(self._on_previews_ready, paths, encoding)
            self._job_bar.start_job(
                self.tr("Reading"),
                on_finished,
                knowledge_base_import.preview_files,
                paths,
                encoding=encoding,
                on_error=partial(self._show_error, paths),
            )
        elif paths:
            self._start_import(paths, {}, encoding)

    def _choose_files(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in SUFFIXES)
        name_filter = self.tr("Knowledge graphs ({0});;All files (*)").format(patterns)
        title = self.tr("Import a knowledge graph")
        names, _ = QFileDialog.getOpenFileNames(self._parent_widget, title, "", name_filter)
        self.import_paths([Path(name) for name in names])

    def _on_previews_ready(
        self, paths: list[Path], encoding: str | None, previews: list[TablePreview | None]
    ) -> None:
        if previews[0] is None:
            self._start_import(paths, {}, encoding)
            return
        dialog = ColumnRolesDialog(self._parent_widget, paths[0], previews[0])
        dialog.accepted.connect(
            lambda: self._start_import(paths, dialog.get_column_roles(), encoding)
        )
        dialog.open()

    def _start_import(
        self, paths: list[Path], columns: ColumnRoles, encoding: str | None = None
    ) -> None:
        if self._job_bar.warn_if_busy():
            return
        title = self.tr("Importing the graph")
        self._job_bar.start_job(
            title,
            self._on_import_finished,
            knowledge_base_import.import_knowledge_base,
            paths,
            columns=columns,
            encoding=encoding,
            on_error=partial(self._show_error, paths),
        )

    def _show_error(self, paths: list[Path], message: str) -> None:
        if not prompt_for_encoding(self._parent_widget, message, partial(self.import_paths, paths)):
            show_error(message)

    def _on_import_finished(self, result: knowledge_base_import.KnowledgeBaseImportResult) -> None:
        self._state.apply_change(result.change)
        message = self.tr("Entities added: {0:,} · updated: {1:,} · unchanged: {2:,}")
        if result.unknown_count:
            message += self.tr(" · unknown ids in relations: {3:,}")
        counts = (
            result.added_count,
            result.updated_count,
            result.unchanged_count,
            result.unknown_count,
        )
        self._state.notification_posted.emit(message.format(*counts))
