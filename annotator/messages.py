"""User-facing text that keeps its key and arguments, so that the window can translate it."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self


class Message(str):
    """English text that remembers the `key` and `arguments` that it was formatted from.

    `key` is a `str.format` template with named fields, and is the source string in the translation
    catalogue. It must be a literal, so that `scripts/translate.py` can extract it. Without
    `arguments` it is not formatted. An argument that is a `Message` is translated too, and any
    other, such as a user's text, is inserted unchanged. String operations on a `Message` return a
    plain `str`, so compose messages through arguments or `join_messages`.
    """

    key: str
    arguments: Mapping[str, object]

    def __new__(cls, key: str, /, **arguments: object) -> Self:
        message = super().__new__(cls, key.format_map(arguments) if arguments else key)
        message.key = key
        # An exception stands for its message. Unlike the exception, that can always be pickled.
        message.arguments = {
            name: str(value) if isinstance(value, BaseException) else value
            for name, value in arguments.items()
        }
        return message

    def __str__(self) -> Self:
        """Return the message itself, so that `str(error)` keeps the key of an exception's text."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Message, self.key, **self.arguments), ()

    def render(self, translate_key: Callable[[str], str]) -> str:
        """Return the text, with this key and those of nested messages passed to `translate_key`."""
        arguments = {
            name: value.render(translate_key) if isinstance(value, Message) else value
            for name, value in self.arguments.items()
        }
        template = translate_key(self.key)
        return template.format_map(arguments) if arguments else template


def join_messages(separator: str, parts: Iterable[str]) -> Message:
    """Return `parts` joined by `separator`, with each of them still translatable."""
    arguments = {f"part_{index}": part for index, part in enumerate(parts)}
    template = "{separator}".join(f"{{{name}}}" for name in arguments)
    return Message(template, separator=separator, **arguments)
