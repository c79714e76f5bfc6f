"""The start pages for when no project is open and when the project is empty."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel

from annotator.ui import theme
from annotator.ui.commands import CommandRegistry
from annotator.ui.list_views import ITEM_HEIGHT, ItemList
from annotator.ui.widgets import (
    LayoutItem,
    format_tooltip,
    make_column,
    make_frame,
    make_label,
    make_row,
)


class PlaceholderPage(QFrame):
    """An otherwise empty page with centred content."""

    def build_layout(self, icon: str, title: str, help_text: str, *items: LayoutItem) -> None:
        """Lay out `icon`, `title`, `help_text` and `items` in a centred column."""
        self.setObjectName("page")
        icon_label = QLabel()
        icon_label.setPixmap(theme.load_icon(icon).pixmap(60, 60))
        labels = make_label(title, "hero"), make_label(help_text, "muted", wrap=True)
        content = make_frame(make_column(icon_label, *labels, *items, gap=14))
        content.setFixedWidth(440)
        self.setLayout(make_column(None, make_row(None, content, None), None))


class WelcomePage(PlaceholderPage):
    """The page shown with no project open. Clicking a recent project calls `on_open`."""

    def __init__(
        self, commands: CommandRegistry, recent_paths: list[Path], on_open: Callable[[Path], None]
    ) -> None:
        super().__init__()
        buttons = make_row(
            commands.create_button("new", self.tr("New project…"), style="primary"),
            commands.create_button("open", self.tr("Open…")),
            commands.create_button("demo", self.tr("Try the demo")),
            None,
        )
        self.recent_list = ItemList()
        self.recent_list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.recent_list.setAccessibleName(self.tr("Recent"))
        self.recent_list.setFixedHeight(ITEM_HEIGHT * len(recent_paths) + 4)
        for path in recent_paths:
            self.recent_list.add_entry(path.stem, path.parent.name)
            self.recent_list.item(self.recent_list.count() - 1).setToolTip(
                format_tooltip(str(path))
            )
        self.recent_list.clicked.connect(lambda index: on_open(recent_paths[index.row()]))
        recent_section = (
            [make_column(make_label(self.tr("Recent"), "heading"), self.recent_list, gap=4)]
            if recent_paths
            else []
        )
        help_text = self.tr(
            "Label Chinese text with a model that learns from every correction. "
            "Start a project, or drop a project or some text files here."
        )
        self.build_layout("annotator", "Annotator", help_text, buttons, *recent_section)


class EmptyProjectPage(PlaceholderPage):
    """The page shown while the project has no documents."""

    def __init__(self, commands: CommandRegistry) -> None:
        super().__init__()
        buttons = make_row(
            commands.create_button("import", self.tr("Import files…"), style="primary"),
            commands.create_button("import-folder", self.tr("Import a folder…")),
            None,
        )
        help_text = self.tr(
            "Drop files or folders here: text, Word, spreadsheets or a labelled corpus.\n\n"
            "People, places and organisations are suggested from the first sentence, and you can "
            "add labels of your own. The switches above add time expressions and punctuation."
        )
        self.build_layout("import", self.tr("Add some text"), help_text, buttons)
