from annotator.domain.layers import Layer
from annotator.storage.model_store import ModelCheckpoint, SelfTrainingRound, save_checkpoint
from annotator.training import model_versions


def test_model_versions_are_listed_and_can_be_rolled_back(window_driver):
    window_driver.open_project("张三到了北京。")
    project, panel = window_driver.project_state.project, window_driver.project_view.model_panel
    rounds = SelfTrainingRound(1, 0, 0.701), SelfTrainingRound(0.9, 40, 0.725)
    for checkpoint in (
        ModelCheckpoint(Layer.TIME, [], b"one", 50),
        ModelCheckpoint(Layer.TIME, [], b"two", 50, rounds),
    ):
        save_checkpoint(project.database, checkpoint)
    window_driver.project_view.drawer.show_page(panel)
    assert [panel.list_view.item(row).text() for row in (0, 1)] == [
        "Time · Self-trained · sentences learned: 50 · held-out F1 72.5",
        "Time · Fitted · sentences learned: 50 · held-out F1 70.1",
    ]
    panel.list_view.setCurrentRow(0)
    assert not panel.roll_back_button.isEnabled()
    window_driver.press_keys("Down")
    panel.roll_back_button.click()
    assert [version.live for version in model_versions.list_model_versions(project)] == [
        True,
        False,
    ]


def test_pause_setting_persists_across_restart(window_driver):
    window_driver.open_project("张三到了北京。").project_view.model_panel.pause_checkbox.click()
    window_driver.start_window()
    window_driver.wait_until(
        lambda: (
            window_driver.project_view
            and window_driver.project_view.suggester.model_supervisor.scheduler.is_paused
        )
    )
    assert window_driver.project_view.model_panel.pause_checkbox.isChecked()
