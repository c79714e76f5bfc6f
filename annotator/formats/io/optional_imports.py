"""Import the optional libraries that individual formats need."""

import sys
from importlib import import_module
from typing import Any

from annotator.errors import UserError

_PACKAGES = {"cassis": "dkpro-cassis", "spacy": "spacy"}


def import_optional(module: str) -> Any:
    """Import `module`. If it is missing, raise `UserError` with the command to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UserError(
            'This format needs a library that is not installed. Run: "{executable}" -m '
            "pip install {package}",
            executable=sys.executable,
            package=_PACKAGES[module.partition(".")[0]],
        ) from error
