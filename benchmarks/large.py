"""Build and cache the large projects of scale.py from msra's training sentences.

A document has one sentence in the shape "lines" and 100,000 in the shape "books". The first 5% of
the sentences are reviewed, with msra's labels. Every 50th of those has a note, every fourth LOC
span is linked to a small graph, and the model is trained.
"""

import shutil
from itertools import count, cycle, islice

import orjson
from common import DATA_DIRECTORY, read_jsonl, run_annotator

from annotator.domain.segmentation import split_sentences
from annotator.finding import occurrences
from annotator.finding.search import search
from annotator.hits import Query
from annotator.operations import notes
from annotator.project import Project

SHAPES = {"lines": 1, "books": 100_000}  # Sentences per document.
SIZES = 100_000, 1_000_000
REVIEWED_FRACTION = 0.05
GRAPH_PATH = DATA_DIRECTORY / "links" / "places_pinyin" / "kb.jsonl"


def generate_sentences():
    """Yield (text, labels) indefinitely. A number prefix makes each text unique."""
    records = read_jsonl(DATA_DIRECTORY / "entities" / "msra" / "train.jsonl")
    single_sentences = [r for r in records if len(split_sentences(f"1000000：{r['text']}")) == 1]
    for number, record in zip(count(1), cycle(single_sentences)):
        shift = len(f"{number}：")
        labels = [(start + shift, end + shift, name) for start, end, name in record["label"]]
        yield f"{number}：{record['text']}", labels


def write_corpus(path, shape, size, reviewed_range):
    """Write the first `size` sentences as JSONL, with those in `reviewed_range` reviewed."""
    source = enumerate(islice(generate_sentences(), size))
    with path.open("wb") as file:
        while batch := list(islice(source, SHAPES[shape])):
            spans, reviewed, length = [], [], 0
            for index, (text, labels) in batch:
                if index in reviewed_range:
                    spans += [(start + length, end + length, name) for start, end, name in labels]
                    reviewed.append((length, length + len(text)))
                length += len(text) + 1
            record: dict[str, object] = {"text": "\n".join(text for _, (text, _) in batch)}
            if reviewed:
                extent = reviewed[0][0], reviewed[-1][1]
                record |= {"label": spans, "reviewed": {"entities": [extent]}}
            file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


def build_project(path, shape, size):
    corpus, reviewed_count = path.with_suffix(".jsonl"), int(size * REVIEWED_FRACTION)
    write_corpus(corpus, shape, size, range(reviewed_count))
    imported = run_annotator("import", path, corpus)
    print(f"{shape}, {size:,}: import {imported.seconds:.1f} s, {imported.megabytes:.0f} MB")
    corpus.unlink()
    run_annotator("kb", "import", path, GRAPH_PATH)
    with Project(path) as project:
        assert project.get_review_progress() == (reviewed_count, size)
        for sentence in project.get_sentences_by_id(range(1, reviewed_count, 50)):
            notes.set_note(project, sentence.document_id, sentence.start, sentence.end, "再看一遍")
        location_hits = list(search(project, Query(label="LOC")))[::4]
        occurrences.link_hits(project, location_hits, read_jsonl(GRAPH_PATH)[0]["id"])
        (first,) = project.get_sentences_by_id([reviewed_count + 1])
        project.set_bookmark(first.document_id, first.start)
    trained = run_annotator("train", path)
    print(f"{shape}, {size:,}: train {trained.seconds:.1f} s, {trained.megabytes:.0f} MB")


def get_shape(project: Project):
    _, sentence_count = project.get_review_progress(1)
    return next(shape for shape, size in SHAPES.items() if size == sentence_count)


def write_extra_labels(project: Project, count):
    """Write a corpus of the first documents of `project` with `count` more sentences reviewed."""
    corpus, start = project.path.with_name("labels.jsonl"), project.get_review_progress()[0]
    shape = get_shape(project)
    write_corpus(corpus, shape, max(start + count, SHAPES[shape]), range(start, start + count))
    return corpus


def create_colleague_copy(project: Project, corpus):
    """Return a copy of `project` into which another annotator has imported `corpus`."""
    copy_path = project.path.with_name("colleague.annotator")
    project.database.copy_to(copy_path)
    run_annotator("import", copy_path, corpus, "--annotator", "colleague")
    return copy_path


def copy_cached_project(cache, shape, size, directory):
    """Copy a project from `cache` to `directory`, building it first if it is not cached."""
    cached_path = cache / f"{shape}-{size}.annotator"
    if not cached_path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        new_path = directory / "new.annotator"
        build_project(new_path, shape, size)
        shutil.move(new_path, cached_path)
    return shutil.copyfile(cached_path, directory / cached_path.name)
