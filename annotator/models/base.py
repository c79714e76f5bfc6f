"""The interface between a layer's model and the training and inference code."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotator.domain.alternatives import SentenceAlternatives
from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span
from annotator.models.arrays import Array
from annotator.models.crf.model import Crf, SequenceBatch, UndoCallback

type Weights = Mapping[str, Array]
"""A model's parameters as named arrays."""


class Model(ABC):
    """One or more CRFs, with conversion from examples to sequences and back to spans.

    `labels` lists the label names in tag order. It never shrinks: a deleted label keeps its
    index under the name "".
    """

    crfs: list[Crf]
    labels: list[str]
    uses_validation = False
    """Whether batch training holds out examples for `record_validation_predictions`."""

    @abstractmethod
    def build_training_sequences(
        self, examples: Sequence[SentenceExample], group_size: int
    ) -> list[SequenceBatch]:
        """Return the training sequences of `examples` for each CRF.

        The examples are already in the gazetteer. Each run of `group_size` examples must get the
        features that it would have if it were not.
        """

    @abstractmethod
    def predict_spans(self, examples: Sequence[SentenceExample]) -> list[list[Span]]:
        """Return suggestions for `examples` that neither contradict nor repeat their decisions."""

    def predict_candidates(self, examples: Sequence[SentenceExample]) -> list[list[Span]]:
        """Return all undecided candidate spans of each of `examples`. They may overlap."""
        return self.predict_spans(examples)

    def predict_alternatives(
        self, examples: Sequence[SentenceExample]
    ) -> list[SentenceAlternatives]:
        """Return the alternatives of each of `examples`, at offsets relative to its text."""
        return [SentenceAlternatives() for _ in examples]

    def build_pseudo_label_sequences(
        self, pseudo_labelled: Sequence[SentenceExample], candidates: Sequence[Sequence[Span]]
    ) -> list[SequenceBatch]:
        """Return training sequences for examples whose spans the model predicted itself.

        `pseudo_labelled` examples are never added to the gazetteer. The text of `candidates` that
        were not selected stays unlabelled.
        """
        pairs = zip(pseudo_labelled, candidates, strict=True)
        examples = [
            replace(example, reviewed=len(example.spans) == len(spans)) for example, spans in pairs
        ]
        return self.build_training_sequences(examples, 0)

    def update_gazetteer(self, examples: Sequence[SentenceExample], delta: int = 1) -> None:  # noqa: B027
        """Add `examples` to the counts kept outside the weights. `delta=-1` removes them."""

    def export_gazetteer(self) -> dict[str, Array]:
        """Return the counts of `update_gazetteer`, as arrays that contain no sentence text."""
        return {}

    def import_gazetteer(self, arrays: Weights) -> None:  # noqa: B027
        """Load the result of `export_gazetteer`, if `arrays` has it, before any other counts."""

    def record_validation_predictions(self, examples: Sequence[SentenceExample]) -> UndoCallback:
        """Record predictions on unseen `examples` for calibration, and return an undo function.

        The examples must be in neither the weights nor the gazetteer.
        """
        return lambda: None

    def set_labels(self, labels: Sequence[str]) -> None:  # noqa: B027
        """Rename the existing labels by index, and append the remaining `labels`."""

    def set_dictionaries(self, words: Mapping[str, Sequence[str]]) -> None:  # noqa: B027
        """Set the user's dictionaries. `words` maps a label to its entries."""

    def get_signature(self) -> int:
        """Return a checksum of the feature templates. Stored weights must have the same one."""
        return zlib.crc32(repr([crf.templates.patterns for crf in self.crfs]).encode())

    def export_weights(
        self, *, min_weight: float = 0.02, resumable: bool = True
    ) -> dict[str, Array]:
        """Return the weights, without features whose weight range is below `min_weight`.

        If `resumable` is true, include the AdaGrad accumulators.
        """
        arrays = {
            f"{index}.{name}": array
            for index, crf in enumerate(self.crfs)
            for name, array in crf.export_arrays(min_weight=min_weight, resumable=resumable).items()
        }
        return arrays | {"signature": np.array(self.get_signature())}

    def load_weights(self, weights: Weights) -> None:
        """Load `weights`. Raise `ValueError` if their signature differs from this model's."""
        if weights["signature"] != self.get_signature():
            raise ValueError("the signature of the weights differs from that of the model")
        for index, crf in enumerate(self.crfs):
            prefix = f"{index}."
            names = [name for name in weights if name.startswith(prefix)]
            crf.load_arrays({name.removeprefix(prefix): weights[name] for name in names})

    def save_base_model(self, path: Path, min_weight: float) -> None:
        """Write weights to `path`, without AdaGrad state or features below `min_weight`."""
        arrays = self.export_weights(min_weight=min_weight, resumable=False)
        np.savez_compressed(path, allow_pickle=False, **arrays)

    def load_base_model(self, path: Path) -> None:
        """Load the weights that `save_base_model` wrote to `path`."""
        with np.load(path) as weights:
            self.load_weights(weights)
