"""Compare the entity model with baselines.

python benchmarks/entities.py [PART...]

Parts: corrections, peers, accuracy, starter, speed, latency, features, starter_features.
"""

import json
import sys
import time
from dataclasses import replace
from queue import SimpleQueue
from statistics import quantiles

import peers
from common import DATA_DIRECTORY, read_jsonl, run_annotator, run_command, run_parts

from annotator import Layer, Project, Span
from annotator.domain.records import SentenceExample
from annotator.models import registry
from annotator.models.crf.online_training import train_with_digests
from annotator.models.metrics import Scores
from annotator.models.spans.base_model import SpanModel
from annotator.models.spans.entity_features import ENTITY_CONFIG, FEATURES, PROJECT_FEATURES
from annotator.models.spans.project_model import ProjectSpanModel
from annotator.operations import annotations
from annotator.workers.messages import SuggestionResponse
from annotator.workers.model_supervisor import ModelSupervisor

CORPORA_DIRECTORY = DATA_DIRECTORY / "entities"
STREAM_CORPORA = ("resume", "weibo", "cluener")
# cluener and cmeee_nested publish no test labels. Nothing was tuned on their dev splits.
TEST_SPLITS = {"resume": "test", "weibo": "test", "cluener": "dev", "cmeee_nested": "dev"}


def print_scores(name, gold, predicted):
    """Print scores of `predicted` against `gold`. A span is [start, end, label, confidence?]."""
    scores, confident = Scores(), []
    for record, spans in zip(gold, predicted, strict=True):
        scores.add_example([Span(*span) for span in record["label"]], [Span(*s[:3]) for s in spans])
        confident += [list(s[:3]) in record["label"] for s in spans if len(s) > 3 and s[3] >= 0.9]
    labels = scores.by_label
    parts = [f"F1 {100 * scores.overall.f1:.1f}", f"corrections {scores.correction_count}"]
    parts += [f"{name} {100 * labels[name].f1:.1f}" for name in ("PER", "ORG") if name in labels]
    if confident:
        parts.append(
            f"correct at 0.9 or more: {sum(confident) / len(confident):.1%} of {len(confident)}"
        )
    print(f"{name}: {', '.join(parts)}", flush=True)


def parse_spans(output):
    return [
        [
            (span["start"], span["end"], span["label"], span["confidence"])
            for span in json.loads(line).get("spans", ())
        ]
        for line in output.split("\n")[:-1]
    ]


def measure_corrections(directory):
    for name in STREAM_CORPORA:
        stream, trace = CORPORA_DIRECTORY / name / "stream.jsonl", directory / "trace"
        run_annotator("simulate", stream, "--trace", trace)
        print_scores(f"{name} stream", read_jsonl(stream), parse_spans(trace.read_text("utf-8")))


def measure_baseline_corrections(directory):
    for replay in (peers.replay_longest_match, peers.replay_plain, peers.replay_spacy):
        for name in STREAM_CORPORA:
            records = read_jsonl(CORPORA_DIRECTORY / name / "stream.jsonl")
            print_scores(f"{name} stream, {replay.__name__}", records, replay(records))


def train_and_evaluate(directory, name, split):
    project, test_path = directory / name, CORPORA_DIRECTORY / name / f"{split}.jsonl"
    run_annotator("import", project, CORPORA_DIRECTORY / name / "train.jsonl")
    training = run_annotator("train", project)
    tagged = run_annotator("tag", test_path, "--project", project).output
    print_scores(
        f"{name} ({training.seconds:.0f} s, {training.megabytes:.0f} MB)",
        read_jsonl(test_path),
        parse_spans(tagged),
    )
    return project


def measure_accuracy(directory):
    for name, split in TEST_SPLITS.items():
        train_and_evaluate(directory, name, split)


def measure_base_model(directory):
    for name in ("msra", "uner_gsdsimp", "uner_gsd"):
        test_path = CORPORA_DIRECTORY / name / "test.jsonl"
        predicted = parse_spans(run_annotator("tag", test_path).output)
        print_scores(f"starter on {name}", read_jsonl(test_path), predicted)


def measure_speed(directory):
    project, crf_path = train_and_evaluate(directory, "msra", "test"), directory / "plain"
    training = run_command(
        sys.executable, peers.__file__, "train", CORPORA_DIRECTORY / "msra/train.jsonl", crf_path
    )
    test_records = read_jsonl(CORPORA_DIRECTORY / "msra/test.jsonl")
    predicted = map(peers.load_crf_tagger(crf_path), (record["text"] for record in test_records))
    print_scores(
        f"msra, plain CRF ({training.seconds:.0f} s, {training.megabytes:.0f} MB)",
        test_records,
        predicted,
    )

    text = "".join(
        path.read_text("utf-8") for path in sorted(DATA_DIRECTORY.glob("punctuation/*/train.txt"))
    )
    for size in (1000, 10_000_000):
        (source := directory / "text.txt").write_text((text * 2)[:size] + "\n", "utf-8")
        for name, result in {
            "starter": run_annotator("tag", source),
            "project": run_annotator("tag", source, "--project", project),
            "plain CRF": run_command(sys.executable, peers.__file__, "tag", source, crf_path),
        }.items():
            rate = f"{size / result.seconds:,.0f} a second, {result.megabytes:.0f} MB"
            print(f"tag {size:,} characters, {name}: {result.seconds:.1f} s, {rate}", flush=True)


def measure_latency(directory):
    """Time from the start of an edit to a page of suggestions, with 20,000 reviewed sentences."""
    lines = (CORPORA_DIRECTORY / "msra/train.jsonl").read_bytes().splitlines(keepends=True)
    (directory / "reviewed.jsonl").write_bytes(b"".join(lines[:20_000]))
    path, messages, latencies_ms = directory / "latency", SimpleQueue(), []
    run_annotator(
        "import", path, directory / "reviewed.jsonl", DATA_DIRECTORY / "punctuation/news/test.txt"
    )
    run_annotator("train", path)
    with Project(path) as project:
        supervisor = ModelSupervisor(messages.put, project)
        document_id = project.list_document_ids()[-1]
        sentences = project.get_sentences(document_id)

        def request_page(first_index):
            page = sentences[first_index : first_index + 30]
            request_id = supervisor.request_suggestions(sentence.id for sentence in page)
            while True:
                message = messages.get()
                if isinstance(message, SuggestionResponse) and message.request_id == request_id:
                    return message.spans[page[0].id]

        for index, sentence in enumerate(sentences[:150]):
            suggestions, started = request_page(index), time.perf_counter()
            if index % 2:
                annotations.confirm_sentence(project, sentence, suggestions)
            else:
                span = Span(sentence.start, sentence.start + 2, "ORG")
                annotations.accept_span(project, document_id, span)
            request_page(index)
            latencies_ms.append(1000 * (time.perf_counter() - started))
        supervisor.close()
    cut_points = quantiles(latencies_ms, n=20)
    print(
        f"correction to suggestions: median {cut_points[9]:.0f} ms, "
        f"95th percentile {cut_points[18]:.0f} ms"
    )


def load_examples(name, split="train"):
    records = read_jsonl(CORPORA_DIRECTORY / name / f"{split}.jsonl")
    return [
        SentenceExample(record["text"], tuple(Span(*s) for s in record["label"]), True)
        for record in records
    ]


def iter_ablations(groups):
    yield "nothing", ENTITY_CONFIG
    for group, dropped in groups.items():
        templates = [t for t in ENTITY_CONFIG.templates if t not in dropped]
        project_templates = [t for t in ENTITY_CONFIG.project_templates if t not in dropped]
        config = replace(ENTITY_CONFIG, templates=templates, project_templates=project_templates)
        yield group, config


def evaluate_config(
    config, training: list[SentenceExample], validation: list[SentenceExample], base_model
):
    labels = sorted({s.label for example in training + validation for s in example.spans})
    scores = Scores()
    model = (
        ProjectSpanModel(config, labels, base_model) if base_model else SpanModel(config, labels)
    )
    train_with_digests(model, dict(enumerate(training)))
    unlabelled = [
        SentenceExample(example.text, document_id=-1 - n) for n, example in enumerate(validation)
    ]
    for example, spans in zip(validation, model.predict_spans(unlabelled), strict=True):
        scores.add_example(example.spans, spans)
    return f"{100 * scores.overall.f1:.1f}"


def ablate_features(directory):
    """Print F1 without each feature group, trained on 1,000 sentences. Read no test split."""
    configs = [
        *iter_ablations(FEATURES | PROJECT_FEATURES),
        ("static embeddings", replace(ENTITY_CONFIG, uses_static_embeddings=False)),
    ]
    base_model = registry.get_base_model(Layer.ENTITIES)
    for group, config in configs:
        columns = []
        for name in STREAM_CORPORA:
            examples = load_examples(name) + (load_examples(name, "dev") if name == "weibo" else [])
            training, validation = examples[:1000], examples[1000:][-1000:]
            columns += [name, evaluate_config(config, training, validation, base_model)]
        print(f"without {group}:", *columns, flush=True)


def ablate_base_model_features(directory):
    """Ablate a base model trained on 15,000 msra training sentences and scored on 5,000."""
    indexed = list(enumerate(load_examples("msra")))
    training = [example for n, example in indexed if n // 500 % 9 in (0, 2, 7)]
    validation = [example for n, example in indexed if n // 500 % 9 == 4]
    for group, config in iter_ablations(FEATURES):
        score = evaluate_config(config, training, validation, None)
        print(f"without {group}: msra {score}", flush=True)


PARTS = {
    "corrections": measure_corrections,
    "accuracy": measure_accuracy,
    "starter": measure_base_model,
    "speed": measure_speed,
    "latency": measure_latency,
    "features": ablate_features,
    "starter_features": ablate_base_model_features,
    "peers": measure_baseline_corrections,
}

if __name__ == "__main__":
    run_parts(PARTS)
