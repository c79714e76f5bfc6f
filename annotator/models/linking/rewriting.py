"""Learn how mentions differ from their linked names: 病损 for 肿物, or dropping 左侧."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from annotator.models.linking.names import ParsedName
from annotator.models.linking.similarity import NameProfile

_PRIOR_KEEP_PROBABILITY = 0.8  # for a unit with no statistics
_MIN_EXPANSION_PROBABILITY = 0.25  # for adding a unit to the query


class RewriteFeatures(NamedTuple):
    """Features that compare a name with the expected rewrite of a mention."""

    needed_found: float
    needed_missing: float
    max_needed_missing: float
    explained: float
    unexplained: float
    max_unexplained: float
    expected_missing: float
    expected_found: float


class ExpectedRewrite(NamedTuple):
    """The probabilities that a mention's linked name contains each unit."""

    keep_probabilities: dict[str, float]
    """For the units of the mention."""
    add_probabilities: dict[str, float]
    """For units that are not in the mention."""


class RewriteModel:
    """Counts of the units that linked names retain from, and add to, their mentions."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._retained: Counter[tuple[str, str]] = Counter()
        self._added: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._name_counts: Counter[str] = Counter()
        self._unmentioned: Counter[str] = Counter()

    def update_counts(self, mention: ParsedName, name: ParsedName, delta: int) -> None:
        """Add `delta` to the counts for linking `mention` to `name`. -1 reverts a link."""
        mention_units, name_units = set(mention.units), set(name.units)
        for ngram, parts in _extract_ngrams(mention).items():
            self._seen[ngram] += delta
            for unit in name_units.intersection(parts):
                self._retained[ngram, unit] += delta
            for unit in name_units - mention_units:
                self._added[ngram][unit] += delta
        for unit in name_units:
            self._name_counts[unit] += delta
            self._unmentioned[unit] += delta * (unit not in mention_units)

    def get_keep_probability(self, unit: str) -> float:
        """Return the probability that a linked name contains the mention's `unit`."""
        return (self._retained[unit, unit] + _PRIOR_KEEP_PROBABILITY) / (self._seen[unit] + 1)

    def predict_rewrite(self, mention: ParsedName) -> ExpectedRewrite:
        """Return the probabilities of the units in the name that `mention` links to."""
        unigram = {unit: self.get_keep_probability(unit) for unit in mention.units}
        bigram: dict[str, list[float]] = {unit: [] for unit in unigram}
        added: dict[str, float] = {}
        for ngram, parts in _extract_ngrams(mention).items():
            if seen := self._seen[ngram]:
                for unit in parts if len(parts) > 1 else ():
                    bigram[unit].append((self._retained[ngram, unit] + unigram[unit]) / (seen + 1))
                for unit, count in self._added[ngram].items():
                    if count / (seen + 1.5) > added.get(unit, 0.05) and unit not in unigram:
                        added[unit] = count / (seen + 1.5)
        keep_probs = {unit: sum(s) / len(s) if s else unigram[unit] for unit, s in bigram.items()}
        return ExpectedRewrite(keep_probs, added)

    def compute_features(
        self, mention: NameProfile, expected: ExpectedRewrite, name: NameProfile
    ) -> RewriteFeatures:
        """Return the features of `name` against the `expected` rewrite of `mention`."""
        needed = {
            unit: weight * expected.keep_probabilities[unit] ** 2
            for unit, weight in mention.weights.items()
        }
        missing = [need for unit, need in needed.items() if unit not in name.weights]
        extra = [
            weight
            * (1 - expected.add_probabilities.get(unit, 0))
            * (1 - self._unmentioned[unit] / (self._name_counts[unit] + 2)) ** 0.5
            for unit, weight in name.weights.items()
            if unit not in needed
        ]
        additions = [
            (unit in name.weights, prob**2) for unit, prob in expected.add_probabilities.items()
        ]
        return RewriteFeatures(
            1 - sum(missing) / sum(needed.values()),
            min(sum(missing), 3),
            max(missing, default=0),
            1 - sum(extra) / name.total_weight,
            min(sum(extra), 3),
            max(extra, default=0),
            min(sum([prob for present, prob in additions if not present]), 4) / 2,
            min(sum([prob for present, prob in additions if present]), 4) / 2,
        )


def rewrite_query(
    terms: dict[str, float], mention: ParsedName, expected: ExpectedRewrite
) -> dict[str, float]:
    """Return the `terms` of `mention`, weighted and expanded by its `expected` rewrite."""
    keep_probs = dict(expected.keep_probabilities)
    for pair, parts in _extract_ngrams(mention).items():
        keep_probs[pair] = min(keep_probs[unit] for unit in parts)
    expansions = {
        unit: prob
        for unit, prob in expected.add_probabilities.items()
        if prob > _MIN_EXPANSION_PROBABILITY
    }
    return expansions | {
        term: weight * keep_probs.get(term, _PRIOR_KEEP_PROBABILITY)
        for term, weight in terms.items()
    }


def _extract_ngrams(mention: ParsedName) -> dict[str, tuple[str, ...]]:
    unigrams: dict[str, tuple[str, ...]] = {unit: (unit,) for unit in mention.units}
    return unigrams | dict(zip(mention.pairs, pairwise(mention.units), strict=True))
