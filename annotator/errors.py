"""Exceptions that are reported to the user."""

from annotator.messages import Message


class UserError(Exception):
    """An error that the user can fix. The message names the value, the cause and the remedy.

    `message` is the key of a `Message`, formatted with `arguments`, or a finished `Message`.
    """

    def __init__(self, message: str, /, **arguments: object) -> None:
        super().__init__(message if isinstance(message, Message) else Message(message, **arguments))


class CorruptProjectError(UserError):
    """The project file is corrupt and must be restored from a backup."""
