"""Kill the window at random times and verify that no displayed edit is lost.

python benchmarks/kills.py [--kills 1000] [--seed 0] [--fault late|torn]

An offscreen window receives random keys while import and merge jobs run and models are swapped.
It reports its displayed state after each key and is killed with SIGKILL. The checks are:

- the file has the last displayed state or, if a key was being handled, exactly one more action;
- each displayed import or merge is complete, and a running one is complete or absent;
- every stored model is present, and `annotator check` reports no problem;
- no child process remains.

Each project is killed several times, and each window recovers it from the previous kill.
`--fault` injects a bug to show that the checks detect it. Linux only.
An EOFError on standard error comes from the fork server, when its client dies during a request.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from multiprocessing import forkserver
from pathlib import Path

import kills_victim as victim
import psutil

import annotator
from annotator import Layer, Project, Record, Span, State, importing
from annotator.operations import labels
from annotator.storage import model_store, undo_log
from annotator.training import trainer
from annotator.workers import process as workers_process

KILLS_PER_PROJECT = 10  # The project is then reset, so that checking it stays fast.
COLLEAGUE_COUNT = 3
TOWN_NAMES = ["临江", "云溪", "白沙", "青石", "南浦", "望海"]

# Maps (report kind, maximum report count, maximum extra delay in seconds) to a sampling weight.
KILL_TRIGGERS = {
    ("shown", 20, 0.03): 7,
    ("job", 1, 0.3): 3,  # After a job has started.
    ("closing", 1, 0.08): 3,
    ("finished", 1, 0.05): 1,
    ("storing", 1, 0.03): 4,
    ("opening", 0, 0.3): 1,
}


def make_sentence(index):
    return f"林舟第{index}次去{TOWN_NAMES[index % len(TOWN_NAMES)]}看望许知衡。"


def create_fixtures(directory):
    """Create the initial project and the import and merge sources. Return a checkpoint."""
    with Project(directory / "start", create=True) as project:
        labels.set_enabled_layers(project, [Layer.ENTITIES])
        text = "".join(map(make_sentence, range(12)))
        importing.import_records(project, [Record(text, (Span(0, 2, "PER"),))])
        checkpoint = trainer.train_layer(project, Layer.ENTITIES)
    records = (
        {"text": make_sentence(n), "label": [[0, 2, "PER"]], "reviewed": False}
        for n in range(victim.IMPORT_DOCUMENT_COUNT)
    )
    (directory / "import.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    for index in range(COLLEAGUE_COUNT):
        with Project(directory / f"colleague {index}", create=True, annotator="同事") as colleague:
            texts = (
                f"{make_sentence(n)[:-1]}，共{index + 2}天。"
                for n in range(victim.MERGE_DOCUMENT_COUNT)
            )
            importing.import_records(colleague, [Record(t, (Span(0, 2, "PER"),)) for t in texts])
    return checkpoint


def configure_fork_server():
    """Start workers from a fork server that has preloaded the models, which saves 1.5 s."""
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    workers_process._SPAWN_CONTEXT = multiprocessing.get_context("forkserver")
    workers_process._SPAWN_CONTEXT.set_forkserver_preload(["kills_victim"])


def ensure_fork_server():
    """Return the fork server, restarting it if a client died during a request and ended it."""
    while True:
        with suppress(OSError, EOFError):
            probe = workers_process._SPAWN_CONTEXT.Process(target=os.getpid)
            probe.start()
            probe.join()
            return psutil.Process(forkserver._forkserver._forkserver_pid)


def run_and_kill_window(path, checkpoint, rng, fault):
    """Run a window on `path`, kill it, and return all the reports that it sent."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(
        target=victim.run_window, args=(sender, path, checkpoint, rng.random(), fault)
    )
    process.start()
    sender.close()
    trigger_kind, max_count, max_delay = rng.choices(list(KILL_TRIGGERS), KILL_TRIGGERS.values())[0]
    reports, remaining = [], rng.randint(min(max_count, 1), max_count)
    try:
        while remaining:
            reports.append(receiver.recv())
            remaining -= reports[-1][0] == trigger_kind
            remaining *= reports[-1][0] != "error"
        time.sleep(rng.uniform(0, max_delay))
    except EOFError:
        reports.append(("error", "the window ended by itself"))
    process.kill()
    process.join()
    with suppress(EOFError, OSError):
        while True:
            reports.append(receiver.recv())
    return reports


def kill_orphans(server):
    deadline = time.monotonic() + 10
    while (orphans := server.children()) and time.monotonic() < deadline:
        time.sleep(0.002)
    for process in orphans:
        process.kill()
    return orphans


def read_stored_snapshot(project):
    sentences = project.get_sentences(victim.DOCUMENT_ID)
    spans = project.get_spans(sentence.id for sentence in sentences)
    confirmed = (
        [s for s in spans[sentence.id] if s.state is State.CONFIRMED] for sentence in sentences
    )
    return victim.make_snapshot(sentences, confirmed)


def count_imported(project):
    """Return the numbers of documents and spans that imports and merges added."""
    edited_span_count = sum(len(spans) for *_, spans in read_stored_snapshot(project))
    return len(project.list_document_ids()) - 1, sum(
        labels.count_spans_by_label(project).values()
    ) - edited_span_count


def revert_key_action(project, key):
    """Revert the action of the pending `key`, and any job that finished after it."""
    with project.database.begin_write() as connection:
        while change := undo_log.replay_next_action(connection, redo=key == "Ctrl+Z"):
            if key in victim.HISTORY_KEYS or change.action not in ("import", "merge"):
                break


def find_problems(path, latest, counts):
    """Yield the problems of the file at `path`, given the `latest` report of each kind."""
    yield from annotator.check(path)
    if "error" in latest:
        yield latest["error"]
    with Project(path) as project:
        document_count, span_count = count_imported(project)
        if span_count != document_count:
            yield f"half an import or merge: {document_count} documents with {span_count} spans"
        with project.database.begin_read() as connection:
            if model_store.get_active_checkpoint_ids(connection).get(
                Layer.ENTITIES, 0
            ) < latest.get("model", 0):
                yield "a stored model is gone"
        snapshot, baseline = latest["shown"]
        pending = {
            None: 0,
            "import": victim.IMPORT_DOCUMENT_COUNT,
            "merge": victim.MERGE_DOCUMENT_COUNT,
        }[latest.get("job")]

        def matches_display():
            return read_stored_snapshot(project) == snapshot and count_imported(project)[
                0
            ] - baseline in (0, pending)

        if not matches_display() and latest.get("key"):
            counts["committed but not yet shown: a key's action"] += 1
            revert_key_action(project, latest["key"])
        if pending and count_imported(project)[0] == baseline + pending:
            counts["committed but not yet shown: a job"] += 1
        if not matches_display():
            yield (
                f"shown {latest['shown']}, but stored "
                f"{read_stored_snapshot(project), count_imported(project)[0]}"
            )


def copy_crashed_project(path, directory):
    """Copy the project's files. The original keeps its WAL for the next window to recover."""
    directory.mkdir()
    for file in path.parent.glob(f"{path.name}*"):
        if file.is_file():
            shutil.copy(file, directory)
    return directory / path.name


def get_latest_reports(reports):
    """Return the last report of each kind, omitting a key or model swap that has completed."""
    latest = {}
    for kind, value in reports:
        latest[kind] = value
        latest.pop({"shown": "key", "model": "storing"}.get(kind), None)
    return latest


def iter_event_names(reports, latest):
    yield from ("actions shown" for kind, _ in reports if kind == "action")
    yield from (f"finished: {value}" for kind, value in reports if kind == "finished")
    yield from ("finished: model swap" for kind, _ in reports if kind == "model")
    pending = {"key": "a key", "storing": "a model swap", "job": latest.get("job")}
    yield from (f"killed during: {name}" for kind, name in pending.items() if latest.get(kind))
    if "shown" not in latest:
        yield "killed during: opening"


def run_kill_loop(directory, kills, seed, fault):
    configure_fork_server()
    rng, counts, failure_count = random.Random(seed), Counter(), 0
    checkpoint, path = create_fixtures(directory), directory / "life" / "项目.annotator"
    with Project(directory / "start") as project:
        initial = {"shown": (read_stored_snapshot(project), 0)}
    for index in range(kills):
        if index % KILLS_PER_PROJECT == 0:
            shutil.rmtree(path.parent, ignore_errors=True)
            path.parent.mkdir()
            shutil.copy(directory / "start", path)
            expected = initial
        server = ensure_fork_server()
        reports = run_and_kill_window(path, checkpoint, rng, fault)
        latest = get_latest_reports(reports)
        expected = latest if "shown" in latest else expected | latest
        counts.update(iter_event_names(reports, latest))
        problems = [f"process {orphan.pid} outlived the window" for orphan in kill_orphans(server)]
        problems += find_problems(copy_crashed_project(path, directory / "left"), expected, counts)
        shutil.rmtree(directory / "left")
        for problem in problems:
            print(f"Kill {index + 1}: {problem}", flush=True)
        failure_count += bool(problems)
        if problems and fault:
            break
    print(*(f"{name}: {count:,}" for name, count in sorted(counts.items())), sep="\n")
    print(f"kills: {index + 1:,}, with a loss or an error: {failure_count:,}")
    return failure_count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fault", choices=victim.FAULTS)
    with tempfile.TemporaryDirectory() as temp_directory:
        sys.exit(run_kill_loop(Path(temp_directory), **vars(parser.parse_args())) > 0)
