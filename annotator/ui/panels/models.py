"""The drawer page of model versions and scores, with rollback and a self-training pause."""

from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QCheckBox, QWidget

from annotator.training.model_versions import (
    ModelStatus,
    ModelVersion,
    list_model_versions,
    roll_back_model,
)
from annotator.ui import i18n, theme
from annotator.ui.commands import Command, CommandRegistry, Menu
from annotator.ui.dialogs.base import show_errors
from annotator.ui.list_views import ItemList
from annotator.ui.panels.drawer import Drawer
from annotator.ui.state.project_state import ProjectState
from annotator.ui.state.suggestions import SuggestionController
from annotator.ui.widgets import make_button, make_column, make_row

_PAUSED_SETTING = "self-training paused"
_MAX_LISTED_VERSIONS = 200  # the newest


class ModelPanel(QWidget):
    """Lists the stored model versions, and activates the selected one on request."""

    def __init__(
        self,
        state: ProjectState,
        commands: CommandRegistry,
        drawer: Drawer,
        suggester: SuggestionController,
    ) -> None:
        super().__init__()
        self._state, self._model_supervisor = state, suggester.model_supervisor
        self.versions: list[ModelVersion] = []
        self.list_view = ItemList()
        self.list_view.setAccessibleName(self.tr("Model versions"))
        self.list_view.placeholder = self.tr(
            "The model learns from each decision at once. From about 20 sentences it is also "
            "fitted afresh, and those versions are listed here."
        )
        self.roll_back_button = make_button(self.tr("Use this version"), self._roll_back)
        self.pause_checkbox = QCheckBox(self.tr("Pause self-training"))
        self.setLayout(
            make_column(
                self.list_view, make_row(self.pause_checkbox, None, self.roll_back_button), gap=5
            )
        )
        self.setFocusProxy(self.list_view)
        drawer.add_page(self, self.tr("Models"))
        self.list_view.currentRowChanged.connect(self._on_row_selected)
        self.pause_checkbox.toggled.connect(self._set_paused)
        self.pause_checkbox.setChecked(bool(QSettings().value(_PAUSED_SETTING, False, bool)))
        suggester.status_changed.connect(self._reload_list)
        show_args = self.tr("Model versions"), lambda: drawer.show_page(self)
        pause_args = self.pause_checkbox.text(), self.pause_checkbox.toggle
        definitions = [
            Command("model-versions", Menu.SESSION, *show_args),
            Command(
                "pause-self-training",
                Menu.SESSION,
                *pause_args,
                checked=self.pause_checkbox.isChecked,
            ),
        ]
        commands.register_group("models", definitions)

    def showEvent(self, event: QEvent) -> None:
        self._reload_list()

    def _set_paused(self, is_paused: bool) -> None:
        QSettings().setValue(_PAUSED_SETTING, is_paused)
        self._model_supervisor.set_paused(is_paused)

    def _reload_list(self) -> None:
        if not self.isVisible():
            return
        versions = list_model_versions(self._state.project)[::-1][:_MAX_LISTED_VERSIONS]
        if versions != self.versions:
            self.list_view.clear()
            self.versions, scheme = versions, theme.get_scheme()
            for version in versions:
                colour = scheme.accent if version.live else scheme.border
                self.list_view.add_entry(
                    self._format_title(version), self._format_detail(version), colour
                )
        self._on_row_selected(self.list_view.currentRow())

    def _format_title(self, version: ModelVersion) -> str:
        layer_title = i18n.get_layer_title(version.layer)
        kind = self.tr("Self-trained") if version.is_self_trained else self.tr("Fitted")
        parts = [layer_title, kind, self.tr("sentences learned: {0:,}").format(version.reviewed)]
        if version.encoded:
            parts.insert(2, self.tr("with an encoder"))
        if version.score is not None:
            parts.append(self.tr("held-out F1 {0:.1f}").format(100 * version.score))
        return " · ".join(parts)

    def _format_detail(self, version: ModelVersion) -> str:
        status_text = {
            ModelStatus.ACTIVE: self.tr("In use"),
            ModelStatus.RETAINED: self.tr("Kept"),
            ModelStatus.PRUNED: self.tr("Score only"),
            ModelStatus.REJECTED: self.tr("No gain, not used"),
        }[version.status]
        return f"{status_text} · {i18n.format_timestamp(version.created_at)}"

    def _on_row_selected(self, row_index: int) -> None:
        self.roll_back_button.setEnabled(
            row_index >= 0 and self.versions[row_index].status is ModelStatus.RETAINED
        )

    def _roll_back(self) -> None:
        with show_errors():
            version = self.versions[self.list_view.currentRow()]
            roll_back_model(self._state.project, version.id)
            self._model_supervisor.refresh_suggestions()
        self._reload_list()
        self.list_view.setFocus()
