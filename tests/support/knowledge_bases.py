"""Fixtures for projects with a knowledge base."""

import json

import pytest

from annotator import importing
from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.linking.knowledge_base_import import import_knowledge_base
from annotator.paths import RESOURCES


@pytest.fixture
def demo_project(project):
    import_knowledge_base(project, [RESOURCES / "demo" / "graph.jsonl"])
    return project


@pytest.fixture
def import_entities(project, tmp_path):
    """A function that imports entities from JSON records."""

    def import_entities(*records, **options):
        path = tmp_path / "graph.jsonl"
        path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        return import_knowledge_base(project, [path], **options)

    return import_entities


@pytest.fixture
def add_document(project):
    """A function that adds `text` with a span at each `name`, returning its ID and spans."""

    def add_document(text, name, label="ORG"):
        starts = [offset for offset in range(len(text)) if text.startswith(name, offset)]
        spans = [Span(offset, offset + len(name), label) for offset in starts]
        importing.import_records(project, [Record(text, tuple(spans))])
        return project.list_document_ids()[-1], spans

    return add_document
