"""The Latin forms of a name: pinyin, initials and a phonetic consonant key."""

import importlib.util
import re
from functools import cache
from pathlib import Path

import orjson

from annotator.models.linking.names import ParsedName, normalize_name, split_units

_MAX_READING_COUNT = 2  # a character's third reading is nearly always archaic
_MAX_VARIED_CHARACTERS = 8  # leading characters whose second reading is tried
_STOP_WORDS = frozenset(["a", "an", "and", "at", "de", "for", "in", "of", "on", "the", "to"])
_PHONETIC_TABLE = str.maketrans("qgcpvtrxzj", "kkkbfdlsss", "aeiouhwy")
_REPEATS = re.compile(r"(.)\1+")
_NUMBER_SUFFIX = re.compile(r"(?<=[0-9]) ?号")  # 天宫一号 is TG-1


@cache
def _load_pinyin_dictionary() -> dict[str, str]:
    """Read pypinyin's character table. Importing pypinyin loads phrases, and is 10x slower."""
    package = importlib.util.find_spec("pypinyin")
    assert package is not None and package.origin is not None
    entries: dict[str, str] = orjson.loads(
        Path(package.origin).with_name("pinyin_dict.json").read_bytes()
    )
    return entries


@cache
def get_readings(character: str) -> tuple[str, ...]:
    """Return the most common pinyin readings of `character`, without tones."""
    entries = _load_pinyin_dictionary().get(str(ord(character)), character).split(",")
    return tuple(dict.fromkeys(map(normalize_name, entries)))[:_MAX_READING_COUNT]


def _romanize_units(parts: list[str]) -> list[list[str]]:
    options = [(part,) if part.isascii() else get_readings(part) for part in parts]
    default = [sounds[0] for sounds in options]
    return [default] + [
        [*default[:index], sounds[1], *default[index + 1 :]]
        for index, sounds in enumerate(options[:_MAX_VARIED_CHARACTERS])
        if len(sounds) > 1
    ]


def romanize_name(name: ParsedName) -> list[list[str]]:
    """Return the syllables of each reading of `name`, the default reading first.

    Numerals are given both as pinyin and as digits.
    """
    source_units = split_units(name.text)
    if source_units == name.units and "号" not in source_units:
        return _romanize_units(source_units)
    digit_units = split_units(_NUMBER_SUFFIX.sub(" ", " ".join(name.words)))
    return _romanize_units(source_units) + _romanize_units(digit_units)


def get_initials(name: ParsedName, readings: list[list[str]]) -> set[str]:
    """Return the initials of `name`: TG1 for 天宫一号, STS for Space Transportation System.

    `readings` comes from `romanize_name`. Numbers are not shortened.
    """
    if name.key.isascii():
        readings = [name.units, [word for word in name.units if word not in _STOP_WORDS]]
    return {
        "".join([part if part.isdigit() else part[0] for part in reading])
        for reading in readings
        if len(reading) > 1
    }


def get_phonetic_key(letters: str) -> str:
    """Return the consonant key of `letters`, which is equal for karamay and kelamayi."""
    return _REPEATS.sub(r"\1", letters.replace("ng", "n").translate(_PHONETIC_TABLE))
