"""Fixtures for a project and the copies of it that colleagues work in."""

import platformdirs
import pytest

from annotator import importing
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.operations import labels
from tests.support.project_builder import ProjectBuilder

TEXT = "张三在北京大学。李四去了上海。"


@pytest.fixture
def create_project(tmp_path, monkeypatch, open_builders):
    """A function that creates a project from texts or records."""
    monkeypatch.setattr(platformdirs, "user_config_path", lambda *a, **k: tmp_path / "config")

    def create_project(*documents, name="组长", stem="项目"):
        created = ProjectBuilder(tmp_path / f"{stem}.annotator", name, open_builders, 1)
        labels.set_enabled_layers(created.project, [Layer.ENTITIES])
        if documents:
            records = [
                Record(document) if isinstance(document, str) else document
                for document in documents
            ]
            importing.import_records(created.project, records)
        return created

    create_project.open = lambda path, name=None: ProjectBuilder(path, name, open_builders, 1)
    return create_project


@pytest.fixture
def main_project(create_project):
    return create_project(TEXT)


@pytest.fixture
def annotator_a(main_project):
    return (
        main_project.copy_for("甲")
        .review_sentence(0, (0, 2, "PER"), (3, 7, "ORG"))
        .review_sentence(1, (8, 10, "PER"))
    )


@pytest.fixture
def annotator_b(main_project):
    """A copy that differs from `annotator_a` only in the span on 北京大学."""
    return (
        main_project.copy_for("乙")
        .review_sentence(0, (0, 2, "PER"), (3, 5, "LOC"))
        .review_sentence(1, (8, 10, "PER"))
    )
