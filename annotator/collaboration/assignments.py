"""Splitting a project into packets: smaller projects, one for each annotator."""

import os
import random
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, cycle
from pathlib import Path

from annotator.domain.progress import ProgressCallback, ignore_progress
from annotator.errors import UserError
from annotator.project import PROJECT_SUFFIX, Project
from annotator.storage.model_store import ModelCheckpoint, save_checkpoint
from annotator.storage.packets import reduce_to_packet
from annotator.storage.queries.corpus_size import read_document_lengths
from annotator.user_settings import validate_annotator_name

MAX_PACKET_COUNT = 100
DEFAULT_OVERLAP_PERCENT = 10

_INVALID_FILENAME_CHARACTERS = re.compile(r'[\\/:*?"<>|]')  # on Windows


@dataclass(frozen=True)
class Packet:
    """A written packet. `shared_count` of its documents are also in another packet."""

    path: Path
    annotator: str
    document_count: int
    shared_count: int


def split_project(
    project: Project,
    output_directory: str | os.PathLike[str],
    names: Sequence[str],
    *,
    overlap_percent: float = DEFAULT_OVERLAP_PERCENT,
    blind: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> list[Packet]:
    """Distribute the unfinished documents over one packet per annotator.

    Args:
        project: The project to split. It is only read.
        output_directory: Where the packets are written. It is created if needed.
        names: The names of the annotators.
        overlap_percent: The percentage of documents that are assigned to two annotators.
        blind: Include finished documents, and omit all annotations and trained models.
        progress: The progress callback.

    Returns:
        The packets, in the order of `names`.

    Raises:
        UserError: If an argument is invalid, a packet exists, or there are too few documents.
    """
    output_directory = Path(output_directory)
    names = [validate_annotator_name(name) for name in names]
    paths = [output_directory / _build_file_name(project, name) for name in names]
    _validate_split(paths, overlap_percent)
    document_ids = project.list_document_ids(finished=None if blind else False)
    if not document_ids:
        raise UserError("No document is left to review. Split it blind to have it labelled anew.")
    with project.database.begin_read() as connection:
        lengths = read_document_lengths(connection, document_ids)
    assignments, shared_ids = partition_documents(lengths, len(names), overlap_percent)
    if not all(assignments):
        raise UserError(
            "There are too few documents ({document_count}) for {packet_count} packets. Import a "
            "long text as one document a line, or raise the overlap.",
            document_count=len(document_ids),
            packet_count=len(names),
        )
    from annotator.training.inheritance import load_inherited_models  # imports NumPy

    models = [] if blind else load_inherited_models(project, progress)
    plans = list(zip(paths, names, assignments, strict=True))
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output_directory) as temp_directory:
            for index, (path, name, assigned_ids) in enumerate(plans):
                progress("Writing packets", index, len(names))
                checkpoints = filter(
                    None, [model.build_checkpoint(assigned_ids) for model in models]
                )
                temp_path = Path(temp_directory, path.name)
                _write_packet(project, temp_path, name, assigned_ids, checkpoints, blind=blind)
            for path in paths:
                Path(temp_directory, path.name).rename(path)
    except OSError as error:
        raise UserError(
            "{path}: cannot write there ({reason}).", path=output_directory, reason=error.strerror
        ) from error
    return [
        Packet(path, name, len(assigned_ids), len(assigned_ids & shared_ids))
        for path, name, assigned_ids in plans
    ]


def _build_file_name(project: Project, annotator: str) -> str:
    return f"{project.path.stem}-{_INVALID_FILENAME_CHARACTERS.sub('_', annotator)}{PROJECT_SUFFIX}"


def _validate_split(paths: list[Path], overlap_percent: float) -> None:
    if not 0 < len(paths) <= MAX_PACKET_COUNT:
        raise UserError("Name between 1 and {limit} annotators.", limit=MAX_PACKET_COUNT)
    if not 0 <= overlap_percent <= 100:
        raise UserError("The overlap is a percentage, from 0 to 100.")
    if len({path.name.casefold() for path in paths}) < len(paths):
        raise UserError("Each annotator needs a name of their own.")
    for path in filter(os.path.exists, paths):
        raise UserError(
            "{path}: it exists, and may hold someone's work. Choose another folder.", path=path
        )


def partition_documents(
    lengths: Mapping[int, int], annotator_count: int, overlap_percent: float
) -> tuple[list[set[int]], set[int]]:
    """Return each annotator's document IDs, and the IDs that are assigned to two annotators.

    The total of `lengths`, given by document ID, is balanced across `annotator_count` annotators.
    A random `overlap_percent` of the documents go to each pair in turn, adjacent pairs first.
    """
    assignments: list[set[int]] = [set() for _ in range(annotator_count)]
    loads = [0] * annotator_count
    pairs = sorted(combinations(range(annotator_count), 2), key=lambda pair: pair[1] - pair[0])
    shared_count = round(len(lengths) * overlap_percent / 100)
    shared_count = max(shared_count, overlap_percent > 0) if pairs else 0
    shared = random.Random(0).sample(sorted(lengths), shared_count)
    for document_id, pair in zip(shared, cycle(pairs)):
        for assignee in pair:
            assignments[assignee].add(document_id)
            loads[assignee] += lengths[document_id]
    for document_id in sorted(sorted(lengths.keys() - shared), key=lambda key: -lengths[key]):
        assignee = loads.index(min(loads))
        assignments[assignee].add(document_id)
        loads[assignee] += lengths[document_id]
    return assignments, set(shared)


def _write_packet(
    project: Project,
    path: Path,
    name: str,
    document_ids: set[int],
    checkpoints: Iterable[ModelCheckpoint],
    *,
    blind: bool,
) -> None:
    """Copy `project` to `path` and delete all documents but `document_ids`.

    Copying first carries over the labels, guidelines, dictionaries and knowledge base.
    """
    full_copy_path = path.with_name(f"{path.name}.full")
    project.database.copy_to(full_copy_path)
    with Project(full_copy_path) as packet:
        with packet.database.begin_write() as connection:
            reduce_to_packet(connection, name, document_ids, blind=blind)
        for checkpoint in checkpoints:
            save_checkpoint(packet.database, checkpoint)
        packet.database.copy_to(path)  # VACUUM removes all traces of the deleted rows
    full_copy_path.unlink()
