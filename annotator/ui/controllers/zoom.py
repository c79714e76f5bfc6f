"""Commands that change the text size, which is stored in the settings."""

from functools import partial

from PySide6.QtCore import QObject, QSettings

from annotator.ui.canvas.view import Canvas
from annotator.ui.commands import Command, CommandRegistry, Menu

_DEFAULT_PERCENT, _STEP_PERCENT, _MIN_PERCENT, _MAX_PERCENT = 100, 10, 70, 200
_WHEEL_STEP_ANGLE = 120  # eighths of a degree; a touchpad sends smaller deltas


class ZoomController(QObject):
    """Zooms `canvas` by command or with Ctrl+wheel."""

    def __init__(self, commands: CommandRegistry, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas, self._wheel_angle = canvas, 0
        specs = (
            ("zoom-in", self.tr("Larger text"), partial(self._step_zoom, 1), ("Ctrl+=", "Ctrl++")),
            ("zoom-out", self.tr("Smaller text"), partial(self._step_zoom, -1), ("Ctrl+-",)),
            (
                "zoom-reset",
                self.tr("Usual text size"),
                partial(self._set_zoom, _DEFAULT_PERCENT),
                ("Ctrl+0",),
            ),
        )
        view_command = partial(Command, menu=Menu.VIEW, repeats=True)
        commands.register_group(
            "zoom",
            [
                view_command(name, title=title, run=run, keys=keys)
                for name, title, run, keys in specs
            ],
        )
        canvas.zoom_requested.connect(self._on_wheel)
        self._set_zoom(int(str(QSettings().value("zoom", _DEFAULT_PERCENT))))

    def _on_wheel(self, angle: int) -> None:
        self._wheel_angle += angle
        if steps := int(self._wheel_angle / _WHEEL_STEP_ANGLE):
            self._wheel_angle = 0
            self._step_zoom(steps)

    def _step_zoom(self, steps: int) -> None:
        self._set_zoom(round(self._canvas.zoom * 100) + steps * _STEP_PERCENT)

    def _set_zoom(self, percent: int) -> None:
        percent = min(max(percent, _MIN_PERCENT), _MAX_PERCENT)
        QSettings().setValue("zoom", percent)
        self._canvas.set_zoom(percent / 100)
