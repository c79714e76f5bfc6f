"""The export dialog's counts and privacy options, and the overwrite question."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox

from annotator.domain.records import Record
from annotator.domain.spans import Span, State
from annotator.ui.dialogs.export_dialog import ExportDialog
from annotator.ui.dialogs.output_dialogs import (
    OutputDirectoryDialog,
    OverwriteDialog,
    save_output_file,
)

RECORD = Record("北京很大。", (Span(0, 2, "LOC"),), True, author="王芳")


def open_export_dialog(window_driver, format):
    window_driver.window.commands.run_command("export")
    dialog = window_driver.wait_for_dialog(ExportDialog)
    dialog.format_combo.setCurrentIndex(dialog.format_combo.findData(format))
    return dialog


def select_file(monkeypatch, path):
    def get_save_file_name(parent, title, default_path, pattern, selected_pattern, options):
        assert QFileDialog.Option.DontConfirmOverwrite in options
        return str(path), ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", get_save_file_name)


def has_overwrite_dialog(window_driver):
    return any(dialog.isVisible() for dialog in window_driver.window.findChildren(OverwriteDialog))


def test_one_question_covers_the_file_and_its_companion(window_driver, tmp_path, monkeypatch):
    paths = [tmp_path / "任务.json", tmp_path / "任务.config.xml"]
    for path in paths:
        path.write_bytes(b"mine")
    select_file(monkeypatch, tmp_path / "任务")
    open_export_dialog(window_driver.open_project(RECORD), "label-studio").primary_button.click()
    question = window_driver.wait_for_dialog(OverwriteDialog)
    assert question.names_label.text() == "任务.json\n任务.config.xml"
    QTest.keyClick(question, Qt.Key.Key_Return)
    assert window_driver.project_view.job_bar.is_idle()
    question.reject()
    assert [path.read_bytes() for path in paths] == [b"mine", b"mine"]
    open_export_dialog(window_driver, "label-studio").primary_button.click()
    window_driver.wait_for_dialog(OverwriteDialog).primary_button.click()
    window_driver.wait_until(window_driver.project_view.job_bar.is_idle)
    assert all(b"LOC" in path.read_bytes() for path in paths)
    open_export_dialog(window_driver, "label-studio").primary_button.click()
    assert not has_overwrite_dialog(window_driver)
    assert not window_driver.project_view.job_bar.is_idle()
    window_driver.wait_until(window_driver.project_view.job_bar.is_idle)


def test_the_project_is_refused_without_a_question(window_driver, monkeypatch):
    select_file(monkeypatch, window_driver.path)
    open_export_dialog(window_driver.open_project(RECORD), "jsonl").primary_button.click()
    assert "the project itself" in window_driver.wait_for_dialog(QMessageBox).text()
    assert not has_overwrite_dialog(window_driver)


def test_a_directory_is_exported_to_again(window_driver, tmp_path):
    def export_directory():
        open_export_dialog(window_driver, "brat").primary_button.click()
        name_edit = window_driver.wait_for_dialog(OutputDirectoryDialog).findChild(QLineEdit)
        name_edit.setText(str(tmp_path / "语料"))
        QTest.keyClick(name_edit, Qt.Key.Key_Return)

    window_driver.open_project(RECORD)
    for _ in range(2):
        export_directory()
        assert not window_driver.project_view.job_bar.is_idle()
        window_driver.wait_until(window_driver.project_view.job_bar.is_idle)
    (annotation_path,) = (tmp_path / "语料").glob("*.ann")
    annotation_path.write_bytes(b"edited")
    export_directory()
    window_driver.wait_for_dialog(OverwriteDialog).primary_button.click()
    window_driver.wait_until(window_driver.project_view.job_bar.is_idle)
    assert b"LOC" in annotation_path.read_bytes()


def test_saving_a_report_asks_before_replacing_a_user_file(window_driver, tmp_path, monkeypatch):
    path = tmp_path / "报告.txt"
    path.write_bytes(b"mine")
    select_file(monkeypatch, path)
    save_output_file(
        window_driver.open_project(RECORD).window, "Save", Path("report.txt"), "Text", b"first"
    )
    assert path.read_bytes() == b"mine"
    window_driver.wait_for_dialog(OverwriteDialog).primary_button.click()
    assert path.read_bytes() == b"first"
    save_output_file(window_driver.window, "Save", Path("report.txt"), "Text", b"second")
    assert path.read_bytes() == b"second"


def test_the_dialog_counts_machine_labels_and_withheld_names(window_driver):
    machine_record = Record("上海很大。", (Span(0, 2, "LOC", state=State.MACHINE),))
    dialog = open_export_dialog(window_driver.open_project(RECORD, machine_record), "jsonl")
    window_driver.wait_until(lambda: "machine labels: 1" in dialog.omitted_label.text())
    assert not dialog.annotators_checkbox.isVisible() and not dialog.notes_checkbox.isVisible()
    dialog.split_combo.setCurrentIndex(1)
    assert dialog.annotators_checkbox.isVisible() and dialog.notes_checkbox.isVisible()
    dialog.split_combo.setCurrentIndex(0)
    dialog.format_combo.setCurrentIndex(dialog.format_combo.findData("csv"))
    window_driver.wait_until(lambda: "names of annotators" in dialog.omitted_label.text())
    dialog.annotators_checkbox.click()
    dialog.machine_checkbox.click()
    window_driver.wait_until(lambda: dialog.omitted_label.text() == "Nothing is left out.")
