"""Train the entity base model, resources/models/entities.npz, from ../shared/data in a minute."""

from public_data import MODELS_DIRECTORY, read_training_records

from annotator.domain.layers import Layer
from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span
from annotator.models.crf.batch_training import train_model
from annotator.models.spans.base_model import SpanModel
from annotator.models.spans.entity_features import ENTITY_CONFIG

MAX_FEATURE_COUNT = 600_000
WIKI_WEIGHT = 4  # Universal NER is small, and it is the only text that is not news.


def load_examples(name):
    records = read_training_records(f"entities/{name}")
    return [
        SentenceExample(r["text"], tuple(Span(*span) for span in r["label"]), True) for r in records
    ]


if __name__ == "__main__":
    model = SpanModel(ENTITY_CONFIG, Layer.ENTITIES.spec.default_labels)
    train_model(model, load_examples("msra") + load_examples("uner_gsdsimp") * WIKI_WEIGHT)
    model.crfs[0].prune_features(MAX_FEATURE_COUNT)
    model.save_base_model(MODELS_DIRECTORY / "entities.npz", 0)
