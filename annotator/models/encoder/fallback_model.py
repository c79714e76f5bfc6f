"""A model that uses encoder embeddings, with a fallback for texts that have none yet."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, compress

import numpy as np

from annotator.domain.alternatives import SentenceAlternatives
from annotator.domain.layers import Layer
from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span
from annotator.models.arrays import Array
from annotator.models.base import Model, Weights
from annotator.models.crf.model import SequenceBatch, UndoCallback
from annotator.models.encoder.base import EmbeddingSource, get_encoder_input

_ENCODER_KEY_PREFIX = "encoded."

ENCODER_ID_KEY = "encoder"
"""Archive key: the ID of the encoder that the primary model was trained with."""

ENCODER_DIGESTS_KEY = _ENCODER_KEY_PREFIX + "digests"
"""Archive key: the digests of the primary model's training data, if they differ."""


class FallbackModel(Model):
    """A `primary` model with encoder features, and a `fallback` model without them.

    Both gazetteers count all examples, but `primary` trains only on those with embeddings. The
    exported weights contain those of `fallback` unchanged, so they load without the encoder.
    `Model` documents the parameters of the methods.
    """

    def __init__(
        self, layer: Layer, fallback: Model, primary: Model, embeddings: EmbeddingSource
    ) -> None:
        self._layer, self._embeddings = layer, embeddings
        self._fallback, self._primary = fallback, primary
        # Interleave them, because a model may return sequences for its first CRFs only.
        self.crfs = list(chain(*zip(fallback.crfs, primary.crfs, strict=True)))
        self.labels, self.uses_validation = fallback.labels, fallback.uses_validation

    def build_training_sequences(
        self, examples: Sequence[SentenceExample], group_size: int
    ) -> list[SequenceBatch]:
        """Return the training sequences of both models, interleaved like `crfs`."""
        available = list(compress(examples, self._check_available(examples)))
        primary = None
        if available:
            primary = self._primary.build_training_sequences(available, group_size)
        fallback = self._fallback.build_training_sequences(examples, group_size)
        return _interleave_sequences(fallback, primary)

    def build_pseudo_label_sequences(
        self, pseudo_labelled: Sequence[SentenceExample], candidates: Sequence[Sequence[Span]]
    ) -> list[SequenceBatch]:
        """Return the pseudo-label sequences of both models, interleaved like `crfs`."""
        available = self._check_available(pseudo_labelled)
        subset = list(compress(pseudo_labelled, available)), list(compress(candidates, available))
        primary = self._primary.build_pseudo_label_sequences(*subset) if any(available) else None
        return _interleave_sequences(
            self._fallback.build_pseudo_label_sequences(pseudo_labelled, candidates), primary
        )

    def predict_spans(self, examples: Sequence[SentenceExample]) -> list[list[Span]]:
        """Return suggestions for `examples`, from the primary model where they have embeddings."""
        return self._dispatch_examples(examples, lambda model, subset: model.predict_spans(subset))

    def predict_candidates(self, examples: Sequence[SentenceExample]) -> list[list[Span]]:
        """Return candidates for `examples`, from the primary model where they have embeddings."""
        return self._dispatch_examples(
            examples, lambda model, subset: model.predict_candidates(subset)
        )

    def predict_alternatives(
        self, examples: Sequence[SentenceExample]
    ) -> list[SentenceAlternatives]:
        """Return alternatives for `examples`, from the primary model where they have embeddings."""
        return self._dispatch_examples(
            examples, lambda model, subset: model.predict_alternatives(subset)
        )

    def _dispatch_examples[T](
        self,
        examples: Sequence[SentenceExample],
        predict: Callable[[Model, list[SentenceExample]], list[T]],
    ) -> list[T]:
        available, results = self._check_available(examples), {}
        for key, model in ((False, self._fallback), (True, self._primary)):
            subset = [
                example for example, flag in zip(examples, available, strict=True) if flag == key
            ]
            results[key] = iter(predict(model, subset) if subset else ())
        return [next(results[key]) for key in available]

    def _check_available(self, examples: Sequence[SentenceExample]) -> list[bool]:
        return self._embeddings.check_available(
            [get_encoder_input(self._layer, example) for example in examples]
        )

    def record_validation_predictions(self, examples: Sequence[SentenceExample]) -> UndoCallback:
        """Record predictions on `examples` in both models, and return an undo function."""
        available = list(compress(examples, self._check_available(examples)))
        callbacks = (
            self._fallback.record_validation_predictions(examples),
            self._primary.record_validation_predictions(available),
        )

        def undo_both() -> None:
            for callback in callbacks:
                callback()

        return undo_both

    def update_gazetteer(self, examples: Sequence[SentenceExample], delta: int = 1) -> None:
        """Add `examples` to the gazetteers of both models `delta` times."""
        for model in (self._fallback, self._primary):
            model.update_gazetteer(examples, delta)

    def set_labels(self, labels: Sequence[str]) -> None:
        """Set the `labels` of both models."""
        for model in (self._fallback, self._primary):
            model.set_labels(labels)
        self.labels = self._fallback.labels

    def set_dictionaries(self, words: Mapping[str, Sequence[str]]) -> None:
        """Set the dictionary entries `words` in both models."""
        for model in (self._fallback, self._primary):
            model.set_dictionaries(words)

    def export_weights(
        self, *, min_weight: float = 0.02, resumable: bool = True
    ) -> dict[str, Array]:
        """Return the weights of both models, and the encoder ID."""
        primary = self._primary.export_weights(min_weight=min_weight, resumable=resumable)
        return (
            self._fallback.export_weights(min_weight=min_weight, resumable=resumable)
            | {_ENCODER_KEY_PREFIX + name: array for name, array in primary.items()}
            | {ENCODER_ID_KEY: np.array(self._embeddings.encoder_id)}
        )

    def load_weights(self, weights: Weights) -> None:
        """Load the `weights` of both models."""
        self._fallback.load_weights(weights)
        names = [name for name in weights if name.startswith(_ENCODER_KEY_PREFIX)]
        if is_trained_with(weights, self._embeddings):
            self._primary.load_weights(
                {name.removeprefix(_ENCODER_KEY_PREFIX): weights[name] for name in names}
            )

    def export_gazetteer(self) -> dict[str, Array]:
        """Return the gazetteer arrays, which are the same for both models."""
        return self._fallback.export_gazetteer()

    def import_gazetteer(self, arrays: Weights) -> None:
        """Load the gazetteer in `arrays` into both models."""
        for model in (self._fallback, self._primary):
            model.import_gazetteer(arrays)


def extract_encoder_arrays(weights: Weights) -> dict[str, Array]:
    """Return the primary model's part of `weights`, with the digests of its training data."""
    if ENCODER_ID_KEY not in weights:
        return {}
    arrays = {name: weights[name] for name in weights if name.startswith(_ENCODER_KEY_PREFIX)}
    identity = {ENCODER_ID_KEY: weights[ENCODER_ID_KEY], ENCODER_DIGESTS_KEY: weights["digests"]}
    return identity | arrays


def is_trained_with(weights: Weights, embeddings: EmbeddingSource) -> bool:
    """Return whether `weights` were trained with the encoder of `embeddings`."""
    return str(weights.get(ENCODER_ID_KEY)) == embeddings.encoder_id


def _interleave_sequences(
    fallback: list[SequenceBatch], primary: list[SequenceBatch] | None
) -> list[SequenceBatch]:
    primary = primary or [sequences.select(np.arange(0)) for sequences in fallback]
    return list(chain(*zip(fallback, primary, strict=True)))
