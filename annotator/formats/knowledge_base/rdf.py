"""Read entities from Turtle and its subset N-Triples. Each labelled subject is an entity."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rdflib import RDF, Graph, Literal, URIRef
from rdflib.plugins.parsers.notation3 import BadSyntax

from annotator.domain.knowledge_base import Entity, Fact
from annotator.errors import UserError
from annotator.formats.io.file_errors import format_location
from annotator.formats.knowledge_base.fields import collapse_whitespace
from annotator.formats.knowledge_base.languages import TaggedText, build_entity, get_preferred_text

# Local names, which SKOS, RDFS, schema.org, FOAF and Dublin Core share.
_LABEL_PREDICATES = ("prefLabel", "label", "name", "title")
_ALIAS_PREDICATES = ("altLabel", "hiddenLabel", "alternateName", "hasExactSynonym", "alias")
_DESCRIPTION_PREDICATES = ("definition", "description", "comment", "abstract", "scopeNote")
_TEXT_PREDICATES = _LABEL_PREDICATES + _ALIAS_PREDICATES + _DESCRIPTION_PREDICATES
_SCHEMA_TYPE = re.compile(r"http://www\.w3\.org/.*#(\w*Property|Ontology|ConceptScheme)")

_BASE_IRI = "graph:/"  # Otherwise relative IRIs would include the file's directory.


def read_entities(path: Path, lines: Iterable[str]) -> Iterator[Entity]:
    """Yield the entities in `lines`. Raise `UserError`, naming `path`, for invalid syntax."""
    graph = _parse_turtle(path, "".join(lines))
    literals: dict[str, dict[str, list[TaggedText]]] = {}
    links: dict[str, list[tuple[str, str]]] = {}
    for subject, predicate, value in sorted(graph, key=lambda triple: tuple(map(str, triple))):
        if isinstance(subject, URIRef) and isinstance(value, Literal):
            tagged = value.language or "", str(value)
            literals.setdefault(str(subject), {}).setdefault(str(predicate), []).append(tagged)
        elif isinstance(value, URIRef):
            links.setdefault(str(subject), []).append((str(predicate), str(value)))

    def get_literals(iri: str, local_names: tuple[str, ...]) -> list[TaggedText]:
        by_predicate = literals.get(iri, {}).items()
        return [
            text
            for local_name in local_names
            for name, values in by_predicate
            if _get_local_name(name) == local_name
            for text in values
        ]

    def get_label(iri: str) -> str:
        label = get_preferred_text(get_literals(iri, _LABEL_PREDICATES))
        return label or _get_local_name(iri)

    for iri, attributes in literals.items():
        entity = build_entity(
            iri.removeprefix(_BASE_IRI),
            get_literals(iri, _LABEL_PREDICATES),
            get_literals(iri, _ALIAS_PREDICATES),
            get_literals(iri, _DESCRIPTION_PREDICATES),
        )
        types = [target for predicate, target in links.get(iri, ()) if predicate == str(RDF.type)]
        if not entity.name or any(map(_SCHEMA_TYPE.fullmatch, types)):
            continue
        facts = [
            Fact(get_label(predicate), target.removeprefix(_BASE_IRI), literal=False)
            for predicate, target in links.get(iri, ())
            if predicate != str(RDF.type)
        ]
        facts += [
            Fact(get_label(predicate), collapse_whitespace(get_preferred_text(values)))
            for predicate, values in attributes.items()
            if _get_local_name(predicate) not in _TEXT_PREDICATES and get_preferred_text(values)
        ]
        type_names = [
            get_label(type_iri)
            for type_iri in types
            if not type_iri.startswith("http://www.w3.org/")
        ]
        yield entity._replace(type="、".join(type_names), facts=tuple(dict.fromkeys(facts)))


def _parse_turtle(path: Path, text: str) -> Graph:
    # rdflib logs a traceback for each invalid date.
    logging.getLogger("rdflib").setLevel(logging.ERROR)
    try:
        return Graph().parse(
            data=re.sub(r"\r\n?", "\n", text) + "\n", format="turtle", publicID=_BASE_IRI
        )
    except BadSyntax as error:
        diagnostic = re.search(r"Bad syntax \((.*)\) at", str(error))
        raise UserError(
            "{location}: not valid Turtle or N-Triples{diagnostic}.",
            location=format_location(path, error.lines + 1),
            diagnostic=f" ({diagnostic[1]})" if diagnostic else "",
        ) from error
    except (AssertionError, IndexError, ValueError) as error:
        raise UserError(
            "{path}: not valid Turtle or N-Triples. It may be truncated.", path=path
        ) from error


def _get_local_name(iri: str) -> str:
    return re.split("[#/]", iri)[-1]
