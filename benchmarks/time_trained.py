"""Measure F1 on each time corpus: import and train, then tag the test split.

python benchmarks/time_trained.py [CORPUS...]
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from common import DATA_DIRECTORY, read_jsonl, run_annotator

# The corpora have no label for event-anchored spans, so they are identified by their suffix.
ANCHORED_PATTERN = re.compile(
    r"(?<![\d一二两三四五六七八九十几年月日天时钟那这此当同有平随今午])(?:时|的时候|[之以]?[前后]|之际)$"
)


def collect_offsets(records, predicate):
    return {
        (index, start, end)
        for index, record in enumerate(records)
        for start, end, _ in record["label"]
        if predicate(record["text"][start:end])
    }


def is_anchored(text):
    return len(text) > 2 and bool(ANCHORED_PATTERN.search(text))


def format_f1(gold, tagged, predicate):
    expected, predicted = collect_offsets(gold, predicate), collect_offsets(tagged, predicate)
    f1 = 200 * len(expected & predicted) / max(len(expected) + len(predicted), 1)
    return f"{f1:.1f} ({len(expected)})"


def main():
    print("F1 with labels ignored (gold spans)")
    for corpus in sys.argv[1:] or ("cec", "literature", "peoples_daily"):
        train, test = (
            DATA_DIRECTORY / "time" / corpus / f"{split}.jsonl" for split in ("train", "test")
        )
        with tempfile.TemporaryDirectory() as directory:
            project = Path(directory) / "project.db"
            run_annotator("import", project, train, "--layer", "time")
            seconds = run_annotator("train", project, "--layer", "time").seconds
            output = run_annotator("tag", test, "--project", project, "--layer", "time").output
            scores = json.loads(
                run_annotator("evaluate", project, test, "--layer", "time", "--json").output
            )
        gold, tagged = read_jsonl(test), list(map(json.loads, output.splitlines()))
        print(
            f"{corpus}: all {format_f1(gold, tagged, bool)},",
            f"explicit {format_f1(gold, tagged, lambda text: not is_anchored(text))},",
            f"event-anchored {format_f1(gold, tagged, is_anchored)}; trained in {seconds:.0f} s",
        )
        labels = ", ".join(f"{name} {s['f1']:.1f}" for name, s in scores["labels"].items())
        print(f"  with its own labels: {scores['f1']:.1f} ({labels})", flush=True)


if __name__ == "__main__":
    main()
