"""Assign roles to the columns and keys of a knowledge base file, and build its entities."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache

from annotator.domain.knowledge_base import Entity, Fact
from annotator.formats.io.table_reader import normalize_heading
from annotator.messages import Message


class ColumnRole(StrEnum):
    """The meaning of a column or JSON key in a knowledge base file."""

    ID = "id"
    NAME = "name"
    ALIASES = "aliases"
    ENGLISH = "english"
    TYPE = "type"
    DESCRIPTION = "description"
    ATTRIBUTE = "attribute"
    SUBJECT = "subject"
    PREDICATE = "predicate"
    OBJECT = "object"
    IGNORE = "ignore"


type ColumnRoles = Mapping[str, ColumnRole]
"""The roles that the user assigned to columns or keys, by name or by 1-based number."""

# The first match applies. If two columns match the ID or name role, the earlier pattern wins.
_HEADINGS = [
    (ColumnRole.ID, "(entity|kb|subject|node|实[体體])?id|qid|ur[il]|iri|key|(唯一)?标识符?|主键"),
    (ColumnRole.ID, "(实[体體])?([编編][号號码碼]|代[码碼])|code"),
    (
        ColumnRole.ENGLISH,
        "english(name)?|en|(name|label)en|en(name|label)|[英外]文(名[称稱字]?|全称)?",
    ),
    (
        ColumnRole.ALIASES,
        "alias(es)?|synonyms?|altlabels?|aka|abbr(eviation)?s?|shortname|othernames?",
    ),
    (
        ColumnRole.ALIASES,
        "(中文|英文|实体)?([别別又俗简簡][名称稱]|[缩縮][写寫])|同[义義][词詞]|曾用名|其他名称",
    ),
    (
        ColumnRole.NAME,
        "(entity|canonical|standard)?name|entity|preflabel|(实[体體]|标准)?名[称稱]|实体名?|實體",
    ),
    (
        ColumnRole.NAME,
        "中文名[称稱字]?|姓名|名字|词条|术语|标准词|全[称稱名]|title|term|namezh|zhname|subject",
    ),
    (
        ColumnRole.TYPE,
        "(entity)?types?|category|class|kind|tags?|(实[体體])?[类類][型别別]|分[类類]|[标標][签籤]",
    ),
    (
        ColumnRole.DESCRIPTION,
        "desc(ription)?|summary|abstract|definition|描述|[简簡]介|[说說]明|摘要|定义|释义",
    ),
    (ColumnRole.IGNORE, "序[号號]|unnamed:0|"),
]
_PATTERNS = [(role, re.compile(pattern)) for role, pattern in _HEADINGS]
_NAME_LIKE_HEADING = re.compile(".+(名[称稱]|name)|label")
_TRIPLE_HEADINGS = {
    ColumnRole.SUBJECT: re.compile(
        "[实實][体體][1一a]?|[头頭][实實][体體]|主[语体]|subject|head|entity1?|source|from"
    ),
    ColumnRole.PREDICATE: re.compile(
        "[属屬]性名?|关系(类型|名称)?|關係|谓[语词]|predicate|rel(ation)?|attribute|property"
    ),
    ColumnRole.OBJECT: re.compile(
        "([属屬]性)?值|value|object|宾语|客体|([实實][体體][2二b]|尾[实實][体體]|tail|entity2|target|to)"
    ),
}
# Placeholders for an empty cell. Used as an ID, one would merge unrelated entities.
_NULL_VALUES = {
    *("NaN", "nan", "NULL", "null", "None", "\\N"),
    *("N/A", "n/a", "#N/A", "#REF!", "#DIV/0!"),
}
_NAME_SEPARATOR = re.compile(r"[|;；、，\n]|,(?! ?(?:Ltd|Inc|LLC|Jr)\b)", re.IGNORECASE)
_ENGLISH_NAME_SEPARATOR = re.compile(r"[|;；、\n]")
# Encyclopedia style: 苹果[蔷薇科果实].
_DISAMBIGUATED_NAME = re.compile(r"(.+?)(?:\[(.+)\]|[(（](.+)[)）])")


@lru_cache(maxsize=10_000)
def _classify_heading(name: str) -> tuple[int, ColumnRole]:
    """Return the rank and role of the first pattern that matches the heading `name`."""
    matches = (
        (rank, role)
        for rank, (role, pattern) in enumerate(_PATTERNS)
        if pattern.fullmatch(normalize_heading(name))
    )
    return next(matches, (len(_PATTERNS), ColumnRole.ATTRIBUTE))


def _find_triple_role(name: str) -> ColumnRole | None:
    heading = normalize_heading(name)
    return next(
        (role for role, pattern in _TRIPLE_HEADINGS.items() if pattern.fullmatch(heading)), None
    )


def is_heading(cell: str) -> bool:
    """Return whether `cell` is a recognized column heading."""
    if _find_triple_role(cell) or _NAME_LIKE_HEADING.fullmatch(normalize_heading(cell)):
        return True
    return _classify_heading(cell)[1] not in (ColumnRole.ATTRIBUTE, ColumnRole.IGNORE)


def assign_roles(header: Sequence[str], columns: ColumnRoles) -> list[ColumnRole]:
    """Return the role of each column of `header`: from `columns`, or else from its heading."""
    overrides = {normalize_heading(name): role for name, role in columns.items()}
    roles = [
        overrides.get(normalize_heading(name), overrides.get(str(number)))
        for number, name in enumerate(header, 1)
    ]
    triple_roles = [
        role or _find_triple_role(name) for role, name in zip(roles, header, strict=True)
    ]
    if _TRIPLE_HEADINGS.keys() <= set(triple_roles) and ColumnRole.NAME not in roles:
        return [triple_role or ColumnRole.IGNORE for triple_role in triple_roles]
    for index in sorted(range(len(header)), key=lambda index: _classify_heading(header[index])[0]):
        role = _classify_heading(header[index])[1]
        if (
            role is ColumnRole.ATTRIBUTE
            and ColumnRole.NAME not in roles
            and _NAME_LIKE_HEADING.fullmatch(normalize_heading(header[index]))
        ):
            role = ColumnRole.NAME
        elif normalize_heading(header[index]) == "label":
            role = ColumnRole.TYPE
        if role in (ColumnRole.ID, ColumnRole.NAME) and role in roles:
            role = ColumnRole.ALIASES if role is ColumnRole.NAME else ColumnRole.ATTRIBUTE
        roles[index] = roles[index] or role
    return [role or ColumnRole.IGNORE for role in roles]


def collapse_whitespace(text: str) -> str:
    """Return `text` stripped, with each run of whitespace replaced by one space."""
    return " ".join(text.split())


def build_entities(fields: Iterable[tuple[ColumnRole, str, str | list[str]]]) -> Iterator[Entity]:
    """Yield the entities of one row or record, whose `fields` are `(role, name, value)`.

    An entity's ID is empty if no field provides one. Raise `ValueError` if the fields are
    incomplete.
    """
    values_by_role: dict[ColumnRole, list[str]] = {}
    facts: list[Fact] = []
    is_relation = False
    for role, name, value in fields:
        if not value:
            continue
        if isinstance(value, str):
            is_name_list = role in (ColumnRole.ALIASES, ColumnRole.ENGLISH)
            value = _split_names(value, role) if is_name_list else [value]
        values = [text for item in value if (text := collapse_whitespace(item))]
        if role not in (ColumnRole.NAME, ColumnRole.SUBJECT):
            values = [item for item in values if item not in _NULL_VALUES]
        if role is ColumnRole.ATTRIBUTE:
            facts += [Fact(collapse_whitespace(name), item) for item in values]
        elif values:
            values_by_role.setdefault(role, []).extend(values)
        if role is ColumnRole.OBJECT:
            match = _TRIPLE_HEADINGS[role].fullmatch(normalize_heading(name))
            is_relation = bool(match and match[2])
    if not values_by_role.keys().isdisjoint(_TRIPLE_HEADINGS):
        subject, predicate = (
            values_by_role.get(role, [""])[0] for role in (ColumnRole.SUBJECT, ColumnRole.PREDICATE)
        )
        for target in values_by_role.get(ColumnRole.OBJECT, [""]):
            yield from convert_triple(subject, predicate, target, is_relation)
        return
    if ColumnRole.NAME not in values_by_role:
        raise ValueError(Message("the entity has no name"))
    name, *aliases = values_by_role[ColumnRole.NAME] + values_by_role.get(ColumnRole.ALIASES, [])
    yield Entity(
        values_by_role.get(ColumnRole.ID, [""])[0],
        name,
        tuple(dict.fromkeys(alias for alias in aliases if alias != name)),
        tuple(dict.fromkeys(values_by_role.get(ColumnRole.ENGLISH, ()))),
        "、".join(values_by_role.get(ColumnRole.TYPE, ())),
        " ".join(values_by_role.get(ColumnRole.DESCRIPTION, ())),
        tuple(dict.fromkeys(facts)),
    )


def _split_names(text: str, role: ColumnRole) -> list[str]:
    """Split the cell `text` into names. It may be a list as pandas saves it: ['a', 'b']."""
    if text.startswith("["):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return [str(name) for name in ast.literal_eval(text)]
    return (_ENGLISH_NAME_SEPARATOR if role is ColumnRole.ENGLISH else _NAME_SEPARATOR).split(text)


def convert_triple(
    subject: str, predicate: str, value: str, is_relation: bool = False
) -> Iterator[Entity]:
    """Yield the partial entities that a triple defines for `subject`.

    If `is_relation` is true, `value` is an entity too. Raise `ValueError` if `subject` or
    `predicate` is empty.
    """
    if not subject:
        raise ValueError(Message("the triple has no entity"))
    if not predicate:
        raise ValueError(Message("the triple has no attribute"))
    entity = Entity(subject)
    if sense := _DISAMBIGUATED_NAME.fullmatch(subject):
        yield Entity(subject, sense[1] if sense[2] else "", description=sense[2] or sense[3])
    role = _classify_heading(predicate)[1]
    if role in (ColumnRole.NAME, ColumnRole.ALIASES, ColumnRole.ENGLISH):
        names = (
            [value] if role is ColumnRole.NAME or value == subject else _split_names(value, role)
        )
        other_names = tuple(
            name for name in map(collapse_whitespace, names) if name and name != subject
        )
        if role is ColumnRole.ENGLISH:
            yield entity._replace(english=other_names)
        else:
            yield entity._replace(aliases=other_names)
    elif role is ColumnRole.TYPE:
        yield entity._replace(type=value)
    elif role is ColumnRole.DESCRIPTION:
        yield entity._replace(description=value)
    else:
        yield entity._replace(facts=(Fact(predicate, value),) if value else ())
        if is_relation and value:
            yield Entity(value)


def assign_missing_ids(entities: Iterable[Entity]) -> Iterator[Entity]:
    """Yield `entities`, using the name as the ID of each entity that has none.

    If entities with one name differ in type or description, append that to the ID. The IDs then do
    not depend on the row order, so they are stable across imports.
    """
    entities_by_name: dict[str, list[Entity]] = {}
    for entity in entities:
        if entity.id:
            yield entity
        else:
            entities_by_name.setdefault(entity.name, []).append(entity)
    for name, namesakes in entities_by_name.items():
        senses = [namesake.type for namesake in namesakes]
        distinct_senses = {(namesake.type, namesake.description) for namesake in namesakes}
        if len(set(senses)) < len(distinct_senses):
            senses = [
                collapse_whitespace(f"{namesake.type} {namesake.description}")
                for namesake in namesakes
            ]
        for entity, sense in zip(namesakes, senses, strict=True):
            yield entity._replace(
                id=f"{name}（{sense}）" if len(distinct_senses) > 1 and sense else name
            )
