"""When sentences were reviewed."""

from sqlalchemy import Connection, func, select

from annotator.domain.layers import Layer
from annotator.storage.queries.documents import in_active_document
from annotator.storage.schema import reviews, sentences


def count_reviews_by_minute(connection: Connection, layer: Layer) -> list[tuple[float, int]]:
    """Return the last timestamp and the number of reviews of `layer` in each minute, in order."""
    minute = func.round(reviews.c.created_at / 60)
    query = (
        select(func.max(reviews.c.created_at), func.count())
        .select_from(reviews.join(sentences))
        .where(reviews.c.layer == layer, in_active_document(sentences.c.document_id))
        .group_by(minute)
        .order_by(minute)
    )
    return [(timestamp, review_count) for timestamp, review_count in connection.execute(query)]
