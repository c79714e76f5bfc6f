"""The dashboard card that compares suggested labels with final labels, with examples."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from annotator.sessions.dashboard_data import ConfusionExample, LabelConfusion
from annotator.ui.list_views import ItemList
from annotator.ui.widgets import join_lines, make_column, make_label, make_row


class ConfusionCard(QFrame):
    """Lists the confusions, and the examples of the selected one."""

    example_selected = Signal(object)
    """Emitted with the example that the user clicked or activated."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self._confusions: list[LabelConfusion] = []
        self.confusion_list, self.example_list = ItemList(), ItemList()
        self.confusion_list.setAccessibleName(self.tr("Confusions"))
        self.example_list.setAccessibleName(self.tr("Examples"))
        self.confusion_list.currentRowChanged.connect(self._populate_examples)
        self.example_list.itemClicked.connect(self._emit_example)
        self.example_list.itemActivated.connect(self._emit_example)
        lists = make_row(self.confusion_list, self.example_list)
        lists.setStretchFactor(self.confusion_list, 2)
        lists.setStretchFactor(self.example_list, 3)
        caption = make_label(
            self.tr("Suggested → final. Click an example to see it in the text."), "muted"
        )
        title = make_label(self.tr("Confusions"), "title")
        self.setLayout(make_column(title, caption, lists, margin=(12, 10), gap=2))

    def set_confusions(self, confusions: list[LabelConfusion]) -> None:
        """Display `confusions`, keeping the selected label pair selected."""
        selected_pair = (
            self._confusions[self.confusion_list.currentRow()][:2] if self._confusions else None
        )
        self.confusion_list.clear()
        self._confusions = confusions
        for confusion in confusions:
            self.confusion_list.add_entry(
                self._format_confusion(confusion), f"{confusion.occurrence_count:,}"
            )
        self.confusion_list.setCurrentRow(
            next((index for index, item in enumerate(confusions) if item[:2] == selected_pair), 0)
        )

    def _format_confusion(self, confusion: LabelConfusion) -> str:
        suggested, final = (
            self.tr("deletion") if label == "" else label for label in confusion[:2]
        )
        if suggested is None:
            return self.tr("missed {0}").format(final)
        if suggested == final:
            return self.tr("{0}, other ends").format(final)
        final = final or self.tr("nothing")  # lupdate does not extract from f-strings
        return f"{suggested} → {final}"

    def _get_examples(self) -> list[ConfusionExample]:
        row_index = self.confusion_list.currentRow()
        return self._confusions[row_index].examples if row_index >= 0 else []

    def _populate_examples(self) -> None:
        self.example_list.clear()
        for example in self._get_examples():
            self.example_list.add_entry(join_lines(example.excerpt))

    def _emit_example(self) -> None:
        self.example_selected.emit(self._get_examples()[self.example_list.currentRow()])
