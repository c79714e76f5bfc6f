"""Online training: update a model after each decision, and revert it after an undo."""

import zlib
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations, islice

import numpy as np

from annotator.domain.progress import ProgressCallback, ignore_progress
from annotator.domain.records import SentenceExample
from annotator.models.arrays import Array
from annotator.models.base import Model, Weights
from annotator.models.crf.batch_training import train_model
from annotator.models.crf.model import UndoCallback, single_threaded

_REPLAY_COUNT = 32  # earlier examples replayed after each decision
_BATCH_SIZE = 4  # examples
_MAX_UNDO_DEPTH = 8  # decisions that can be reverted exactly; older ones need retraining
_MAX_CATCH_UP_COUNT = 200  # decisions since the checkpoint that are trained on at load
_MAX_SUBSET_COUNT = 4096  # span subsets compared with a digest before it counts as retracted


def train_with_digests(
    model: Model,
    examples: Mapping[int, SentenceExample],
    progress: ProgressCallback = ignore_progress,
) -> Weights:
    """Train a new `model` on `examples`, and return its weights with the examples' digests.

    Training reports to `progress`.
    """
    model.update_gazetteer(list(examples.values()))
    train_model(model, list(examples.values()), progress)
    return model.export_weights() | {"digests": compute_digests(examples, model.labels)}


def compute_digests(examples: Mapping[int, SentenceExample], labels: Sequence[str]) -> Array:
    """Return a digest of the sentence ID and annotations of each of `examples`, given `labels`."""
    digests = [_compute_digest(key, example, labels) for key, example in examples.items()]
    return np.array(digests, np.uint64)


def get_sentence_id(digest: int) -> int:
    """Return the ID of the sentence that `digest` was computed for."""
    return digest >> 32


def _is_retracted(digest: int, example: SentenceExample | None, labels: Sequence[str]) -> bool:
    """Return whether `example` has lost any of the annotations that `digest` was computed from.

    Completing a partly annotated sentence retracts nothing.
    """
    if example is None:
        return True
    sentence_id, spans = get_sentence_id(digest), example.spans
    subsets = chain.from_iterable(combinations(spans, size + 1) for size in range(len(spans)))
    earlier_states = (
        replace(example, spans=subset, reviewed=False)
        for subset in islice(subsets, _MAX_SUBSET_COUNT)
    )
    states = chain([example], earlier_states)
    return all(digest != _compute_digest(sentence_id, state, labels) for state in states)


def _compute_digest(sentence_id: int, example: SentenceExample, labels: Sequence[str]) -> int:
    """Hash labels by index, so that renaming a label does not change the digest."""
    spans = [
        (s.start, s.end, labels.index(s.label) if labels else s.label, s.state.value)
        for s in example.spans
    ]
    return sentence_id << 32 | zlib.crc32(f"{example.reviewed}{spans}".encode())


class OnlineTrainer:
    """A model and its annotated `examples` by sentence ID, kept consistent with each other."""

    def __init__(
        self,
        model: Model,
        examples: Mapping[int, SentenceExample],
        digests: Collection[int] = (),
        retrain_allowance: int = 0,
    ) -> None:
        """Wrap `model`, whose weights were trained on the examples with these `digests`.

        `retrain_allowance` raises the number of new examples at which retraining is due.
        """
        self.model, self.examples = model, dict(examples)
        self._retrain_allowance = retrain_allowance
        self._rng = np.random.default_rng(0)
        self._sentence_ids = list(examples)
        self._history: deque[tuple[int, list[UndoCallback]]] = deque(maxlen=_MAX_UNDO_DEPTH)
        self._trained_digests = {get_sentence_id(digest): digest for digest in digests}
        current_digests = {
            sentence_id: _compute_digest(sentence_id, example, model.labels)
            for sentence_id, example in examples.items()
        }
        self._untrained_ids = {
            sentence_id: None
            for sentence_id, digest in current_digests.items()
            if digest != self._trained_digests.get(sentence_id)
        }
        self._is_stale = any(
            _is_retracted(digest, examples.get(sentence_id), model.labels)
            for sentence_id, digest in self._trained_digests.items()
            if digest != current_digests.get(sentence_id)
        )
        model.update_gazetteer(list(examples.values()))
        recent = list(self._untrained_ids)[-_MAX_CATCH_UP_COUNT:]
        if recent:
            self._train_online(recent + self._sample_ids(min(len(recent), _REPLAY_COUNT)))

    @property
    def needs_retraining(self) -> bool:
        """Whether the weights are stale, or lack too many new examples."""
        threshold = min(max(len(self._trained_digests) // 4, 20), _MAX_CATCH_UP_COUNT)
        return self._is_stale or len(self._untrained_ids) >= threshold + self._retrain_allowance

    @property
    def has_new_examples(self) -> bool:
        """Whether the checkpoint lacks more examples than `retrain_allowance`."""
        return len(self._untrained_ids) > self._retrain_allowance

    @property
    def is_far_behind(self) -> bool:
        """Whether the new examples that loading would skip exceed a quarter of the trained ones."""
        skipped_count = len(self._untrained_ids) - _MAX_CATCH_UP_COUNT
        return skipped_count > len(self._trained_digests) // 4

    @property
    def is_stale(self) -> bool:
        """Whether the weights include a decision that has since been reverted."""
        return self._is_stale

    def update_example(self, sentence_id: int, example: SentenceExample) -> None:
        """Replace the example of `sentence_id` with `example`, and train on it."""
        old = self.examples.get(sentence_id)
        is_annotated = example.reviewed or bool(example.spans)
        if example == old or not (old or is_annotated):
            return
        reverted_ids = self._remove_example(sentence_id, old, example) if old else []
        for reverted_id in reverted_ids:
            self._train_with_replay(reverted_id, [])
        if is_annotated:
            self.examples[sentence_id] = example
            self._sentence_ids.append(sentence_id)
            self._untrained_ids[sentence_id] = None
            undo_validation = self.model.record_validation_predictions([example])
            self.model.update_gazetteer([example])
            self._train_with_replay(sentence_id, [undo_validation])

    def _remove_example(
        self, sentence_id: int, old: SentenceExample, new: SentenceExample
    ) -> list[int]:
        """Remove `old`, and return the IDs of later examples whose steps were reverted too."""
        del self.examples[sentence_id]
        self._sentence_ids.remove(sentence_id)
        self._untrained_ids.pop(sentence_id, None)
        self.model.update_gazetteer([old], -1)
        reverted_ids: list[int] = []
        is_revertible = any(logged_id == sentence_id for logged_id, _ in self._history)
        while any(logged_id == sentence_id for logged_id, _ in self._history):
            logged_id, undo_log = self._history.pop()
            for undo in reversed(undo_log):
                undo()
            reverted_ids[:0] = [logged_id] if logged_id != sentence_id else []
        is_extension = not old.reviewed and set(old.spans) <= set(new.spans)
        self._is_stale |= not (is_extension or is_revertible)
        if sentence_id in self._trained_digests and not self._is_stale:
            self._is_stale = _is_retracted(
                self._trained_digests[sentence_id], new, self.model.labels
            )
        return reverted_ids

    def _train_with_replay(self, sentence_id: int, undo_log: list[UndoCallback]) -> None:
        for crf in self.model.crfs:
            crf.undo_log = undo_log
        # The cost of a step grows with the tag count, so replay less to bound latency.
        replay_count = min(_REPLAY_COUNT, 50 * _REPLAY_COUNT // len(self.model.crfs[0].tagset))
        self._train_online([sentence_id, *self._sample_ids(replay_count)])
        for crf in self.model.crfs:
            crf.undo_log = None
        self._history.append((sentence_id, undo_log))

    def _sample_ids(self, count: int) -> list[int]:
        indexes = self._rng.choice(
            len(self._sentence_ids), min(count, len(self._sentence_ids)), replace=False
        )
        return [self._sentence_ids[index] for index in indexes]

    @single_threaded
    def _train_online(self, sentence_ids: list[int]) -> None:
        datasets = self.model.build_training_sequences(
            [self.examples[sentence_id] for sentence_id in sentence_ids], 1
        )
        for crf, sequences in zip(self.model.crfs, datasets, strict=False):
            for start in range(0, len(sequences), _BATCH_SIZE):
                indexes = np.arange(start, min(start + _BATCH_SIZE, len(sequences)))
                crf.train_step(sequences.select(indexes), self._rng)
