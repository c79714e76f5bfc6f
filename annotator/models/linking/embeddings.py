"""Topic similarity from character embeddings, which relates texts such as 燃放 and 花炮."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from annotator.models.features.normalization import normalize_text
from annotator.paths import RESOURCES

_MAX_TEXT_LENGTH = 100


@cache
def load_character_embeddings() -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Return rows by code point, and the embeddings. Row 0 is zero, for unknown characters."""
    with np.load(RESOURCES / "models" / "vectors.npz") as stored:
        codes, vectors = stored["character_codes"], stored["characters"].astype(np.float32)
    rows = np.zeros(0x10000, np.int32)
    rows[codes] = np.arange(1, len(codes) + 1)
    rows[:0x3400] = rows[0xA000:] = 0  # only Han characters carry a topic
    return rows, np.pad(vectors - vectors.mean(axis=0), ((1, 0), (0, 0)))


def compute_topic_similarities(text: str, candidates: Sequence[str]) -> NDArray[np.float32]:
    """Return the cosine of `text` with each of `candidates`, or 0 without Han characters."""
    rows, vectors = load_character_embeddings()
    texts = [f" {item[:_MAX_TEXT_LENGTH]}" for item in (text, *candidates)]
    codes = np.frombuffer(normalize_text("".join(texts)).encode("utf-32-le", "replace"), "<u4")
    starts = np.cumsum([0, *map(len, texts[:-1])])
    sums = np.add.reduceat(vectors[rows.take(codes, mode="clip")], starts)
    sums /= np.linalg.norm(sums, axis=1, keepdims=True) + 1e-6
    cosines: NDArray[np.float32] = sums[1:] @ sums[0]
    return cosines
