"""The search worker, which caches the text and can be killed during a slow regex match."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.domain.layers import Label
from annotator.domain.progress import ProgressCallback
from annotator.errors import UserError
from annotator.hits import Hit, Query
from annotator.project import Project

if TYPE_CHECKING:
    from annotator.finding.search import Searcher

MAX_HIT_COUNT = 50_000
"""The limit on hits for one query. It bounds the UI's memory and the time of a bulk action."""

_BATCH_INTERVAL_SECONDS = 0.04  # Hits are batched so that they do not flood the UI.


@dataclass(frozen=True)
class SearchResults:
    """A batch of hits for the query `query_id`."""

    query_id: int
    hits: list[Hit]
    is_finished: bool = False
    error: str = ""


def run_search_worker(pipe: Connection, path: Path) -> None:
    """Answer each `(query_id, query)` from `pipe`. A newer query aborts the current one.

    `path` is the project file.
    """
    from annotator.finding.search import Searcher  # Keeps NumPy out of the UI process.

    with Project(path, read_only=True) as project:
        searcher = Searcher(project)
        searcher.text_cache.invalidate_if_stale()
        while True:
            while not pipe.poll() and searcher.text_cache.load_next_block():
                pass
            query_id, query = pipe.recv()
            pipe.send(SearchResults(query_id, []))  # Acknowledge: no earlier regex is blocking.
            try:
                _stream_hits(pipe, searcher, query_id, query)
            except UserError as error:
                pipe.send(SearchResults(query_id, [], True, str(error)))


def _stream_hits(pipe: Connection, searcher: Searcher, query_id: int, query: Query) -> None:
    pending_hits: list[Hit] = []
    remaining_count, last_send_time = MAX_HIT_COUNT, 0.0
    for batch in searcher.iter_hit_batches(query):
        if pipe.poll():
            return
        pending_hits += batch[:remaining_count]
        remaining_count -= len(batch)
        if remaining_count <= 0:
            break
        # Any later regex match may never finish, so send the hits of a regex query immediately.
        if pending_hits and (
            query.regex or time.monotonic() - last_send_time > _BATCH_INTERVAL_SECONDS
        ):
            pipe.send(SearchResults(query_id, pending_hits))
            pending_hits, last_send_time = [], time.monotonic()
    pipe.send(SearchResults(query_id, pending_hits, True))


def flag_unlikely_hits(
    project: Project, hits: Sequence[Hit], label: Label, progress: ProgressCallback
) -> list[bool]:
    """Return whether the model finds `label` unlikely for each of `hits`.

    The import is deferred, so the UI can pass this function to a `Job` without loading the models.
    The model is that of `project`, and `progress` receives progress reports.
    """
    from annotator.finding import hit_scoring

    return hit_scoring.flag_unlikely_hits(project, hits, label, progress)
