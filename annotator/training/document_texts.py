"""A bounded cache of document texts."""

from collections.abc import Collection

from annotator.project import Project
from annotator.storage.queries.training_data import iter_texts

_MAX_CACHED_CHARACTERS = 30_000_000
_ENTRY_OVERHEAD_CHARACTERS = 100


class DocumentTextCache:
    """The texts of one project. Its owner replaces it when the document revision changes."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._character_count = 0

    def read_texts(self, project: Project, document_ids: Collection[int]) -> dict[int, str]:
        """Return the text of each of `document_ids` in `project`, by ID."""
        texts = {key: self._texts[key] for key in document_ids if key in self._texts}
        if missing_ids := set(document_ids).difference(texts):
            with project.database.begin_read() as connection:
                texts.update(iter_texts(connection, missing_ids))
            if self._character_count > _MAX_CACHED_CHARACTERS:
                self._texts, self._character_count = {}, 0
            for document_id in texts.keys() - self._texts.keys():
                self._texts[document_id] = texts[document_id]
                self._character_count += len(texts[document_id]) + _ENTRY_OVERHEAD_CHARACTERS
        return texts
