"""Train the punctuation base model on training splits: resources/models/punctuation.npz."""

import re

import numpy as np
from public_data import DATA_DIRECTORY, MODELS_DIRECTORY, read_training_records

from annotator.domain.records import SentenceExample
from annotator.domain.segmentation import split_sentences
from annotator.models.crf import batch_training
from annotator.models.punctuation.model import PunctuationModel

MAX_REVIEW_CHARACTERS = 600_000  # Per corpus. More would teach the model run-on comma usage.
MAX_FEATURE_COUNTS = (540_000, 190_000)  # Per CRF, to keep the file under 8 MB.
OVERLAP_LENGTH = 16  # A common substring of this length marks a sentence as part of a test split.

HAN = "\u4e00-\u9fff"
MALFORMED_PATTERN = re.compile(rf"[{HAN}][ ,.?!:;~～]+[{HAN}]|[，。、]{{2}}|[^。？！…”」）]$")
RUN_ON_PATTERN = re.compile(r"[^，。、？！：；…]{30}|(?:，[^，。？！…]*){6}")


def read_split(corpus, split="train"):
    path = DATA_DIRECTORY / "punctuation" / corpus / f"{split}.txt"
    return path.read_text("utf-8").splitlines()


def read_entity_sentences(corpus, test_corpus):
    """Return the training sentences of `corpus` that do not overlap the tests of `test_corpus`."""
    test = "\n".join(read_split(test_corpus, "test"))
    ngrams = {test[i : i + OVERLAP_LENGTH] for i in range(len(test) - OVERLAP_LENGTH + 1)}
    texts = clean_lines(record["text"] for record in read_training_records(f"entities/{corpus}"))
    return [t for t in texts if ngrams.isdisjoint(t[i : i + OVERLAP_LENGTH] for i in range(len(t)))]


def clean_lines(lines):
    """Return the unique, well-punctuated `lines`, without spaces around marks."""
    lines = dict.fromkeys(re.sub(r" *([，。、？！：；…]) *", r"\1", line.strip()) for line in lines)
    return [line for line in lines if line and not MALFORMED_PATTERN.search(line)]


def sample_reviews(corpus, rng):
    lines = [line for line in clean_lines(read_split(corpus)) if not RUN_ON_PATTERN.search(line)]
    rng.shuffle(lines)
    return lines[: np.searchsorted(np.cumsum([len(line) for line in lines]), MAX_REVIEW_CHARACTERS)]


def split_alternate_lines(lines):
    """Split every other paragraph into sentences, because user lines are often one sentence."""
    return lines[1::2] + [line[a:b] for line in lines[::2] for a, b in split_sentences(line)]


def join_sentences(sentences, rng):
    """Join consecutive `sentences`, so that full stops also occur inside lines."""
    ends = np.cumsum(rng.integers(2, 8, len(sentences)))
    return ["".join(part) for part in np.split(np.array(sentences, object), ends) if len(part)]


def truncate_lines(lines, rng):
    """Return prefixes of long `lines`, as examples of wrapped lines that need no final mark."""
    return [line[: rng.integers(8, 40)] for line in lines if len(line) > 60]


def load_corpora():
    rng = np.random.default_rng(0)
    return {
        "news": clean_lines(read_split("news")),
        "news, truncated": truncate_lines(clean_lines(read_split("news"))[::2], rng),
        "msra": join_sentences(read_entity_sentences("msra", test_corpus="news"), rng),
        "wiki": split_alternate_lines(clean_lines(read_split("wiki"))),
        "wiki_traditional": clean_lines(read_split("wiki_traditional")),
        "uner_gsdsimp": read_entity_sentences("uner_gsdsimp", test_corpus="wiki"),
        "stories": clean_lines(read_split("stories")),
        "reviews_jd": sample_reviews("reviews_jd", rng),
        "reviews_shopping": sample_reviews("reviews_shopping", rng),
    }


def build_base_model(path):
    examples = []
    for corpus, lines in load_corpora().items():
        print(f"{corpus}: {len(lines):,} lines, {sum(map(len, lines)):,} characters")
        examples += [SentenceExample(line, reviewed=True) for line in lines]
    batch_training.MAX_TRAINING_CHARACTERS = sum(len(example.text) for example in examples)
    model = PunctuationModel()
    batch_training.train_model(model, examples)
    for crf, size in zip(model.crfs, MAX_FEATURE_COUNTS, strict=True):
        crf.prune_features(size)
    model.save_base_model(path, min_weight=0.01)


if __name__ == "__main__":
    build_base_model(MODELS_DIRECTORY / "punctuation.npz")
