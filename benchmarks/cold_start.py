"""The precision of the suggestions in the first records of a project with a new label set.

Usage: python benchmarks/cold_start.py [GOLD ...]

Without arguments it replays the six corpora of `DEFAULT_FILES`. For each file it prints a line of
JSON with the results of two replays. `per_record` scores the suggestions that a record has when it
is reached. `per_action` accepts the missed spans one at a time, and after every action scores the
suggestions in the current record and the following ones.
"""

import json
import sys
import tempfile
from itertools import islice
from pathlib import Path

from common import DATA_DIRECTORY, read_jsonl

from annotator import Project, Record, Span
from annotator.importing import import_records
from annotator.models.metrics import Scores
from annotator.operations import annotations, labels
from annotator.sessions.simulation import simulate
from annotator.storage import model_store
from annotator.training import trainer
from annotator.training.predictor import Predictor

RECORD_COUNT = 30
VISIBLE_RECORD_COUNT = 3
DEFAULT_FILES = [
    "cmeee_nested/dev.jsonl",
    *(f"{name}/stream.jsonl" for name in ("cluener", "weibo", "imcs21", "address", "crosswoz")),
]


def replay_records(path):
    scores = Scores()
    for gold, suggested in islice(simulate(path), RECORD_COUNT):
        scores.add_example(gold.spans, suggested.spans)
    return summarize_scores(scores) | {"corrections": scores.correction_count}


def replay_actions(path, project):
    rows = read_jsonl(path)
    for name in sorted({name for row in rows for *_, name in row["label"]}):
        labels.add_label(project, name)
    rows = rows[:RECORD_COUNT]
    import_records(project, [Record(row["text"]) for row in rows])
    document_ids = project.list_document_ids()
    gold = {
        document_id: [Span(*span) for span in row["label"]]
        for document_id, row in zip(document_ids, rows, strict=True)
    }
    predictor, scores = Predictor(project), Scores()

    def score_visible_records(index):
        """Add the suggestions of the records from `index` to `scores`, and return the first's."""
        results = []
        for document_id in document_ids[index : index + VISIBLE_RECORD_COUNT]:
            sentence_ids = [sentence.id for sentence in project.get_sentences(document_id)]
            groups = predictor.suggest_spans(project, sentence_ids).values()
            results.append([span for group in groups for span in group])
            scores.add_example(gold[document_id], results[-1])
        return results[0]

    for index, document_id in enumerate(document_ids):
        pending = list(gold[document_id])
        while True:
            suggested = score_visible_records(index)
            suggested_keys = {span.key for span in suggested}
            missed = next((span for span in pending if span.key not in suggested_keys), None)
            if missed is None:
                break
            annotations.accept_span(project, document_id, missed)
            pending.remove(missed)
        for sentence in project.get_sentences(document_id):
            correct = [span for span in pending if sentence.start <= span.start < sentence.end]
            annotations.confirm_sentence(project, sentence, correct)
            score_visible_records(index)
        for layer in predictor.get_layers_to_retrain():
            model_store.save_checkpoint(project.database, trainer.train_layer(project, layer))
            predictor = Predictor(project)
    return summarize_scores(scores)


def summarize_scores(scores):
    overall = scores.overall
    return {"suggestions": overall.predicted_count, "exact": round(overall.precision, 3)}


def main():
    for path in sys.argv[1:] or [DATA_DIRECTORY / "entities" / name for name in DEFAULT_FILES]:
        with (
            tempfile.TemporaryDirectory() as directory,
            Project(Path(directory, "project.annotator"), create=True) as project,
        ):
            results = {
                "per_record": replay_records(path),
                "per_action": replay_actions(path, project),
            }
        print(json.dumps({"file": "/".join(Path(path).parts[-2:]), **results}), flush=True)


if __name__ == "__main__":
    main()
