"""The decorator that compiles numerical kernels with Numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

from annotator.paths import ensure_temporary_directory

_NUMBA_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Return `function` compiled at its first call, with the machine code cached on disk.

    Numba raises `RuntimeError` if neither the installation directory nor the user's cache
    directory is writable. Then use a temporary directory or, if that fails too, no cache.
    """
    with suppress(RuntimeError):
        return numba.njit(function, cache=True, **_NUMBA_OPTIONS)
    with suppress(RuntimeError, OSError):
        numba.config.CACHE_DIR = str(ensure_temporary_directory() / "numba")
        return numba.njit(function, cache=True, **_NUMBA_OPTIONS)
    return numba.njit(function, **_NUMBA_OPTIONS)
