import pytest

from annotator.ui.input_method import configure_input_method


@pytest.mark.parametrize(
    "environment",
    [{"QT_IM_MODULE": "fcitx"}, {"QT_IM_MODULES": "wayland;fcitx"}, {"XMODIFIERS": "@im=fcitx5"}],
)
def test_fcitx_is_reached_through_its_ibus_interface(environment):
    configure_input_method(environment)
    assert (environment["QT_IM_MODULES"], environment["IBUS_USE_PORTAL"]) == ("wayland;ibus", "1")


@pytest.mark.parametrize("original", [{}, {"QT_IM_MODULE": "ibus", "XMODIFIERS": "@im=fcitx"}])
def test_other_input_methods_are_left_unchanged(original):
    environment = dict(original)
    configure_input_method(environment)
    assert environment == original
