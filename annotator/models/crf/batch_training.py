"""Batch training: a warm start from CRFsuite, followed by epochs of AdaGrad steps."""

import contextlib
import tempfile
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pycrfsuite

from annotator.domain.progress import ProgressCallback, ignore_progress
from annotator.domain.records import SentenceExample
from annotator.models.arrays import Array
from annotator.models.base import Model
from annotator.models.crf.model import Crf, SequenceBatch, single_threaded
from annotator.models.sampling import select_examples

MAX_TRAINING_CHARACTERS = 4_000_000
"""Training uses a selection of at most this length, which keeps its memory under 3 GB."""

# CRFsuite takes string features and has no dropout, so it is slower and less accurate here. It
# trains on a sample, and the epochs use all of the data.
_CRFSUITE_SAMPLE_CHARACTERS = 20_000
_CRFSUITE_PARAMS = {"c1": 0.3, "c2": 3.0, "max_iterations": 15}
_GROUP_COUNT = 50  # each group's gazetteer features exclude that group's own labels
_STEP_CHARACTERS = 200
_VALIDATION_SIZE = 1500  # examples
_EPOCH_BUDGET_CHARACTERS = 3_000_000  # small projects get more epochs, up to this total


@single_threaded
def train_model(
    model: Model, examples: Sequence[SentenceExample], progress: ProgressCallback = ignore_progress
) -> None:
    """Train `model` on `examples`, which must be in its gazetteer, reporting to `progress`.

    Weights that `model` has loaded are a warm start.
    """
    if not (examples := select_examples(examples, MAX_TRAINING_CHARACTERS)):
        return
    progress("Reading features", 0, 1)
    rng, group_size = np.random.default_rng(0), 1 + len(examples) // _GROUP_COUNT
    # Some groups are held out for validation, and join the training data halfway through.
    stride = max(2, len(examples) // _VALIDATION_SIZE)
    is_held_out = [
        model.uses_validation and index // group_size % stride == 1
        for index in range(len(examples))
    ]
    training = list(compress(examples, np.logical_not(is_held_out)))
    validation = list(compress(examples, is_held_out))
    training_sets = model.build_training_sequences(training, group_size)
    validation_sets = model.build_training_sequences(validation, group_size) if validation else []
    for crf, sequences in zip(model.crfs, training_sets, strict=False):
        if crf.hyperparameters.warm_start_scale and len(sequences) and crf.index.size == 1:
            sample = split_into_batches(sequences, _CRFSUITE_SAMPLE_CHARACTERS, rng)[0]
            warm_start_with_crfsuite(
                crf, sample, _CRFSUITE_PARAMS, crf.hyperparameters.warm_start_scale
            )

    size = sum(len(example.text) for example in examples)
    configs = [crf.hyperparameters for crf in model.crfs]
    epochs = [
        int(np.clip(_EPOCH_BUDGET_CHARACTERS // (size + 1), c.min_epochs, c.max_epochs))
        for c in configs
    ]
    for epoch in range(max(epochs)):
        progress("Fitting", epoch, max(epochs))
        if validation and epoch == min(epochs) // 2:
            model.update_gazetteer(validation, -1)
            seen = {example.text for example in training}
            model.record_validation_predictions(
                [example for example in validation if example.text not in seen]
            )
            model.update_gazetteer(validation)
        for index, crf in enumerate(model.crfs):
            datasets = training_sets[index : index + 1]
            datasets += validation_sets[index : index + 1] if epoch >= min(epochs) // 2 else []
            batches = [
                batch
                for sequences in datasets
                for batch in split_into_batches(sequences, _STEP_CHARACTERS, rng)
            ]
            for i in rng.permutation(len(batches) if epoch < epochs[index] else 0):
                crf.train_step(batches[i], rng)
    progress("Fitting", max(epochs), max(epochs))


def split_into_batches(
    sequences: SequenceBatch, size: int, rng: np.random.Generator
) -> list[SequenceBatch]:
    """Shuffle `sequences` with `rng`, and split them into batches of about `size` characters."""
    order = rng.permutation(len(sequences))
    batch_ids = np.cumsum((sequences.ends - sequences.starts)[order]) // size
    parts = np.split(order, np.flatnonzero(np.diff(batch_ids)) + 1)
    return [sequences.select(part) for part in parts if len(part)]


def build_crfsuite_items(crf: Crf, sequence: SequenceBatch) -> list[list[str]]:
    """Return the features that `crf` extracts from `sequence`, as CRFsuite attribute strings."""
    keys: Array = crf.templates.compute_keys(sequence.table, sequence.flatten_positions()[0])
    return [[str(key) for key in position if key] for position in keys.T.tolist()]


def warm_start_with_crfsuite(
    crf: Crf, sequences: SequenceBatch, params: dict[str, float], scale: float
) -> None:
    """Train CRFsuite with `params` on `sequences`, and add its weights times `scale` to `crf`.

    Partially labelled sequences are skipped, because CRFsuite does not support them.
    """
    trainer = pycrfsuite.Trainer("lbfgs", params, verbose=False)
    has_data = False
    for index, (start, end) in enumerate(zip(sequences.starts, sequences.ends, strict=True)):
        tags = sequences.constraints[start:end]
        if len(tags) and tags.min() >= 0:
            trainer.append(
                build_crfsuite_items(crf, sequences.select(np.array([index]))), map(str, tags)
            )
            has_data = True
    if not has_data:  # CRFsuite crashes on an empty model
        return
    # CRFsuite cannot open every valid Windows path, so pass it a relative file name.
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        trainer.train("model")
        with pycrfsuite.Tagger().open("model") as tagger:
            trained = tagger.info()
    for (source, target), weight in trained.transitions.items():
        crf.transitions[int(source), int(target)] += scale * weight
    pairs = np.array(list(trained.state_features), np.uint64).reshape(-1, 2)
    weights = np.array(list(trained.state_features.values()), np.float32)
    crf.add_weights(pairs[:, 0], pairs[:, 1].astype(np.intp), scale * weights)
