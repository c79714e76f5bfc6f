"""Find the imported documents whose text is already in the project."""

from enum import StrEnum

from annotator.domain.records import Record
from annotator.project import Project
from annotator.storage.queries.documents import iter_document_texts


class Duplicates(StrEnum):
    """What to do with a document whose text is already in the project."""

    MERGE = "merge"  # Add its annotations where they contradict no decision.
    REPLACE = "replace"  # Also replace the same annotator's earlier annotations.
    SKIP = "skip"
    KEEP = "keep"  # Import it as another document.


class DuplicateIndex:
    """The project's documents, indexed by the hash of their text.

    Each document matches once, so a corpus may repeat a sentence. The same text with another date
    is a different document, because relative times such as 昨天 have different values.
    """

    def __init__(self, project: Project, pending_import_id: int = 0) -> None:
        self._documents_by_hash: dict[int, list[tuple[int, str | None]]] = {}
        with project.database.begin_read() as connection:
            for document_id, date, text in iter_document_texts(connection, pending_import_id):
                self._documents_by_hash.setdefault(hash(text), []).append((document_id, date))

    def pop_match(self, record: Record) -> int | None:
        """Return the ID of a document that `record` duplicates, or `None`. Remove that match."""
        candidates = self._documents_by_hash.get(hash(record.text), [])
        for index, (document_id, date) in enumerate(candidates):
            if not (date and record.date) or date == record.date.isoformat():
                del candidates[index]
                return document_id
        return None
