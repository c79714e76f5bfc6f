"""Integrity checks of a project file: SQLite's own, and the application's invariants."""

import io
import os
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from annotator.domain.progress import ProgressCallback, ignore_progress
from annotator.errors import CorruptProjectError
from annotator.storage import consistency, model_store
from annotator.storage.connection import build_corruption_error, translate_errors
from annotator.storage.consistency import Violation
from annotator.storage.database import Connection, Database
from annotator.storage.queries.knowledge_base import iter_index_chunks, list_active_graph_ids

_MAX_LISTED_COUNT = 5  # rows or errors per message

type Rule = Callable[[Connection], Iterable[Violation]]


def check(
    project: str | os.PathLike[str], progress: ProgressCallback = ignore_progress
) -> list[str]:
    """Return one message for each kind of damage in the project file at the path `project`.

    The list is empty if the project is intact. The file is only read. Raise `UserError` if it is
    missing, or is not a project that this version can read.
    """
    return _find_problems(Path(project), _RULES, progress)


def _find_problems(path: Path, rules: Sequence[Rule], progress: ProgressCallback) -> list[str]:
    problems: list[str] = []
    try:
        with (
            closing(Database(path, preserve_wal=True)) as database,
            database.begin_read() as connection,
        ):
            progress("Checking", 0, len(rules) + 1)
            if problems := consistency.check_database(connection, _MAX_LISTED_COUNT):
                return problems  # the other checks are meaningless on a corrupt file
            for done, rule in enumerate(rules, 1):
                progress("Checking", done, len(rules) + 1)
                problems += _collect_problems(rule, connection, path)
    except CorruptProjectError:
        problems.append("SQLite cannot read all of the file.")
    return problems


def verify_project(
    path: Path, original: Path, progress: ProgressCallback = ignore_progress
) -> None:
    """Raise `CorruptProjectError` for `original` unless `path`, itself or a copy, passes `check`.

    Raise `UserError` if `path` is missing, or is not a project that this version can read.
    """
    if check(path, progress):
        raise build_corruption_error(original)


def verify_except_weights(path: Path, original: Path) -> None:
    """Like `verify_project`, but accept damaged weights, which can be trained again."""
    rules = [rule for rule in _RULES if rule is not _check_model_weights]
    if _find_problems(path, rules, ignore_progress):
        raise build_corruption_error(original)


def find_damaged_models(connection: Connection) -> list[int]:
    """Return the IDs of the model versions whose weights fail their checksums."""
    return [model_id for _, model_id in _check_model_weights(connection)]


def _collect_problems(rule: Rule, connection: Connection, path: Path) -> list[str]:
    ids_by_problem: defaultdict[str, list[int]] = defaultdict(list)
    try:
        with translate_errors(path):
            for problem, row_id in rule(connection):
                ids_by_problem[problem].append(row_id)
    except TypeError, ValueError:  # SQLite does not enforce column types
        ids_by_problem["A column holds a value of the wrong kind"] = []
    return [_format_problem(problem, row_ids) for problem, row_ids in ids_by_problem.items()]


def _format_problem(problem: str, row_ids: list[int]) -> str:
    ids = list(dict.fromkeys(filter(None, row_ids)))
    listed_ids = ", ".join(map(str, ids[:_MAX_LISTED_COUNT]))
    suffix = f" and {len(ids) - _MAX_LISTED_COUNT:,} more" if len(ids) > _MAX_LISTED_COUNT else ""
    return f"{problem} (id {listed_ids}{suffix})." if ids else f"{problem}."


def _check_model_weights(connection: Connection) -> Iterator[Violation]:
    for model_id in consistency.list_models_with_weights(connection):
        try:
            weights = model_store.read_checkpoint(connection, model_id).data
            with zipfile.ZipFile(io.BytesIO(weights)) as arrays:
                is_valid = arrays.testzip() is None
        except Exception:  # the exception type depends on which byte is corrupt
            is_valid = False
        if not is_valid:
            yield "A model's weights are damaged. The labels are enough to train it again", model_id


def _check_search_indexes(connection: Connection) -> Iterator[Violation]:
    for graph_id in list_active_graph_ids(connection):
        from annotator.models.linking.index import NameIndex  # lazy: imports NumPy

        try:
            NameIndex.from_chunks(iter_index_chunks(connection, graph_id))
        except ValueError, EOFError:
            yield "The search index of a graph is damaged. Import the graph again", graph_id


_RULES = (
    consistency.check_foreign_keys,
    consistency.check_invariants,
    consistency.check_counters,
    consistency.check_texts,
    consistency.check_undo_log,
    _check_model_weights,
    _check_search_indexes,
)
