"""The probability of an abbreviation of a name, such as 哈工大 for 哈尔滨工业大学.

A logistic model keeps or drops each character. `scripts/linking_abbreviations.py` trains it.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache

import numpy as np

from annotator.models.linking.similarity import NameProfile
from annotator.paths import RESOURCES

WEIGHTS_PATH = RESOURCES / "models" / "linking-abbreviations.npz"

type WordFeatures = tuple[str, str, int, int]
"""A word's text, position (F, M or L), the name's word count, and its IDF bin from 0 to 6."""

_MAX_WORD_COUNT = 6  # longer names are abbreviated alike


def describe_words(name: NameProfile) -> Iterator[WordFeatures]:
    """Yield the features of each word of `name`."""
    words = name.name.words
    for index, (word, idf) in enumerate(zip(words, name.word_weights, strict=True)):
        position = "F" if index == 0 else "L" if index == len(words) - 1 else "M"
        yield word, position, min(len(words), _MAX_WORD_COUNT), int(idf * 6)


def get_character_features(word: WordFeatures, offset: int, after_kept: bool) -> list[str]:
    """Return the features of the character at `offset` in `word`.

    `after_kept` is whether the previous character was kept.
    """
    text, position, count, idf = word
    shape, inside = f"{offset}/{len(text)}", int(offset > 0)
    return [
        *(f"t{inside}{after_kept:d}", shape, position + shape),
        *(f"n{count}", f"n{count}{position}{shape}"),
        *(f"c{text[offset]}", f"c{text[offset]}{inside}", f"r{idf}{position}{inside}"),
        *(f"w{text}", f"w{text} {offset}", f"w{text} {position}"),
    ]


class AbbreviationModel:
    """A logistic model of which characters of a name its abbreviation keeps."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._weights = weights
        self._get_keep_probabilities = lru_cache(maxsize=20_000)(self._compute_keep_probabilities)

    def _compute_keep_probabilities(self, word: WordFeatures) -> list[tuple[str, float, float]]:
        """Return each character with P(keep) after a dropped and after a kept character."""

        def predict(offset: int, after_kept: bool) -> float:
            features = get_character_features(word, offset, after_kept)
            logit = sum([self._weights.get(feature, 0) for feature in features])
            return 1 / (1 + math.exp(-logit))

        return [
            (character, predict(offset, False), predict(offset, True))
            for offset, character in enumerate(word[0])
        ]

    def compute_probability(self, abbreviation: str, name: NameProfile) -> float:
        """Return the probability of `abbreviation`, summed over its alignments with `name`."""
        # Indexed by matched prefix length, for a dropped and for a kept last character.
        p_dropped, p_kept = [1.0] + [0.0] * len(abbreviation), [0.0] * (len(abbreviation) + 1)
        for word in describe_words(name):
            for character, p, q in self._get_keep_probabilities(word):
                states = list(zip(p_dropped, p_kept, strict=True))
                p_dropped = [a * (1 - p) + b * (1 - q) for a, b in states]
                p_kept = [0.0] + [
                    (a * p + b * q) * (character == expected)
                    for (a, b), expected in zip(states, abbreviation, strict=False)
                ]
        return p_dropped[-1] + p_kept[-1]


@cache
def load_abbreviation_model() -> AbbreviationModel:
    """Return the shipped abbreviation model."""
    with np.load(WEIGHTS_PATH, allow_pickle=False) as stored:
        weights = zip(stored["cues"].tolist(), stored["weights"].tolist(), strict=True)
    return AbbreviationModel(dict(weights))
