"""Part of scale.py: time each function that the window and the CLI share, in one process."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Concatenate

import large

from annotator import exporting, importing
from annotator.collaboration import agreement, conflicts, merge
from annotator.domain.layers import Layer
from annotator.domain.spans import Span
from annotator.finding import occurrences
from annotator.finding.search import Searcher
from annotator.hits import Query
from annotator.linking.operations import link_matching_spans
from annotator.operations import annotations, history, labels, notes
from annotator.project import Project
from annotator.sessions import dashboard_data
from annotator.storage.database import Database
from annotator.training.predictor import Predictor

metrics, lock_durations = {}, []


def instrument_write_lock():
    begin_write = Database.begin_write

    @contextmanager
    def timed_begin_write(database):
        with begin_write(database) as connection:
            started = time.perf_counter()
            yield connection
        lock_durations.append(time.perf_counter() - started)

    Database.begin_write = timed_begin_write


def time_call[**P, R](
    name, function: Callable[P, R], /, *arguments: P.args, **options: P.kwargs
) -> R:
    lock_durations.clear()
    started = time.perf_counter(), time.process_time()
    result = function(*arguments, **options)
    elapsed = time.perf_counter() - started[0], time.process_time() - started[1]
    metrics[name] = [round(1000 * seconds) for seconds in (*elapsed, *sorted(lock_durations)[-1:])]
    return result


def time_with_undo[**P, R](
    name,
    function: Callable[Concatenate[Project, P], R],
    project: Project,
    /,
    *arguments: P.args,
    **options: P.kwargs,
) -> R:
    result = time_call(name, function, project, *arguments, **options)
    time_call(f"  undo: {name}", project.undo)
    return result


def measure_reads(project: Project):
    time_call("progress", project.get_review_progress)
    time_call("all documents' ids", project.list_document_ids)
    time_call("documents by name", project.list_document_ids, name="9")
    time_call("unfinished documents", project.list_document_ids, finished=False)
    time_call("next unfinished document", project.find_unfinished_document)
    time_call("spans by label", labels.count_spans_by_label, project)
    time_call("counts before an export", exporting.count_project_contents, project)
    time_call("all notes", notes.list_notes, project)
    time_call("history", history.list_entries, project, 100)
    time_call("dashboard", dashboard_data.load_dashboard_data, project, Layer.ENTITIES)
    time_call("load the project's model", Predictor, project)


def measure_searches(project: Project):
    searcher = Searcher(project)

    def find_hits(query, limit=100):
        return list(
            islice((hit for batch in searcher.iter_hit_batches(query) for hit in batch), limit)
        )

    time_call("search: read the text", find_hits, Query("∮"))
    time_call("search: first page", find_hits, Query("北京"))
    time_call("search: no hit", find_hits, Query("∮"))
    time_call("search: no fixed text, no hit", find_hits, Query(r"[∮∯]\d+", regex=True))
    time_call("search: first page of a label", find_hits, Query(label="PER"))
    return time_call("search: 50,000 hits", find_hits, Query("的"), 50_000)


def measure_edits(project: Project, hits):
    (sentence,) = project.get_sentences_by_id([project.get_review_progress()[1] // 2])
    person, location, _ = sorted(project.labels(), key=lambda label: "PLO".index(label.name[0]))
    span = Span(sentence.start, sentence.start + 2, person.name)
    document_id = sentence.document_id
    project.get_annotator_id()
    time_call("label a span", annotations.accept_span, project, document_id, span)
    time_with_undo("confirm a sentence", annotations.confirm_sentence, project, sentence, [])
    time_call("flag a sentence", notes.set_flag, project, document_id, sentence.start, sentence.end)
    time_with_undo("label 50,000 hits", occurrences.label, project, hits, person)
    time_with_undo("link every same mention", link_matching_spans, project, document_id, span, "")
    time_with_undo("merge two labels", labels.merge_labels, project, location, person)
    time_with_undo("delete a label", labels.delete_label, project, location)


def measure_team_operations(project: Project):
    corpus = large.write_extra_labels(project, 5_000)
    result = time_with_undo(
        "import 5,000 sentences' labels", importing.import_files, project, [corpus]
    )
    assert result.updated_count and not result.documents
    colleague_path = large.create_colleague_copy(project, corpus)
    merged = time_call("merge 5,000 sentences", merge.merge_projects, project, [colleague_path])
    assert merged.sentence_count == 5_000
    time_call("agreement", agreement.compute_agreement, project)
    time_call("disagreements", conflicts.list_conflict_keys, project)
    time_call("  undo: merge 5,000 sentences", project.undo)


if __name__ == "__main__":
    instrument_write_lock()
    with time_call("open", Project, Path(sys.argv[1])) as large_project:
        measure_reads(large_project)
        measure_edits(large_project, measure_searches(large_project))
        measure_team_operations(large_project)
    print(json.dumps(["elapsed / CPU time / longest write transaction, in ms", metrics]))
