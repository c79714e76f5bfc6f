"""Each way of loading a file in the window offers an encoding where detection fails."""

from PySide6.QtWidgets import QFileDialog

from annotator.operations import labels
from annotator.ui.dialogs.encoding_choice import EncodingDialog
from annotator.ui.dialogs.import_dialog import ImportDialog
from annotator.ui.dialogs.label_editor import LabelEditor
from annotator.ui.linking.importing import ColumnRolesDialog

TEXT = "王建國昨天到臺北參加會議，門票是二十€，他說價錢還算合理。"


def choose_big5(box):
    box.setCurrentIndex(box.findData("cp950"))
    box.activated.emit(box.currentIndex())


def test_import_preview_rereads_with_the_chosen_encoding(window_driver, tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(TEXT.encode("cp950"))
    window_driver.open_project().project_view.import_controller.import_paths([path])
    dialog = window_driver.wait_for_dialog(ImportDialog)
    window_driver.wait_until(lambda: "cannot be detected" in dialog.summary_label.text())
    assert not dialog.primary_button.isEnabled()
    choose_big5(dialog.encoding_combo)
    window_driver.wait_until(lambda: dialog.sample_view.toPlainText() == TEXT)
    assert dialog.get_options()["encoding"] == "cp950"


def test_graph_import_asks_for_the_encoding(window_driver, tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(f"name,description\n王建國,{TEXT}\n".encode("cp950"))
    window_driver.open_project("北京。").project_view.graph_import_controller.import_paths([path])
    window_driver.wait_until(lambda: window_driver.window.findChild(EncodingDialog))
    dialog = window_driver.wait_for_dialog(EncodingDialog)
    choose_big5(dialog.encoding_combo)
    dialog.primary_button.click()
    window_driver.wait_until(lambda: window_driver.window.findChild(ColumnRolesDialog))
    messages = []
    window_driver.project_state.notification_posted.connect(messages.append)
    window_driver.wait_for_dialog(ColumnRolesDialog).primary_button.click()
    window_driver.wait_until(
        lambda: any(message.startswith("Entities added: 1") for message in messages)
    )


def test_dictionary_loading_asks_for_the_encoding(window_driver, tmp_path, monkeypatch):
    path = tmp_path / "a.txt"
    path.write_bytes(TEXT.encode("cp950"))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    window_driver.open_project("北京。").press_keys("Ctrl+L")
    window_driver.wait_for_dialog(LabelEditor).load_button.click()
    dialog = window_driver.wait_for_dialog(EncodingDialog)
    choose_big5(dialog.encoding_combo)
    dialog.primary_button.click()
    project = window_driver.project_state.project
    ((_, _, words),) = labels.list_dictionaries(project, project.labels()[0])
    assert words == [TEXT]
