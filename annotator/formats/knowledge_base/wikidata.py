"""Read the items of a Wikidata JSON dump or API response."""

from collections.abc import Iterator
from typing import Any

from annotator.domain.knowledge_base import Entity, Fact
from annotator.formats.knowledge_base import languages
from annotator.messages import Message

# An item refers to properties and classes by ID only. These are the most common ones.
_PROPERTY_NAMES = {
    "P17": "国家",
    "P19": "出生地",
    "P27": "国籍",
    "P31": "属于",
    "P36": "首都",
    "P50": "作者",
    "P106": "职业",
    "P108": "雇主",
    "P112": "创办者",
    "P131": "所在行政区",
    "P159": "总部",
    "P176": "制造商",
    "P279": "上级分类",
    "P361": "从属于",
    "P527": "组成部分",
    "P749": "母机构",
}
_CLASS_NAMES = {
    "Q5": "人物",
    "Q515": "城市",
    "Q6256": "国家",
    "Q3918": "大学",
    "Q11424": "电影",
    "Q43229": "组织",
    "Q783794": "公司",
    "Q4830453": "企业",
}


def extract_items(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the Wikidata items that `record` is or, as an API response, contains."""
    response_entities = record.get("entities")
    items = response_entities.values() if isinstance(response_entities, dict) else [record]
    return list(filter(_is_entity, items))


def _is_entity(record: Any) -> bool:
    return isinstance(record, dict) and (
        isinstance(record.get("labels"), dict) or "claims" in record
    )


def read_entities(record: dict[str, Any]) -> Iterator[Entity]:
    """Yield the entity for `record`, or nothing for a property, lexeme or unlabelled item.

    Raise `ValueError` if `record` is malformed.
    """
    if record.get("type", "item") != "item":
        return
    try:
        texts = (_get_tagged_texts(record, part) for part in ("labels", "aliases", "descriptions"))
        entity = languages.build_entity(str(record["id"]), *texts)
        facts = dict.fromkeys(_iter_facts(record.get("claims") or {}))
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(Message("not a valid entity of a Wikidata dump")) from error
    classes = (fact.target for fact in facts if fact.predicate == _PROPERTY_NAMES["P31"])
    entity_type = "、".join(
        _CLASS_NAMES[class_id] for class_id in classes if class_id in _CLASS_NAMES
    )
    if entity.name:
        yield entity._replace(type=entity_type, facts=tuple(facts))


def _get_tagged_texts(record: dict[str, Any], key: str) -> list[languages.TaggedText]:
    return [
        (language, text if isinstance(text, str) else text["value"])
        for language, texts in (record.get(key) or {}).items()  # An empty mapping is written as [].
        for text in (texts if isinstance(texts, list) else [texts])
    ]


def _iter_facts(claims: dict[str, Any]) -> Iterator[Fact]:
    for property_id, statements in claims.items():
        for statement in statements:
            value = statement["mainsnak"].get("datavalue", {}).get("value")
            is_item = isinstance(value, dict) and value.get("entity-type") == "item"
            if is_item and statement.get("rank") != "deprecated":
                target = value.get("id") or f"Q{value['numeric-id']}"
                yield Fact(_PROPERTY_NAMES.get(property_id, property_id), target, literal=False)
