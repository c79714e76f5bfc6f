"""Measure the corpus fraction that active learning needs to match random sampling at 20%.

python benchmarks/active_learning.py [CORPUS...] [--dev]

Fractions are measured in characters, and models are compared by F1.
"""

import random
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from common import DATA_DIRECTORY

from annotator import formats, importing
from annotator.project import Project
from annotator.sessions import simulation
from annotator.sessions.queue import SessionConfig
from annotator.training import evaluation, model_updates

BASELINE_FRACTION, SEED_COUNT = 0.2, 3
TARGET_FRACTIONS = {
    "resume": BASELINE_FRACTION / 3,
    "weibo": BASELINE_FRACTION / 2,
    "cluener": BASELINE_FRACTION / 2,
}
FRACTION_STEP = 0.02  # Added to the fraction while the session's F1 is below the baseline.


def train_and_evaluate(records, test_path):
    with (
        tempfile.TemporaryDirectory() as directory,
        Project(Path(directory, "p"), create=True) as project,
    ):
        importing.import_records(project, records)
        model_updates.train(project)
        return 100 * evaluation.evaluate(project, test_path).overall.f1


def take_records(records, max_characters):
    size = 0
    return [record for record in records if (size := size + len(record.text)) <= max_characters]


def measure_corpus(corpus, split):
    train_path, test_path = (
        DATA_DIRECTORY / "entities" / corpus / f"{name}.jsonl" for name in ("train", split)
    )
    records = list(formats.read_records(train_path))
    total = sum(len(record.text) for record in records)
    orders = (random.Random(seed).sample(records, len(records)) for seed in range(SEED_COUNT))
    baselines = [
        train_and_evaluate(take_records(order, BASELINE_FRACTION * total), test_path)
        for order in orders
    ]
    scores_text = ", ".join(f"{score:.1f}" for score in baselines)
    print(
        f"{corpus} {split}: random at {BASELINE_FRACTION:.0%}: "
        f"{fmean(baselines):.1f} ({scores_text})",
        flush=True,
    )
    fraction, size, selected = TARGET_FRACTIONS[corpus], 0, []
    for gold, _ in simulation.simulate(train_path, plan=SessionConfig()):
        if (size := size + len(gold.text)) > fraction * total:
            score = train_and_evaluate(selected, test_path)
            print(f"{corpus} {split}: session at {fraction:.1%}: {score:.1f}", flush=True)
            fraction += FRACTION_STEP
            if score >= fmean(baselines) or fraction > BASELINE_FRACTION:
                break
        selected.append(replace(gold, reviewed=True))


if __name__ == "__main__":
    for name in [argument for argument in sys.argv[1:] if argument != "--dev"] or TARGET_FRACTIONS:
        measure_corpus(name, "dev" if "--dev" in sys.argv or name == "cluener" else "test")
