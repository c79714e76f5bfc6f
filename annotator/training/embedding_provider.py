"""Compute and cache the embeddings of a project's encoder."""

import hashlib
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from annotator.domain.layers import Layer
from annotator.domain.progress import ProgressCallback, ignore_progress
from annotator.domain.records import SentenceExample
from annotator.models.encoder.base import EMBEDDING_VERSION, EmbeddingMatrix, get_encoder_input
from annotator.models.encoder.loader import load_encoder
from annotator.models.sampling import select_examples
from annotator.paths import delete_legacy_cache
from annotator.project import Project
from annotator.storage.vector_cache import VectorCache
from annotator.training import datasets
from annotator.training.encoder_config import EncoderConfig, read_encoder_selection

MAX_ENCODED_CHARACTERS = 500_000
"""At most this much of a layer's annotated text is encoded for training."""

_MIN_COVERAGE = 0.9  # the fraction that must be cached for training to use the encoder
_COVERAGE_SAMPLE_SIZE = 200  # examples
_BATCH_CHARACTERS = 4000  # between two progress reports


class EmbeddingProvider:
    """The `EmbeddingSource` of the encoder `config`, backed by the project's vector cache.

    If `blocking` is true, `check_available` encodes missing texts. If `blocking` or `for_training`
    is true, `read_embeddings` encodes a text again that was cleared or evicted meanwhile, so that
    no weights or results are computed from zeros. Only encoding loads the encoder.
    """

    def __init__(
        self, config: EncoderConfig, *, blocking: bool = False, for_training: bool = False
    ) -> None:
        self.encoder_id, self.dimension = f"{EMBEDDING_VERSION}:{config.fingerprint}", config.size
        self.blocking, self._config, self._lock = blocking, config, threading.Lock()
        self._for_training = for_training
        self._cache = VectorCache(config.project_path)
        delete_legacy_cache()

    def get_cache_generation(self) -> int:
        """Return a number that changes when the project's vector cache is cleared."""
        return self._cache.get_generation()

    def _compute_key(self, text: str) -> int:
        data = f"{self.encoder_id}:{text}".encode(errors="surrogatepass")
        return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)

    def check_available(self, texts: Sequence[str]) -> list[bool]:
        """Return whether each of `texts` is cached, after encoding them if `blocking`."""
        if self.blocking:
            self.encode_texts(texts)
        return self._check_cached(texts)

    def _check_cached(self, texts: Sequence[str]) -> list[bool]:
        keys = list(map(self._compute_key, texts))
        cached = self._cache.filter_cached_keys(keys)
        return [key in cached for key in keys]

    def read_embeddings(self, text: str) -> EmbeddingMatrix:
        """Return the cached embeddings of `text`, or zeros if there are none."""
        data = self._cache.get(self._compute_key(text))
        if data is None and text and (self.blocking or self._for_training):
            return self._encode_batch([text])[0]
        data = data or bytes(len(text) * self.dimension)
        return np.frombuffer(data, np.int8).reshape(len(text), self.dimension)

    def find_missing(self, texts: Iterable[str]) -> list[str]:
        """Return the distinct `texts` that are not cached."""
        distinct = list(dict.fromkeys(texts))
        pairs = zip(distinct, self._check_cached(distinct), strict=True)
        return [text for text, is_cached in pairs if not is_cached]

    def encode_texts(
        self, texts: Iterable[str], progress: ProgressCallback = ignore_progress
    ) -> None:
        """Compute and cache the embeddings of the `texts` that are not cached yet.

        Report to `progress`. Raise `UserError` if the encoder or the cache fails.
        """
        if not (missing := self.find_missing(texts)):
            return
        done, total = 0, sum(map(len, missing))
        for batch in batch_by_length(sorted(missing, key=len), _BATCH_CHARACTERS):
            progress("Encoding", done, total)
            self._encode_batch(batch)
            done += sum(map(len, batch))

    def _encode_batch(self, texts: Sequence[str]) -> list[EmbeddingMatrix]:
        """Encode `texts`, and return their vectors after adding them to the cache."""
        with self._lock:
            encoder = load_encoder(Path(self._config.folder), self._config.stamp)
            vectors = encoder.encode_texts(texts)
        pairs = zip(texts, vectors, strict=True)
        self._cache.put({self._compute_key(text): rows.tobytes() for text, rows in pairs})
        return vectors

    def has_coverage(self, layer: Layer, examples: Collection[SentenceExample]) -> bool:
        """Return whether enough `examples` of `layer` are cached to train with the encoder."""
        texts = get_training_texts(layer, examples)
        cached = self._check_cached(texts[:: 1 + len(texts) // _COVERAGE_SAMPLE_SIZE])
        return self.blocking or sum(cached) >= _MIN_COVERAGE * len(cached)


def create_embedding_provider(project: Project) -> EmbeddingProvider | None:
    """Return a provider for the encoder of `project`, or `None` if none is available."""
    config = read_encoder_selection(project).config
    return EmbeddingProvider(config, for_training=True) if config else None


def get_training_texts(layer: Layer, examples: Iterable[SentenceExample]) -> list[str]:
    """Return the encoder inputs that training `layer` on `examples` needs, newest first."""
    selected = select_examples(list(examples), MAX_ENCODED_CHARACTERS)
    return [get_encoder_input(layer, example) for example in reversed(selected)]


def read_pool_texts(project: Project, layer: Layer) -> list[str]:
    """Return the encoder inputs that self-training `layer` of `project` needs."""
    return [get_encoder_input(layer, example) for example in datasets.sample_pool(project, layer)]


def batch_by_length(texts: Iterable[str], size: int) -> Iterator[list[str]]:
    """Yield `texts` in order, ending each batch once it reaches `size` characters."""
    batch, length = [], 0
    for text in texts:
        batch.append(text)
        if (length := length + len(text)) >= size:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
