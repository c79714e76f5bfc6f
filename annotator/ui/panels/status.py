"""The status bar with review progress and model status, and transient notifications."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from annotator.ui import i18n
from annotator.ui.commands import CommandRegistry
from annotator.ui.state.project_state import ProjectState
from annotator.ui.state.suggestions import SuggestionController
from annotator.ui.widgets import ALIGN_RIGHT, ElidedLabel, make_progress_bar, make_row
from annotator.workers.messages import SupervisorStatus

_DISPLAY_MS_PER_CHARACTER = 60  # added to a notification's base time of 1,500 ms
_NOTIFICATION_MARGIN = 18  # pixels


class StatusBar(QFrame):
    """Shows the review progress, the running job, and the model and encoder status."""

    def __init__(
        self,
        state: ProjectState,
        suggester: SuggestionController,
        job_bar: QWidget,
        encoder_indicator: QWidget,
    ) -> None:
        super().__init__()
        self.setObjectName("status")
        self._state = state
        self.progress_label, self.model_label = ElidedLabel("muted"), ElidedLabel("muted")
        self.model_label.setAlignment(ALIGN_RIGHT)
        self._progress_bar, self._busy_indicator = make_progress_bar(), make_progress_bar()
        self._progress_bar.setFixedWidth(120)
        self._progress_bar.setMaximum(120)
        self._busy_indicator.setFixedWidth(60)
        self._busy_indicator.setMaximum(0)
        items = (
            self._progress_bar,
            self.progress_label,
            job_bar,
            self.model_label,
            self._busy_indicator,
            encoder_indicator,
        )
        self.setLayout(make_row(*items, margin=(12, 0)))
        self.setFixedHeight(30)
        state.progress_changed.connect(self._show_progress)
        state.structure_changed.connect(self._show_progress)
        suggester.status_changed.connect(self._show_model_status)
        self._show_progress()
        self._show_model_status(suggester.status)

    def _show_progress(self) -> None:
        reviewed_count, sentence_count = self._state.reviewed_count, self._state.sentence_count
        self._progress_bar.setValue(
            self._progress_bar.maximum() * reviewed_count // max(sentence_count, 1)
        )
        self.progress_label.setText(
            self.tr("{0:,} of {1:,} sentences reviewed").format(reviewed_count, sentence_count)
        )

    def _show_model_status(self, status: SupervisorStatus) -> None:
        text = {
            "starting": self.tr("Loading the model… You can label meanwhile"),
            "ready": self.tr("Model ready"),
            "fitting": self.tr("Retraining in the background"),
            "self-training": self.tr("Learning from the unreviewed text"),
            "restarting": self.tr("Restarting the model… Your labels are safe"),
        }.get(status.activity, i18n.translate_message(status.detail))
        sentence_count = status.trained_sentence_count
        if sentence_count and status.activity in ("ready", "fitting", "self-training"):
            text = self.tr("{0} · sentences learned: {1:,}").format(text, sentence_count)
        self.model_label.setText(text)
        self._busy_indicator.setVisible(status.activity in ("starting", "restarting"))


class NotificationLabel(QLabel):
    """A message over the bottom of `host`, hidden after a timeout or at the next command."""

    def __init__(self, host: QWidget, state: ProjectState, commands: CommandRegistry) -> None:
        super().__init__(host, textFormat=Qt.TextFormat.PlainText)
        self.setObjectName("notice")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._host = host
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        state.notification_posted.connect(self._show_message)
        commands.command_starting.connect(self.hide)
        self.hide()

    def _show_message(self, message: str) -> None:
        """Display `message`, or hide the notification if it is empty."""
        self.setText(message)
        self.setWordWrap(False)
        width = min(self.sizeHint().width(), self._host.width() - 2 * _NOTIFICATION_MARGIN)
        self.setWordWrap(True)
        self.resize(width, self.heightForWidth(width))
        free_size = self._host.size() - self.size()
        self.move(max(free_size.width() // 2, 0), free_size.height() - _NOTIFICATION_MARGIN)
        self.setVisible(bool(message))
        self.raise_()
        self._timer.start(1_500 + _DISPLAY_MS_PER_CHARACTER * len(message))
