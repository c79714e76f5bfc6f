"""Matching the documents and sentences of a source project to the local ones."""

from collections.abc import Collection, Mapping, Sequence

from annotator.domain.adjudication import join_versions
from annotator.domain.documents import Sentence
from annotator.domain.layers import Layer
from annotator.domain.progress import ProgressCallback
from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.operations.sentences import ensure_containing_sentence
from annotator.project import Project
from annotator.storage.annotator_versions import write_versions
from annotator.storage.bulk_insert import BulkWriter
from annotator.storage.database import Connection
from annotator.storage.queries.documents import iter_document_batches, read_documents
from annotator.storage.queries.imports import iter_fingerprints, list_imported_document_ids
from annotator.storage.queries.sentences import find_overlapping_sentences, find_sentences_at
from annotator.storage.queries.versions import read_annotations
from annotator.storage.undo_log import Action


def match_documents(
    connection: Connection, source: Connection, staged_import_ids: Collection[int]
) -> tuple[dict[int, int], dict[int, str]]:
    """Map the document IDs of `source` to those of `connection`, including `staged_import_ids`.

    Also return, by local ID, the dates that only the source has. A packet keeps its document IDs,
    which distinguishes duplicate texts. Otherwise equal texts are matched in order, unless both
    have a date and the dates differ.
    """
    unmatched = dict(iter_fingerprints(source))
    document_map: dict[int, int] = {}
    dates: dict[int, str] = {}

    def add_match(source_id: int, local_id: int, local_date: str | None) -> None:
        document_map[source_id] = local_id
        if (source_date := unmatched.pop(source_id).date) and not local_date:
            dates[local_id] = source_date

    for document_id, local in iter_fingerprints(connection, staged_import_ids, list(unmatched)):
        remote = unmatched[document_id]
        if (local.text_hash, local.imported_at) == (remote.text_hash, remote.imported_at):
            add_match(document_id, document_id, local.date)
    if not unmatched:
        return document_map, dates
    candidates_by_hash: dict[int, list[tuple[int, str | None]]] = {
        remote.text_hash: [] for remote in unmatched.values()
    }
    for local_id, local in iter_fingerprints(connection, staged_import_ids):
        if local.text_hash in candidates_by_hash and local_id not in document_map:
            candidates_by_hash[local.text_hash].append((local_id, local.date))
    for source_id, remote in list(unmatched.items()):
        candidates = candidates_by_hash[remote.text_hash]
        for index, (local_id, local_date) in enumerate(candidates):
            if not (local_date and remote.date) or local_date == remote.date:
                del candidates[index]
                add_match(source_id, local_id, local_date)
                break
    return document_map, dates


def copy_documents(
    project: Project,
    source_project: Project,
    source_ids: list[int],
    import_id: int,
    progress: ProgressCallback,
) -> dict[int, int]:
    """Copy the documents `source_ids`, unannotated, into the inactive import `import_id`.

    Return the mapping from source IDs to the new local IDs.
    """
    writer = BulkWriter(project.database, import_id, {}, {})
    for batch_ids in iter_document_batches(source_project.database, source_ids):
        progress("Merging", writer.document_count, len(source_ids))
        with source_project.database.begin_read() as source:
            batch = read_documents(source, batch_ids)
        for document in batch:
            record = Record(
                document.text, name=document.name, date=document.date, meta=document.meta
            )
            ranges = ((sentence.start, sentence.end) for sentence in document.sentences)
            writer.add_document(record, "", ((start, end, [], []) for start, end in ranges))
    writer.flush()
    with project.database.begin_read() as connection:
        local_ids = list_imported_document_ids(connection, import_id)
    return dict(zip(source_ids, local_ids, strict=True))


def match_sentences(
    connection: Connection, document_map: Mapping[int, int], source_sentences: Sequence[Sentence]
) -> list[int | None]:
    """Return the ID of the local sentence with the range of each of `source_sentences`, or None.

    `document_map` maps source document IDs to local ones.
    """
    locations = ((document_map[remote.document_id], remote.start) for remote in source_sentences)
    candidates = find_sentences_at(connection, locations)
    return [
        local.id if local and (local.start, local.end) == (remote.start, remote.end) else None
        for local, remote in zip(candidates, source_sentences, strict=True)
    ]


def align_sentences(
    action: Action,
    source: Connection,
    document_map: Mapping[int, int],
    source_sentences: Sequence[Sentence],
) -> dict[int, list[int]]:
    """Map each local sentence containing one of `source_sentences` to all source IDs within it.

    A span that crosses sentences merges them. Where the source has merged sentences, merge the
    local ones first.
    """
    groups = {}
    local_ids = match_sentences(action.connection, document_map, source_sentences)
    for sentence, local_id in zip(source_sentences, local_ids, strict=True):
        if local_id:
            groups[local_id] = [sentence.id]
            continue
        local_document_id = document_map[sentence.document_id]
        extent, expanded = None, (sentence.start, sentence.end)
        while extent != expanded:  # expand until it splits no sentence of either project
            extent = expanded
            local = find_overlapping_sentences(action.connection, local_document_id, *extent)
            remote = find_overlapping_sentences(source, sentence.document_id, *extent) or [sentence]
            expanded = min(s.start for s in local + remote), max(s.end for s in local + remote)
        if local:
            if (local[0].start, local[0].end) != expanded:
                _merge_local_sentences(action, local, Span(*expanded, ""))
            groups[local[0].id] = [member.id for member in remote]
    return groups


def _merge_local_sentences(action: Action, parts: list[Sentence], extent: Span) -> None:
    """Merge `parts` to cover `extent`.

    This is not a local user's decision, so the merged view is rebuilt from the versions alone.
    """
    stored = read_annotations(action.connection, [part.id for part in parts])
    merged_id = ensure_containing_sentence(action, parts[0].document_id, extent)
    new_versions = {
        (merged_id, layer): join_versions([stored[part.id, layer].get_versions() for part in parts])
        for layer in Layer
    }
    write_versions(action, read_annotations(action.connection, [merged_id]), new_versions)
