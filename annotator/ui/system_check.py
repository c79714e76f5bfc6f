"""Report missing Linux system requirements before Qt aborts on them.

`start.py` imports this module, so it must not import third-party packages.
"""

import ctypes
import os
import shutil
import subprocess
import sys

from annotator.errors import UserError

# Each shared library maps to the Debian package that provides it.
_BASE_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11_LIBRARIES = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}


def check_system() -> None:
    """Raise `UserError` on Linux if a library, a Chinese font or the display is missing."""
    if sys.platform != "linux":
        return
    default_platform = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    uses_x11 = (os.environ.get("QT_QPA_PLATFORM") or default_platform) == "xcb"
    if missing := find_missing_packages(uses_x11=uses_x11):
        raise UserError(
            "The window needs system packages that are not installed. On Debian or Ubuntu: "
            "sudo apt install {packages}",
            packages=" ".join(missing),
        )
    if uses_x11 and not _can_connect_to_display():
        raise UserError(
            "There is no display to open the window on (DISPLAY={display}). "
            "Run it on a desktop or over “ssh -X”. The other commands need no display.",
            display=os.environ.get("DISPLAY", ""),
        )


def find_missing_packages(*, uses_x11: bool) -> list[str]:
    """Return the Debian packages to install, including those for X11 if `uses_x11`."""
    required = _BASE_LIBRARIES | _X11_LIBRARIES if uses_x11 else _BASE_LIBRARIES
    missing = [package for library, package in required.items() if not _can_load_library(library)]
    return missing + ["fonts-noto-cjk"] * _is_chinese_font_missing()


def _can_load_library(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _is_chinese_font_missing() -> bool:
    if not shutil.which("fc-list"):
        return False  # cannot be determined without fontconfig
    return not subprocess.run(["fc-list", ":lang=zh-cn", "family"], capture_output=True).stdout


def _can_connect_to_display() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    error_code = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not error_code
