"""A BM25 index of names by character, word, English, pinyin and abbreviation."""

import io
import math
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from annotator.models.linking import romanization
from annotator.models.linking.names import MAX_WORD_LENGTH, NameForm, ParsedName

# A term starts with the prefix of its field. Units and unit bigrams have no prefix.
EXACT_FIELD, WORD_FIELD, _ABBREVIATION, _TRIGRAM, _PINYIN, _SYLLABLES, _INITIALS, _PHONETIC = (
    "=#^~@+.%"
)

K1, B = 1.2, 0.75  # the standard BM25 parameters

_MAX_POSTINGS = 40_000  # per query, rarest terms first; the others barely affect the order
_MAX_SYLLABLE_PAIR_LENGTH = 12  # as in zhuangzhuang
_PREFIX_LENGTHS = (2, 3, 4)  # CZ-2 and CZ-2F both match the initials of 长征二号运载火箭


def _extract_terms(name: ParsedName) -> set[str]:
    readings = romanization.romanize_name(name)
    terms = {EXACT_FIELD + name.key, *name.units, *name.pairs, *_extract_trigrams(name)}
    terms.update([WORD_FIELD + word for word in name.words if len(word) > 1])
    if len(name.words) > 1:
        terms.add(_ABBREVIATION + "".join([word[0] for word in name.words]))
        terms.add(_ABBREVIATION + name.key[0] + name.key[-1])  # 中国 for 中华人民共和国
    for reading in readings:
        terms.add(_PINYIN + "".join(reading))
        terms.update([_SYLLABLES + a + b for a, b in pairwise(reading)])
    for letters in romanization.get_initials(name, readings):
        terms.update([_INITIALS + letters[:length] for length in (*_PREFIX_LENGTHS, None)])
    sound = romanization.get_phonetic_key("".join(readings[0]))
    terms.update([_PHONETIC + sound, _PHONETIC + sound[:3]])
    return terms


def _extract_trigrams(name: ParsedName) -> list[str]:
    latin = [unit for unit in name.units if len(unit) > 2]
    return [_TRIGRAM + unit[i : i + 3] for unit in latin for i in range(len(unit) - 2)]


def build_query(name: ParsedName) -> dict[str, float]:
    """Return weighted search terms for `name`, treating every substring as a possible word."""
    key = name.key
    terms = dict.fromkeys([*name.units, _ABBREVIATION + key], 1.0) | {EXACT_FIELD + key: 3.0}
    terms |= dict.fromkeys([*name.pairs, *_extract_trigrams(name)], 0.4)
    terms |= dict.fromkeys(
        [WORD_FIELD + word for word in _list_substrings(key, MAX_WORD_LENGTH)], 0.2
    )
    if key.isascii():
        terms |= dict.fromkeys(
            [_SYLLABLES + s for s in _list_substrings(key, _MAX_SYLLABLE_PAIR_LENGTH)], 0.7
        )
        terms |= {_INITIALS + key[:length]: 0.5 for length in _PREFIX_LENGTHS if len(key) < 8}
        terms |= {_INITIALS + key: 1.5, _PINYIN + key: 2.0}
        sound = romanization.get_phonetic_key(key)
        terms |= {_PHONETIC + sound[:3]: 0.5, _PHONETIC + sound: 0.7}
    else:
        reading = romanization.romanize_name(name)[0]
        terms |= dict.fromkeys([_SYLLABLES + a + b for a, b in pairwise(reading)], 0.1)
        terms[_PINYIN + "".join(reading)] = 0.3
    return terms


def _list_substrings(key: str, max_length: int) -> list[str]:
    sizes = range(2, max_length + 1)
    return [key[i : i + size] for size in sizes for i in range(len(key) - size + 1)]


def _hash_term(term: str) -> int:
    """Hash `term`. A collision only adds a candidate, which ranking then discards."""
    return crc32(term.encode())


def compute_idf(count: int, name_count: int) -> float:
    """Return the non-negative BM25 IDF of a term found in `count` of `name_count` names."""
    return math.log(1 + (name_count - count + 0.5) / (count + 0.5))


@dataclass(frozen=True)
class NameIndex:
    """An inverted index in which each distinct name is one document.

    The field order is the serialization format.
    """

    term_hashes: NDArray[np.uint32]
    """Sorted. The names with term i are `postings[starts[i] : starts[i + 1]]`."""
    starts: NDArray[np.uint32]
    postings: NDArray[np.uint32]
    lengths: NDArray[np.uint8]
    """Per name. The entities of name n are `entities[entity_offsets[n] : entity_offsets[n + 1]]`.
    """
    entity_offsets: NDArray[np.uint32]
    entities: NDArray[np.uint32]
    """Pairs of an entity number and the index of the name among that entity's forms."""
    mean_length: NDArray[np.float64]

    def to_bytes(self) -> memoryview:
        """Serialize the index as consecutive .npy arrays."""
        buffer = io.BytesIO()
        for field in fields(self):
            np.save(buffer, getattr(self, field.name))
        return buffer.getbuffer()

    @classmethod
    def from_chunks(cls, chunks: Iterable[bytes]) -> NameIndex:
        """Deserialize an index from the consecutive `chunks` of the output of `to_bytes`."""
        buffer = io.BytesIO()
        buffer.writelines(chunks)
        buffer.seek(0)
        return cls(*(np.load(buffer, allow_pickle=False) for _ in fields(cls)))

    def count_names(self, term: str) -> int:
        """Return the number of names that contain `term`."""
        code = np.uint32(_hash_term(term))
        i = self.term_hashes.searchsorted(code)
        exists = i < len(self.term_hashes) and self.term_hashes[i] == code
        return int(self.starts[i + 1] - self.starts[i]) if exists else 0

    def search_names(self, terms: Mapping[str, float], limit: int) -> list[NDArray[np.uint32]]:
        """Return the entities of each of the `limit` names with the best BM25 score for `terms`."""
        codes = np.array([_hash_term(term) for term in terms], np.uint32)
        indexes = self.term_hashes.searchsorted(codes).clip(max=len(self.term_hashes) - 1)
        exists = self.term_hashes[indexes] == codes
        starts, ends = self.starts[indexes[exists]], self.starts[indexes[exists] + 1]
        weights = np.array(list(terms.values()))[exists]
        counts = (ends - starts).tolist()
        lists: list[NDArray[np.uint32]] = []
        gains, budget = [], _MAX_POSTINGS
        for term in sorted(range(len(counts)), key=counts.__getitem__):
            if counts[term] > budget and lists:
                break
            lists.append(self.postings[starts[term] : ends[term]][:budget])
            gains.append(weights[term] * compute_idf(counts[term], len(self.lengths)))
            budget -= len(lists[-1])
        if not lists:
            return []
        totals = np.zeros(len(self.lengths), np.float32)
        matched = []
        for names, gain in zip(lists, gains, strict=True):
            previous = totals[names]
            matched.append(names[previous == 0])
            totals[names] = previous + gain
        names = np.concatenate(matched)
        scores = totals[names] / (1 + K1 * (1 - B + B * self.lengths[names] / self.mean_length))
        best = (
            np.argpartition(-scores, limit)[:limit] if len(names) > limit else np.arange(len(names))
        )
        ranked = names[best[np.lexsort((names[best], -scores[best]))]].tolist()
        return [self.entities[self.entity_offsets[n] : self.entity_offsets[n + 1]] for n in ranked]


class NameIndexBuilder:
    """Accumulate entities, and build a `NameIndex` of their names."""

    def __init__(self) -> None:
        self._name_ids: dict[str, int] = {}
        self._lengths, self._entities = array("B"), array("I")
        self._entries = array("Q")  # a term hash above a name ID

    def add_entity(self, entity_number: int, forms: Iterable[NameForm]) -> None:
        """Add the name `forms` of the entity with `entity_number`."""
        for form_index, form in enumerate(forms):
            name_id = self._name_ids.setdefault(form.words, len(self._lengths))
            self._entities.extend((name_id, entity_number, form_index))
            if name_id == len(self._lengths):
                name = ParsedName(form.words)
                self._lengths.append(min(len(name.units), 255))
                self._entries.extend(
                    [_hash_term(term) << 32 | name_id for term in _extract_terms(name)]
                )

    def build_index(self) -> NameIndex | None:
        """Return the index, or `None` if there are no names. The builder cannot be reused."""
        if not self._name_ids:
            return None
        self._name_ids.clear()
        entries = np.frombuffer(self._entries, np.uint64)
        entries.sort()
        halves = entries.astype("<u8", copy=False).view("<u4").reshape(-1, 2)
        codes = halves[:, 1]
        starts = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1], True]).astype(np.uint32)
        entities = np.frombuffer(self._entities, np.uint32).reshape(-1, 3)
        lengths = np.frombuffer(self._lengths, np.uint8)
        index = NameIndex(
            codes[starts[:-1]],
            starts,
            halves[:, 0].copy(),
            lengths,
            np.r_[0, np.bincount(entities[:, 0]).cumsum()].astype(np.uint32),
            entities[np.argsort(entities[:, 0], kind="stable"), 1:],
            np.array(lengths.mean()),
        )
        self._entries = array("Q")
        return index
