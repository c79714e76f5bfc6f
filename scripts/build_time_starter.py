"""Train the time base model, resources/models/time.npz, in about a minute.

Only the training splits of the three time corpora are read, relabelled to one convention.
"""

import random
import re
from pathlib import Path

from public_data import MODELS_DIRECTORY, read_training_records
from time_convention import relabel_records

from annotator.domain.layers import Layer
from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span
from annotator.models.crf.batch_training import train_model
from annotator.models.spans.base_model import SpanModel
from annotator.models.spans.time_features import TIME_CONFIG

EXAMPLES_PATH = Path(__file__).with_name("time_examples.txt")
CORPORA = ("cec", "literature", "peoples_daily")
EXAMPLE_WEIGHT = 4
MAX_FEATURE_COUNT = 100_000

_MARKUP_PATTERN = re.compile(r"\[(.+?)\]|\{(.+?)\}")


def parse_markup(line):
    """Return an example from `line`, in which brackets mark [explicit] and {implicit} spans."""
    spans = [
        Span(
            match.start() - 2 * n,
            match.end() - 2 * n - 2,
            Layer.TIME.spec.default_labels[match.lastindex - 1],
            Layer.TIME,
        )
        for n, match in enumerate(_MARKUP_PATTERN.finditer(line))
    ]
    return SentenceExample(_MARKUP_PATTERN.sub(r"\1\2", line), tuple(spans), reviewed=True)


def augment_examples(examples: list[SentenceExample]):
    """Yield the spans of `examples` in rare contexts: after 直到, and with no context."""
    rng = random.Random(0)
    for example in examples:
        for span in example.spans:
            text = example.text[span.start : span.end]
            if len(text) > 2 and rng.random() < 0.04:
                yield parse_markup(f"[{text}]" if span.label == "EXPLICIT" else f"{{{text}}}")
            event = re.fullmatch(r"(?![自每等直截])(\w{3,12}?)(?:[之以]?后|时|的时候)", text)
            tail = re.match(r"，(\w{2})(\w{3,12})[，。]", example.text[span.end :])
            if span.label == "IMPLICIT" and event and tail and len(example.spans) == 1:
                templates = (
                    "{{直到{0}}}，{1}才{2}。",
                    "{1}{2}，{{直到{0}}}。",
                    "{{直到{0}}}才{2}。",
                )
                yield parse_markup(rng.choice(templates).format(event[1], tail[1], tail[2]))


def train_base_model(corpora):
    """Return the model trained on `corpora`, which maps corpus names to records."""
    examples = [
        example
        for name, records in corpora.items()
        for example in relabel_records(records, exhaustive=name == "peoples_daily")
    ]
    examples += list(augment_examples(examples))
    lines = EXAMPLES_PATH.read_text(encoding="utf-8").splitlines()
    examples += [parse_markup(line) for line in lines if not line.startswith("#")] * EXAMPLE_WEIGHT
    model = SpanModel(TIME_CONFIG, Layer.TIME.spec.default_labels)
    train_model(model, examples)
    model.crfs[0].prune_features(MAX_FEATURE_COUNT)
    return model


def main():
    model = train_base_model({name: read_training_records(f"time/{name}") for name in CORPORA})
    model.save_base_model(MODELS_DIRECTORY / "time.npz", 0)


if __name__ == "__main__":
    main()
