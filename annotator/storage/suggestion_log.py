"""The log of the suggestions that were displayed in the sentences that users confirmed."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from annotator.domain.layers import Layer
from annotator.domain.sampling import SamplingMethod, SuggestionSnapshot
from annotator.domain.spans import Span, State
from annotator.storage.queries.base import build_in_clause
from annotator.storage.queries.documents import in_active_document
from annotator.storage.queries.labels import get_label_ids
from annotator.storage.queries.sentences import is_reviewed_in
from annotator.storage.schema import sentences, suggestion_snapshots
from annotator.storage.undo_log import Action

_SELECT_LOGGED_LAYERS = select(suggestion_snapshots.c.layer).where(
    suggestion_snapshots.c.sentence_id == bindparam("sentence_id")
)


class SuggestionLogEntry(NamedTuple):
    """The logged suggestions for one layer of a sentence."""

    sentence_id: int
    document_id: int
    character_count: int
    timestamp: float
    snapshot: SuggestionSnapshot


def log_snapshot(
    action: Action, sentence_id: int, layers: Iterable[Layer], snapshot: SuggestionSnapshot
) -> None:
    """Log `snapshot` in `action`, for each of `layers` that `sentence_id` has no entry for yet.

    The spans are stored as null if a confirmed span was displayed, since that gave a hint.
    """
    label_ids = get_label_ids(action.connection) if snapshot.spans else {}
    parameters = {"sentence_id": sentence_id}
    logged_layers = set(action.connection.scalars(_SELECT_LOGGED_LAYERS, parameters))
    for layer in (layer for layer in layers if layer not in logged_layers):
        layer_spans = [span for span in snapshot.spans or () if span.layer is layer]
        has_hint = any(span.state is State.CONFIRMED for span in layer_spans)
        is_valid = snapshot.spans is not None and not has_hint
        encoded = [
            [span.start, span.end, label_ids.get((layer, span.label), span.label), span.confidence]
            for span in layer_spans
        ]
        values = {"layer": layer.value, "route": snapshot.sampling_method.value, **action.stamp}
        action.insert_row(
            suggestion_snapshots,
            sentence_id=sentence_id,
            shown=encoded if is_valid else None,
            **values,
        )


def delete_snapshots(action: Action, sentence_ids: Iterable[int]) -> None:
    """Delete the log entries of `sentence_ids` as part of `action`."""
    action.delete_rows(
        suggestion_snapshots, build_in_clause(suggestion_snapshots.c.sentence_id, sentence_ids)
    )


def read_recent_entries(
    connection: Connection, layer: Layer, limit: int, since: float = 0
) -> list[SuggestionLogEntry]:
    """Return the last `limit` entries of `layer` from the timestamp `since`, oldest first.

    Only sentences that are still reviewed are included. A snapshot has no spans if one of its
    labels has since been merged or deleted, as it can no longer be evaluated.
    """
    label_names: dict[object, str] = {
        label_id: name for (_, name), label_id in get_label_ids(connection).items()
    }
    query = (
        select(*sentences.c["id", "document_id"], sentences.c.end - sentences.c.start)
        .add_columns(*suggestion_snapshots.c["created_at", "route", "shown"])
        .select_from(suggestion_snapshots.join(sentences))
        .where(suggestion_snapshots.c.layer == layer, suggestion_snapshots.c.created_at >= since)
        .where(is_reviewed_in([layer]))
        .where(in_active_document(sentences.c.document_id))
    )
    entries = []
    for row in connection.execute(query.order_by(suggestion_snapshots.c.id.desc()).limit(limit)):
        spans = None
        if row.shown is not None and (
            layer.spec.stores_edits or all(encoded[2] in label_names for encoded in row.shown)
        ):
            spans = tuple(
                Span(start, end, label_names.get(label, label), layer, State.SUGGESTED, confidence)
                for start, end, label, confidence in row.shown
            )
        snapshot = SuggestionSnapshot(spans, SamplingMethod(row.route))
        entries.append(
            SuggestionLogEntry(row.id, row.document_id, row[2], row.created_at, snapshot)
        )
    return entries[::-1]
