"""JSON through orjson, and through `json` for the two things that orjson cannot represent."""

import json
import re
from typing import Any

import orjson

_LONG_INTEGER = re.compile(r"[0-9]{19}")  # orjson rounds integers beyond 64 bits to floats


def load_json(text: str) -> Any:
    """Parse `text`, keeping integers of any size. NaN and Infinity, which pandas writes, are None.

    Raise `orjson.JSONDecodeError` if `text` is not valid JSON.
    """
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        try:
            value = json.loads(text, parse_constant=lambda name: None)
            orjson.loads(json.dumps(value))  # rejects lone surrogates and extreme nesting
        except ValueError, RecursionError:
            raise error from None
        return value
    return json.loads(text) if _LONG_INTEGER.search(text) else value


def dump_json(value: object) -> str:
    """Return `value` as compact JSON, with integers of any size."""
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
