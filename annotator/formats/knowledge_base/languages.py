"""Build an entity from multilingual labels, as RDF and Wikidata provide them."""

import re
from collections.abc import Iterable

from annotator.domain.knowledge_base import Entity
from annotator.formats.knowledge_base.fields import collapse_whitespace

type TaggedText = tuple[str, str]
"""A language tag, which may be empty, and a text."""

_LANGUAGE_PREFERENCE = re.compile(
    r"(zh-hans.*)|(zh-cn.*)|(zh)|(zh-(?:han|[a-z]{2}$).*)|()|(mul)|(en)|(en-.*)|(.*)"
)
_ENGLISH_RANK, _OTHER_LANGUAGE_RANK = 7, 9  # Group numbers in the pattern.
_STRAY_SPACE = re.compile("(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")


def _rank_by_language(texts: Iterable[TaggedText]) -> list[tuple[int, str]]:
    ranked = []
    for language, text in sorted(texts, key=lambda pair: pair[0]):
        match = _LANGUAGE_PREFERENCE.fullmatch(language.lower())
        if match and text.strip():
            rank = match.lastindex or _OTHER_LANGUAGE_RANK
            ranked.append((rank, _STRAY_SPACE.sub("", collapse_whitespace(text))))
    return sorted(ranked, key=lambda pair: pair[0])


def get_preferred_text(texts: Iterable[TaggedText]) -> str:
    """Return the Chinese text among `texts`, otherwise the English one, otherwise any."""
    return next((text for _, text in _rank_by_language(texts)), "")


def build_entity(
    entity_id: str,
    labels: list[TaggedText],
    aliases: list[TaggedText],
    descriptions: list[TaggedText],
) -> Entity:
    """Return entity `entity_id` with the Chinese and English names among `labels` and `aliases`.

    Its name is empty if both are empty. Its description is the preferred one of `descriptions`.
    """
    name = get_preferred_text(labels or aliases)
    rank_by_name = {
        text: rank for rank, text in reversed(_rank_by_language(labels + aliases)) if text != name
    }
    ranked_names = list(reversed(rank_by_name.items()))
    return Entity(
        entity_id,
        name,
        tuple(text for text, rank in ranked_names if rank < _ENGLISH_RANK),
        tuple(text for text, rank in ranked_names if _ENGLISH_RANK <= rank < _OTHER_LANGUAGE_RANK),
        description=get_preferred_text(descriptions),
    )
