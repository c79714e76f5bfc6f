"""Linking features from a mention's sentence and label."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from annotator.domain.knowledge_base import Mention
from annotator.models.features.normalization import normalize_text

WINDOW_CHARACTERS = 50
"""The context length on each side of a mention."""

_DIGITS = re.compile(r"[0-9]+")
_WORDS = re.compile(r"(?=([\u3400-\u9fff]{2}))|([a-z0-9]{2,})")
_CATEGORY_PATTERNS = {
    "person": r"per|person|people|human|name|人|人[名物员类]|姓名"
    r"|.*[学作治]家|.*(演员|歌手|运动员|航天员)",
    "place": r"loc|location|gpe|place|address|scene|city|country|地[名点区址方理]"
    r"|位置|景点|国家|城市|行政区划?|[省市县乡村]级?|发射场",
    "organisation": r"org|organi[sz]ation|company|government|business"
    r"|.*(组织|机构|公司|企业|大学|学校)名?|政府|单位|团体",
}
_CATEGORY = re.compile(
    "|".join(f"(?P<{category}>{names})" for category, names in _CATEGORY_PATTERNS.items())
)
_CREATIVE_WORK = re.compile(
    "歌|曲|专辑|电影|影片|剧|小说|著|书|诗|作品|游戏|动[画漫]|漫画|节目|杂志|期刊|报纸|角色|》"
)
_TYPE_SEPARATOR = re.compile(r"[、,;/|，；]")


class ContextFeatures(NamedTuple):
    """Character n-grams adjacent to a mention, close to it, and anywhere in its sentence."""

    adjacent: frozenset[str]
    local: frozenset[str]
    sentence: frozenset[str]


@lru_cache(maxsize=500)
def extract_context_features(mention: Mention) -> ContextFeatures:
    """Return the context n-grams of `mention`, with digits normalized to 0."""
    if not (mention.before or mention.after):
        return ContextFeatures(frozenset(), frozenset(), frozenset())
    before = "^" + _DIGITS.sub("0", normalize_text(mention.before[-WINDOW_CHARACTERS:]))
    after = _DIGITS.sub("0", normalize_text(mention.after[:WINDOW_CHARACTERS])) + "$"
    adjacent = [f"{before[-size:]}<" for size in (1, 2, 3)]
    adjacent += [f">{after[:size]}" for size in (1, 2, 3)]
    local = [f"{ngram}<" for ngram in _extract_ngrams(before[-6:])]
    local += [f">{ngram}" for ngram in _extract_ngrams(after[:8])]
    return ContextFeatures(
        frozenset([*adjacent, f"{before[-1]}<>{after[0]}"]),
        frozenset(local),
        frozenset(_extract_ngrams(before) + _extract_ngrams(after)),
    )


def _extract_ngrams(text: str) -> list[str]:
    return [*text, *map(str.__add__, text, text[1:], strict=False)]


class NilClassifier:
    """Naive Bayes on whether a name refers to its entity: 新希望 is a company or a hope."""

    def __init__(self) -> None:
        self._class_counts = [0, 0]  # linked, NIL
        self._ngram_counts = [
            [Counter[str]() for _ in ContextFeatures._fields] for _ in self._class_counts
        ]

    def update_counts(self, features: ContextFeatures, is_nil: bool, delta: int) -> None:
        """Add `delta` to the counts of the context `features` in the class `is_nil`."""
        self._class_counts[is_nil] += delta
        for counts, ngrams in zip(self._ngram_counts[is_nil], features, strict=True):
            (counts.update if delta > 0 else counts.subtract)(ngrams)

    def compute_features(self, features: ContextFeatures) -> list[float]:
        """Return the NIL rate, followed by the NIL log odds of each n-gram set of `features`."""
        linked, nil = self._class_counts
        rate = (nil + 0.5) / (linked + nil + 1)
        # Shrink the log odds until both classes have enough examples.
        reliability = min(linked, nil) / (min(linked, nil) + 10)
        result = [nil / (linked + nil + 10)]
        for ngrams, links, nils in zip(features, *self._ngram_counts, strict=True):
            logits = [
                math.log((nils[ngram] / rate + 2) / (links[ngram] / (1 - rate) + 2))
                for ngram in ngrams
            ]
            result.append(reliability * math.fsum(logits) / math.sqrt(len(logits) or 1))
        return result

    def compute_overlaps(
        self, query: frozenset[str], contexts: Iterable[frozenset[str]]
    ) -> list[float]:
        """Return the IDF-weighted fraction of the `query` n-grams in each of `contexts`."""
        linked, nil = (ngrams[-1] for ngrams in self._ngram_counts)
        total = sum(self._class_counts) + 2
        weights = {ngram: math.log(total / (linked[ngram] + nil[ngram] + 1)) for ngram in query}
        norm = math.fsum(weights.values()) or 1
        return [
            math.fsum([weights[ngram] for ngram in query & context]) / norm for context in contexts
        ]


def get_context_text(mention: Mention) -> str:
    """Return the normalized context of `mention`, without the mention itself."""
    text = f"{mention.before[-WINDOW_CHARACTERS:]} {mention.after[:WINDOW_CHARACTERS]}"
    return normalize_text(text).lower()


def extract_terms(text: str) -> set[str]:
    """Return the Chinese character bigrams and Latin words of `text`."""
    return {bigram or word for bigram, word in _WORDS.findall(normalize_text(text).lower())}


def score_term_overlaps(words: set[str], texts: Sequence[str]) -> list[float]:
    """Return the overlap of each of `texts` with `words`, discounting common words."""
    if not words:
        return [0.0] * len(texts)
    pattern = re.compile(f"(?=({'|'.join(sorted(words))}))")
    matches = {text: set(pattern.findall(normalize_text(text).lower())) for text in set(texts)}
    counts = Counter(word for shared in matches.values() for word in shared)
    scores = {
        text: math.log1p(math.fsum([counts[word] ** -0.5 for word in shared]))
        for text, shared in matches.items()
    }
    return [scores[text] for text in texts]


def is_title(mention: Mention) -> bool:
    """Return whether `mention` is in book title marks."""
    return mention.text.startswith("《") or mention.before.endswith("《")


def is_creative_work(description: str) -> bool:
    """Return whether `description` ends like that of a song, book, film or character."""
    return bool(_CREATIVE_WORK.search(description[-6:]))


def compare_label_to_type(label: str, entity_type: str) -> int:
    """Return 1 if `label` and `entity_type` share a category, -1 if not, and 0 if unknown."""
    label = normalize_text(label).casefold().split(".")[0]  # as in PER.NAM
    types = [part.strip() for part in _TYPE_SEPARATOR.split(normalize_text(entity_type).casefold())]
    if not label or not entity_type:
        return 0
    if label in types:
        return 1
    category, categories = _get_category(label), set(map(_get_category, types)) - {None}
    return 0 if not category or not categories else 1 if category in categories else -1


def _get_category(name: str) -> str | None:
    match = _CATEGORY.fullmatch(name)
    return match.lastgroup if match else None
