"""Gazetteers: counts of the strings labelled in a project, and user dictionaries."""

from collections.abc import Mapping, Sequence

import numpy as np

from annotator.models.arrays import Array, ensure_capacity
from annotator.models.crf.hash_index import HashIndex
from annotator.models.features.matching import (
    SpanArray,
    add_words,
    find_matches,
    select_reverse_maximum,
)

_RATIO_THRESHOLDS = (0.2, 0.45, 0.7, 0.95)  # majority label count over occurrence count

_ENTRY_DROPOUT = 0.3  # the fraction of entries hidden from a group, to simulate unseen strings

GRADE_COUNT = 2 * (len(_RATIO_THRESHOLDS) + 1)
"""A grade is twice the number of `_RATIO_THRESHOLDS` passed, plus 1 if labelled repeatedly."""


class LabelGazetteer:
    """How often each decided string was given each label, rejected, or left unlabelled."""

    def __init__(self, label_count: int) -> None:
        self.index = HashIndex()
        self._counts = np.zeros((1, label_count + 1), np.int32)  # column 0 counts occurrences
        self.label_counts = np.zeros(label_count + 1, np.int64)
        """The number of confirmed spans by label ID. Entry 0 is always 0."""
        self._rejections = np.zeros(1, np.int32)
        self._is_entry = np.zeros(1, np.bool_)
        self.last_document_ids = np.zeros(1, np.int64)
        """The document in which each entry was last labelled."""

    def extend_labels(self, label_count: int) -> None:
        """Add count columns up to `label_count` labels."""
        self._counts = np.pad(self._counts, ((0, 0), (0, label_count + 1 - self._counts.shape[1])))
        self.label_counts = np.append(0, self._counts[:, 1:].sum(axis=0))

    def export_arrays(self) -> dict[str, Array]:
        """Return a copy of the hashed entries and their counts."""
        size = self.index.size
        return {
            "gazetteer.keys": self.index.get_keys(),
            "gazetteer.hits": ensure_capacity(self._counts, size)[:size].copy(),
            "gazetteer.rejections": ensure_capacity(self._rejections, size)[:size].copy(),
        }

    def import_arrays(self, arrays: Mapping[str, Array]) -> None:
        """Replace all entries with `arrays` from `export_arrays`. Raise ValueError if corrupt."""
        self.index = HashIndex(arrays["gazetteer.keys"])
        self._counts = arrays["gazetteer.hits"].astype(np.int32)
        self._rejections = arrays["gazetteer.rejections"].astype(np.int32)
        if not len(self._counts) == len(self._rejections) == self.index.size:
            raise ValueError("the gazetteer's keys and counts differ in length")
        self._is_entry = self._counts[:, 1:].any(axis=1) | (self._rejections > 0)
        self.last_document_ids = np.zeros(self.index.size, np.int64)
        self.extend_labels(max(len(self.label_counts), self._counts.shape[1]) - 1)

    def count_labels(
        self, words: Sequence[str], labels: Array, documents: Array, delta: int
    ) -> None:
        """Add `delta` to the count of each of `words` with its entry in `labels`.

        Label 0 is a rejection. `documents` has the ID of each word's document.
        """
        rows = add_words(self.index, words)
        tables = self._counts, self._rejections, self._is_entry, self.last_document_ids
        self._counts, self._rejections, self._is_entry, self.last_document_ids = (
            ensure_capacity(table, self.index.size) for table in tables
        )
        np.add.at(self._counts, (rows, labels), delta * (labels > 0))
        np.add.at(self.label_counts, labels, delta * (labels > 0))
        np.add.at(self._rejections, rows, delta * (labels == 0))
        self._is_entry[rows] = self._counts[rows, 1:].any(axis=1) | (self._rejections[rows] > 0)
        if delta > 0:
            self.last_document_ids[rows] = documents

    def count_occurrences(self, codes: Array, delta: int) -> None:
        """Add `delta` to the occurrence count of each entry that matches in `codes`."""
        np.add.at(self._counts[:, 0], self.find_matches(codes).values, delta)

    def find_matches(self, codes: Array) -> SpanArray:
        """Return all occurrences of entries in `codes`."""
        return find_matches(codes, self.index, self._is_entry)

    def get_majority_labels(
        self, matches: SpanArray, held_out: tuple[Array, Array] | None = None
    ) -> tuple[Array, Array]:
        """Return the majority label ID, or 0, and the grade of each of `matches`.

        `held_out` gives each match's group and its label there. A group then sees only the counts
        of other groups, with entry dropout, so that the CRF does not overfit to the gazetteer.
        """
        groups, labelled = held_out or (0, 0)
        pairs = matches.values.astype(np.int64) << 32 | groups
        entries, inverse = np.unique(pairs, return_inverse=True)
        counts = self._counts[entries >> 32]
        if held_out:
            counts[:, 0] -= np.bincount(inverse, minlength=len(counts))
            np.subtract.at(counts.ravel(), inverse * counts.shape[1] + labelled, labelled > 0)
            draws = np.random.default_rng(len(inverse)).random(len(counts))
            counts[draws < _ENTRY_DROPOUT] = 0
        majority = counts[:, 1:].max(axis=1, initial=0)
        ratio = majority / np.maximum(np.maximum(counts[:, 0], counts[:, 1:].sum(axis=1)), 1)
        counts[:, 0] = 0
        grades = 2 * np.searchsorted(_RATIO_THRESHOLDS, ratio) + (majority > 1)
        return counts.argmax(axis=1)[inverse], grades[inverse]


class UserDictionaries:
    """The user's dictionaries by label ID. An entry in several gets the lowest label ID."""

    def __init__(self, words: Mapping[int, Sequence[str]]) -> None:
        self._index = HashIndex()
        rows = {label: add_words(self._index, words[label]) for label in words}
        self._labels = np.zeros(self._index.size, np.int32)
        for label in sorted(rows, reverse=True):
            self._labels[rows[label]] = label
        self._is_word = self._labels > 0

    def find_matches(self, codes: Array) -> SpanArray:
        """Return the non-overlapping entries in `codes`, with label IDs as values."""
        matches = select_reverse_maximum(find_matches(codes, self._index, self._is_word))
        return matches.with_values(self._labels[matches.values])
