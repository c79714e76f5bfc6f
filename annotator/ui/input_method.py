"""Selection of Qt's input method plugin on Linux."""

from collections.abc import MutableMapping

_INPUT_METHOD_VARIABLES = ("QT_IM_MODULES", "QT_IM_MODULE", "XMODIFIERS")


def configure_input_method(environment: MutableMapping[str, str]) -> None:
    """Route input through fcitx5's IBus interface if `environment` selects fcitx.

    PySide6 ships no fcitx plugin, and without one Qt accepts Latin letters only. Call this before
    `QApplication` is created. The first variable that is set decides, as it does for Qt.
    """
    selected = next(filter(None, map(environment.get, _INPUT_METHOD_VARIABLES)), "")
    if "fcitx" in selected.lower():
        # Qt uses the first plugin that is available. "wayland" is not available on X11.
        environment["QT_IM_MODULES"] = "wayland;ibus"
        environment["IBUS_USE_PORTAL"] = "1"
