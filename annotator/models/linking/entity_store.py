"""Retrieval of knowledge base entities by name and by ID."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from rapidfuzz import fuzz

from annotator.domain.knowledge_base import Entity, Neighbour
from annotator.models.linking.index import EXACT_FIELD, NameIndex, NameIndexBuilder, compute_idf
from annotator.models.linking.names import NameForm, unpack_forms
from annotator.models.linking.similarity import NameProfile

_MAX_NAME_COUNT = 40  # retrieved from each index
_MAX_TOP_NAME_ENTITIES = 3000  # China has about 1,000 villages named 和平村
_SHARED_ENTITY_BUDGET = 80  # for the next best names together
_MIN_ENTITIES_PER_NAME = 3  # once that budget is used up


class EntityEntry(NamedTuple):
    """An entity without its facts, and its name forms as serialized by `pack_forms`."""

    entity: Entity
    packed_forms: str

    @property
    def forms(self) -> list[NameForm]:
        """The deserialized name forms."""
        return unpack_forms(self.packed_forms, self.entity.name)

    def find_closest_form(self, words: str) -> int:
        """Return the index of the form that is most similar to `words`."""
        scores = [fuzz.ratio(words, form.words.replace(" ", "")) for form in self.forms]
        return scores.index(max(scores))


class EntityStore(Protocol):
    """Entity storage. Results omit entities that are no longer in the knowledge base."""

    def fetch_by_number(self, numbers: Iterable[int]) -> Mapping[int, EntityEntry]:
        """Return the entries with these index `numbers`, by number."""

    def fetch_by_id(self, ids: Iterable[str]) -> Mapping[str, EntityEntry]:
        """Return the entries with these `ids`, by ID."""

    def fetch_neighbours(self, ids: Iterable[str]) -> Mapping[str, Sequence[Neighbour]]:
        """Return the related entities of each of `ids`."""


class EntityRetriever:
    """Search the `indexes` of imported entities and the entities that users have `edited`."""

    def __init__(
        self, store: EntityStore, indexes: Sequence[NameIndex], edited: Sequence[EntityEntry] = ()
    ) -> None:
        self.store = store
        self._imported = indexes
        self._edited = edited
        self._edited_by_id = {entry.entity.id: entry for entry in edited}
        builder = NameIndexBuilder()
        for number, entry in enumerate(edited):
            builder.add_entity(number, entry.forms)
        self._edited_index = builder.build_index()
        self._indexes = [*indexes, *([self._edited_index] if self._edited_index else [])]
        # Smooth the count: a few names give poor estimates of character frequency.
        self._name_count = sum(len(index.lengths) for index in self._indexes) + 100
        self.get_idf = lru_cache(maxsize=50_000)(self._compute_idf)
        self.get_profile = lru_cache(maxsize=5_000)(self._build_profile)

    def _compute_idf(self, unit: str) -> float:
        count = sum(index.count_names(unit) for index in self._indexes)
        max_idf = compute_idf(0, self._name_count)
        return compute_idf(min(count, self._name_count), self._name_count) / max_idf

    def _build_profile(self, words: str) -> NameProfile:
        return NameProfile(words, self.get_idf)

    def has_name(self, key: str) -> bool:
        """Return whether any entity has a name with exactly this `key`."""
        return any(index.count_names(EXACT_FIELD + key) for index in self._indexes)

    def fetch_entries(self, ids: Iterable[str]) -> dict[str, EntityEntry]:
        """Return the existing entries among `ids`, preferring edited versions."""
        requested = list(ids)
        entries = {**self.store.fetch_by_id(requested), **self._edited_by_id} if requested else {}
        return {entity_id: entries[entity_id] for entity_id in requested if entity_id in entries}

    def search_names(self, terms: Mapping[str, float]) -> list[list[tuple[EntityEntry, int]]]:
        """Return, for each name that matches `terms`, its entries and their form indexes."""
        names: list[list[list[int]]] = []
        for index in self._imported:
            budget = _SHARED_ENTITY_BUDGET
            for rank, hits in enumerate(index.search_names(terms, _MAX_NAME_COUNT)):
                limit = max(budget, _MIN_ENTITIES_PER_NAME) if rank else _MAX_TOP_NAME_ENTITIES
                names.append(hits[:limit].tolist())
                budget -= len(names[-1]) if rank else 0
        entries = self.store.fetch_by_number(number for hits in names for number, _ in hits)
        current = {
            number: entry
            for number, entry in entries.items()
            if entry.entity.id not in self._edited_by_id
        }
        results = [
            [(current[number], form) for number, form in hits if number in current]
            for hits in names
        ]
        if self._edited_index:
            for hits in self._edited_index.search_names(terms, _MAX_NAME_COUNT):
                results.append([(self._edited[number], form) for number, form in hits.tolist()])
        return [hits for hits in results if hits]
