"""Locate the public corpora that the shipped models are trained on, outside the repository."""

import json
from pathlib import Path

from annotator.paths import RESOURCES

DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"
MODELS_DIRECTORY = RESOURCES / "models"


def read_training_records(corpus):
    """Return the training split of `corpus`, such as "entities/msra"."""
    path = DATA_DIRECTORY / corpus / "train.jsonl"
    return [json.loads(line) for line in path.read_bytes().splitlines()]
