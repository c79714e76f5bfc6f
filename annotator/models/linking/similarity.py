"""String similarity features between a mention and an entity name."""

import math
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import DamerauLevenshtein, Indel, LCSseq, Postfix, Prefix

from annotator.domain.knowledge_base import MatchReason
from annotator.models.linking import romanization
from annotator.models.linking.index import K1, WORD_FIELD, B
from annotator.models.linking.names import ParsedName

type IdfFunction = Callable[[str], float]
"""Returns a term's inverse document frequency, scaled from 0 to 1."""

_ORGANISATION = re.compile("(公司|集团)$")
_TYPICAL_LENGTH = 6  # units; fixed, so that scores are comparable across knowledge bases


class NameProfile:
    """The precomputed units, IDF weights and readings of one name or mention."""

    def __init__(self, words: str, get_idf: IdfFunction) -> None:
        self.name = name = ParsedName(words)
        self.weights = {unit: get_idf(unit) for unit in name.units}
        self.total_weight = sum(self.weights.values())
        self.word_weights = [get_idf(WORD_FIELD + w if len(w) > 1 else w) for w in name.words]
        self.parts = [word for word in name.words if len(word) > 1 and not word.isdigit()]
        self.pairs = set(name.pairs)
        self.numbers = [unit for unit in name.units if unit.isdigit()]
        self.latin = {unit for unit in name.units if unit.isascii() and unit.isalpha()}
        self.readings = romanization.romanize_name(name)
        self.romanizations = ["".join(reading) for reading in self.readings]


class SimilarityFeatures(NamedTuple):
    """Similarity features, in the order of the scoring network's inputs.

    Recall is the fraction of the mention that is in the name, and precision is the reverse.
    """

    same: float
    same_units: float
    damerau: float
    indel: float
    bm25: float
    inside_name: float
    contains_name: float
    partial_ratio: float
    is_subsequence: float
    lcs_recall: float
    lcs_precision: float
    recall: float
    precision: float
    max_missing_idf: float
    max_extra_idf: float
    extra_weight: float
    bigram_recall: float
    bigram_precision: float
    prefix_of_mention: float
    prefix_of_name: float
    suffix_of_mention: float
    head_found: float
    head_weight: float
    part_starts_name: float
    part_found: float
    same_first: float
    same_last: float
    length: float
    same_number: float
    other_number: float
    extra_number: float
    latin_recall: float
    has_extra_latin: float
    word_starts: float
    word_ends: float
    whole_words: float
    words_touched: float
    words_skipped: float
    max_skipped_idf: float
    skipped_weight: float
    skipped_inside: float
    skipped_characters: float
    partial_words: float
    single_characters: float
    whole_word_in_name: float
    organisation: float
    first_word_touched: float
    last_word_touched: float
    same_spelling: float
    usual_spelling: float
    spelling: float
    spelling_starts_name: float
    spelling_starts_mention: float
    phonetic: float
    initials: float
    initials_prefix: float

    def get_match_reason(self, is_latin: bool) -> MatchReason:
        """Return the simplest reason for the match. `is_latin` describes the mention."""
        conditions = {
            MatchReason.SAME_NAME: self.same,
            MatchReason.REORDERED: self.same_units,
            MatchReason.CONTAINS: self.inside_name or self.contains_name,
            MatchReason.PINYIN: self.same_spelling or (is_latin and self.spelling_starts_name),
            MatchReason.INITIALS: self.initials or self.initials_prefix > 0.7,
            MatchReason.ABBREVIATION: self.is_subsequence and not is_latin,
        }
        return next(
            (reason for reason, applies in conditions.items() if applies), MatchReason.SIMILAR
        )


def compute_similarity(mention: NameProfile, name: NameProfile) -> SimilarityFeatures:
    """Return the similarity features of `mention` and `name`."""
    source, target = mention.name, name.name
    a, b = source.key, target.key
    shared = mention.weights.keys() & name.weights.keys()
    weight = _sum_weights(mention, shared)
    lcs = LCSseq.similarity(a, b)
    pairs = len(mention.pairs & name.pairs)
    prefix = Prefix.similarity(a, b)
    has_numbers = bool(mention.numbers and name.numbers)
    same_number = has_numbers and name.numbers[0] in mention.numbers
    saturation = (K1 + 1) / (1 + K1 * (1 - B + B * len(target.units) / _TYPICAL_LENGTH))
    values = (
        a == b,
        mention.weights.keys() == name.weights.keys() and len(a) == len(b),
        DamerauLevenshtein.normalized_similarity(a, b),
        2 * lcs / (len(a) + len(b)),
        weight / mention.total_weight * saturation,
        a in b and bool(shared),
        b in a and bool(shared),
        fuzz.partial_ratio(a, b) / 100,
        lcs == len(a),
        lcs / len(a),
        lcs / len(b),
        weight / mention.total_weight,
        weight / name.total_weight,
        max([w for unit, w in mention.weights.items() if unit not in shared], default=0),
        max([w for unit, w in name.weights.items() if unit not in shared], default=0),
        math.log1p(max(name.total_weight - weight, 0)),
        pairs / (len(mention.pairs) or 1),
        pairs / (len(name.pairs) or 1),
        prefix / len(a),
        prefix / len(b),
        Postfix.similarity(a, b) / len(a),
        *_compute_part_features(mention, name),
        a[0] == b[0],
        a[-1] == b[-1],
        math.log(len(target.units)),
        same_number,
        has_numbers and not same_number,
        bool(name.numbers) and not mention.numbers,
        len(mention.latin & name.latin) / (len(mention.latin) or 1),
        bool(name.latin - mention.latin),
        *_compute_word_features(mention, name),
        *_compute_phonetic_features(mention, name),
    )
    return SimilarityFeatures._make(values)


def _sum_weights(profile: NameProfile, units: Iterable[str]) -> float:
    return math.fsum([profile.weights[unit] for unit in units])


def _compute_part_features(mention: NameProfile, name: NameProfile) -> tuple[float, ...]:
    """Compare a name's distinctive prefix (库鲁发射场) with a mention's parts (圭亚那，库鲁)."""
    units, length = name.name.units, 0
    while length < len(units) and "".join(units[: length + 1]) in mention.name.key:
        length += 1
    head = (
        _sum_weights(name, set(units[:length]))
        if length > 1 or (length and len(units[0]) > 2)
        else 0
    )
    parts = mention.parts if len(mention.parts) > 1 else ()
    return (
        head / name.total_weight,
        min(head, 3),
        any(name.name.key.startswith(part) for part in parts),
        max([LCSseq.similarity(part, name.name.key) / len(part) for part in parts], default=0),
    )


def _compute_word_features(mention: NameProfile, name: NameProfile) -> tuple[float, ...]:
    """Compare by word: an abbreviation takes a character, usually the first, of most words."""
    key, words = mention.name.key, name.name.words
    characters = set(key)
    touched = [not characters.isdisjoint(word) for word in words]
    skipped = [index for index, is_touched in enumerate(touched) if not is_touched]
    weights = [name.word_weights[index] for index in skipped]
    return (
        len(characters.intersection([word[0] for word in words])) / len(characters),
        len(characters.intersection([word[-1] for word in words])) / len(characters),
        min(sum([len(word) for word in words if len(word) > 1 and word in key]) / len(key), 1),
        1 - len(skipped) / len(words),
        math.log1p(len(skipped)),
        max(weights, default=0),
        min(sum(weights), 3),
        bool(re.search(b"\1\0+\1", bytes(touched))),
        sum([len(words[index]) == 1 for index in skipped]) / len(words),
        (sum(touched) - sum([word in key for word in words])) / len(words),
        sum([len(word) == 1 for word in words]) / len(words),
        "".join([w for w, is_touched in zip(words, touched, strict=True) if is_touched]) == key,
        bool(_ORGANISATION.search(name.name.key)) and not _ORGANISATION.search(key),
        touched[0],
        touched[-1],
    )


def _compute_phonetic_features(mention: NameProfile, name: NameProfile) -> tuple[float, ...]:
    source, targets = mention.romanizations[0], name.romanizations
    score = max([Indel.normalized_similarity(source, target) for target in targets])
    if not mention.name.key.isascii():
        return score == 1, source == targets[0], score, 0, 0, 0, 0, 0
    letters = romanization.get_initials(name.name, name.readings)
    shared = max([Prefix.similarity(source, item) for item in letters], default=0)
    return (
        score == 1,
        source == targets[0],
        score,
        any(target.startswith(source) for target in targets),
        any(source.startswith(target) for target in targets),
        Indel.normalized_similarity(
            romanization.get_phonetic_key(source), romanization.get_phonetic_key(targets[0])
        ),
        source in letters,
        shared / len(source) if shared > 1 else 0,
    )
