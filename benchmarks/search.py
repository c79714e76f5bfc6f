"""Time search and bulk labelling on 50M characters, and score the flagging of doubtful hits.

python benchmarks/search.py [PROJECT]    # PROJECT is created if missing, and is not deleted
"""

import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from itertools import chain, cycle, islice
from pathlib import Path

from common import DATA_DIRECTORY, read_jsonl, time_call

from annotator import importing
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span, State
from annotator.finding import hit_scoring, occurrences
from annotator.finding.search import PAGE_SIZE, Searcher, search
from annotator.hits import HitStatus, Query
from annotator.project import Project
from annotator.training import model_updates

CHARACTER_COUNT = 50_000_000
LINES_PER_DOCUMENT = 20
LABELLED_INTERVAL = 4  # Every fourth document is labelled.

QUERIES = {
    "a common character": Query("的"),
    "two characters": Query("北京"),
    "a character that is not there": Query("龘"),
    "common characters, never together": Query("的的的的的"),
    "Latin, in any case, not there": Query("annotator"),
    "a pattern": Query(r"\d{4}年|[一二三四五六七八九〇○]{4}年", regex=True),
    "a pattern that is not there": Query(r"火星.{2}大学", regex=True),
    "a label": Query(label="ORG"),
    "a label and text": Query("大学", label="ORG"),
    "a state that is not there": Query(state=State.REJECTED),
    "an author who is not there": Query(author="nobody"),
    "a link that is not there": Query(link="Q956"),
    "no link of any kind is there": Query(linked=True),
    "a pattern with no fixed text, not there": Query(r"[ぁ-ん]{9}", regex=True),
}


def join_lines(lines, is_labelled):
    text, spans = "", []
    for line in lines:
        spans += [Span(*span).with_offset(len(text)) for span in line["label"] if is_labelled]
        text += line["text"] + "\n"
    return Record(text, tuple(spans), is_labelled)


def populate_project(project: Project):
    lines = cycle(read_jsonl(DATA_DIRECTORY / "entities" / "msra" / "train.jsonl"))
    records = []
    size = 0
    while size < CHARACTER_COUNT:
        is_labelled = len(records) % LABELLED_INTERVAL == 0
        records.append(join_lines(islice(lines, LINES_PER_DOCUMENT), is_labelled))
        size += len(records[-1].text)
    importing.import_records(project, records)


def fetch_first_page(searcher: Searcher, query):
    return list(islice(chain.from_iterable(searcher.iter_hit_batches(query)), PAGE_SIZE))


def measure_speed(project: Project):
    searcher = Searcher(project)
    searcher.text_cache.invalidate_if_stale()
    time_call("reading the text, once", lambda: list(searcher.text_cache))
    for name, query in QUERIES.items():
        time_call(name, fetch_first_page, searcher, query)
    with closing(sqlite3.connect(project.path)) as connection:
        scan_sql = "SELECT id FROM documents WHERE instr(text, '龘') LIMIT 100"
        time_call(
            "SQLite's instr, for the missing character",
            lambda: connection.execute(scan_sql).fetchall(),
        )
    labels = {label.name: label for label in project.labels()}
    location, organisation = labels["LOC"], labels["ORG"]
    hits = list(islice(search(project, Query("中国", unlabelled=True)), 10_000))
    time_call(f"label {len(hits):,} hits", lambda: occurrences.label(project, hits, location))
    time_call("undo", project.undo)
    hits = list(islice(search(project, Query(label="LOC")), 10_000))
    for name, function in (
        ("relabel", lambda: occurrences.label(project, hits, organisation)),
        ("link", lambda: occurrences.link_hits(project, hits, "Q148")),
        ("remove", lambda: occurrences.reject_hits(project, hits)),
    ):
        time_call(f"{name} {len(hits):,} hits", function)
        project.undo()


def measure_flagging(directory, name, train_count=500):
    """Print how many wrong and correct dev hits of the most often labelled strings are flagged."""
    train, dev = (
        read_jsonl(DATA_DIRECTORY / "entities" / name / f"{n}.jsonl") for n in ("train", "dev")
    )
    with Project(directory / f"{name}.annotator", create=True) as project:
        importing.import_records(
            project, [join_lines([line], True) for line in train[:train_count]]
        )
        model_updates.train(project, Layer.ENTITIES)
        importing.import_records(project, [join_lines([line], False) for line in dev])
        gold = dict(zip(project.list_document_ids()[-len(dev) :], dev, strict=True))
        strings = Counter(
            (x["text"][a:b], n) for x in train[:train_count] for a, b, n in x["label"]
        )
        outcomes = Counter()
        for label in project.labels(Layer.ENTITIES):
            texts = [text for (text, n), _ in strings.most_common(100) if n == label.name]
            all_hits = chain.from_iterable(search(project, Query(text)) for text in texts)
            hits = [h for h in all_hits if h.get_status(label) is HitStatus.UNDECIDED]
            flags = hit_scoring.flag_unlikely_hits(project, hits, label)
            for hit, is_flagged in zip(hits, flags, strict=True):
                is_correct = [hit.start, hit.end, label.name] in gold[hit.document_id]["label"]
                outcomes[is_correct, is_flagged] += 1
    for is_correct, kind in ((False, "wrong"), (True, "correct")):
        total = outcomes[is_correct, True] + outcomes[is_correct, False]
        flagged_fraction = outcomes[is_correct, True] / total
        print(f"{name}: {flagged_fraction:.0%} of {total:,} {kind} hits are flagged")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp_directory:
        path = Path(sys.argv[1] if sys.argv[1:] else Path(temp_directory) / "large.annotator")
        with Project(path, create=True) as large_project:
            if not large_project.list_document_ids():
                populate_project(large_project)
            measure_speed(large_project)
        for corpus_name in ("resume", "cluener", "weibo"):
            measure_flagging(Path(temp_directory), corpus_name)
