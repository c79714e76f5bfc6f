"""Baseline entity taggers that reproduce the methods of other tools."""

import json
import random
import sys
import tempfile
from pathlib import Path

import pycrfsuite


def extract_features(text):
    """Return features: characters −2..+2, their four bigrams, and the pair (−1, +1)."""
    padded = f"##{text}##"
    return [
        [f"a{a}", f"b{b}", f"c{c}", f"d{d}", f"e{e}",
         f"f{a}{b}", f"g{b}{c}", f"h{c}{d}", f"i{d}{e}", f"j{b}{d}"]
        for a, b, c, d, e in zip(*(padded[offset:] for offset in range(5)), strict=False)
    ]  # fmt: skip


def encode_tags(record):
    tags = ["O"] * len(record["text"])
    for start, end, label in sorted(record["label"], key=lambda span: span[0] - span[1]):
        if set(tags[start:end]) == {"O"}:
            prefixes = "S" if end - start == 1 else f"B{'I' * (end - start - 2)}E"
            tags[start:end] = [f"{prefix}-{label}" for prefix in prefixes]
    return tags


def decode_tags(tags):
    spans, start = [], 0
    for index, tag in enumerate(tags):
        if tag[0] in "BS":
            start = index
        if tag[0] in "ES":
            spans.append((start, index + 1, tag[2:]))
    return spans


def train_crf(sequences, path, iterations=100):
    settings = {"c1": 0.05, "c2": 0.05, "max_iterations": iterations}
    trainer = pycrfsuite.Trainer("lbfgs", settings, verbose=False)
    for items, tags in sequences:
        trainer.append(items, tags)
    trainer.train(str(path))


def train_entity_crf(records, path, iterations=100):
    train_crf(((extract_features(r["text"]), encode_tags(r)) for r in records), path, iterations)


def load_crf_tagger(path):
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return lambda text: decode_tags(tagger.tag(extract_features(text)))


def replay_plain(records):
    """Yield the predictions of a plain CRF that is retrained every 20 records."""
    with tempfile.TemporaryDirectory() as directory:
        tag = None
        for index, record in enumerate(records):
            if index and index % 20 == 0:
                train_entity_crf(records[:index], Path(directory, str(index)), 50)
                tag = load_crf_tagger(Path(directory, str(index)))
            yield tag(record["text"]) if tag else []


def replay_longest_match(records):
    """Yield longest matches of earlier spans of two or more characters, as YEDDA does."""
    gazetteer = {}
    for record in records:
        text, spans, start = record["text"], [], 0
        while start < len(text):
            end = next(
                (e for e in range(len(text), start + 1, -1) if text[start:e] in gazetteer), 0
            )
            spans += [(start, end, gazetteer[text[start:end]])] if end else []
            start = end or start + 1
        yield spans
        gazetteer |= {text[start:end]: label for start, end, label in record["label"]}


def replay_spacy(records):
    """Yield the predictions of a blank spaCy model, updated every 10 records as in Prodigy."""
    import spacy
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    nlp, examples = spacy.blank("zh"), []
    recogniser = nlp.add_pipe("ner")
    for label in sorted({label for record in records for *_, label in record["label"]}):
        recogniser.add_label(label)
    optimiser = nlp.initialize()
    for count, record in enumerate(records, 1):
        entities = nlp(record["text"]).ents if count > 10 else ()
        yield [(span.start_char, span.end_char, span.label_) for span in entities]
        examples.append(
            Example.from_dict(nlp.make_doc(record["text"]), {"entities": record["label"]})
        )
        for _ in range(2 if count % 10 == 0 else 0):
            sample = random.sample(examples[-10:] + random.choices(examples, k=22), 32)
            for batch in spacy.util.minibatch(sample, 4):
                nlp.update(batch, sgd=optimiser, drop=0.2)


if __name__ == "__main__":  # A subprocess, so that it is timed like Annotator.
    command, source, model = sys.argv[1:]
    lines = Path(source).read_text("utf-8").split("\n")[:-1]
    if command == "train":
        train_entity_crf(map(json.loads, lines), model)
    else:
        tag = load_crf_tagger(model)
        sys.stdout.reconfigure(encoding="utf-8")
        for line in lines:
            print(json.dumps({"text": line, "label": tag(line)}, ensure_ascii=False))
