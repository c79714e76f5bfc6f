"""The menu bar returns the keyboard focus to the text."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from annotator.ui.sessions.dialogs import SessionConfigDialog


@pytest.fixture
def driver(window_driver):
    if window_driver.window.menuBar().isNativeMenuBar():
        pytest.skip("A native menu bar takes no keyboard focus.")
    return window_driver.open_project("王小明在北京工作。")


def test_escape_from_a_menu_focuses_the_canvas(driver):
    menu_bar = driver.window.menuBar()
    position = menu_bar.actionGeometry(menu_bar.actions()[0]).center()
    QTest.mouseClick(menu_bar, Qt.MouseButton.LeftButton, pos=position)
    QTest.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_Escape)
    driver.qtbot.waitUntil(lambda: driver.window.focusWidget() is driver.canvas)


def test_dialog_opened_from_the_focused_menu_bar_returns_to_the_canvas(driver):
    driver.window.menuBar().setFocus(Qt.FocusReason.MenuBarFocusReason)
    driver.press_keys("Ctrl+R")
    driver.wait_for_dialog(SessionConfigDialog).reject()
    assert driver.window.focusWidget() is driver.canvas
