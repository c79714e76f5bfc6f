"""A second connection imports the same file while the first import is still hidden."""

import pytest

from annotator.cli.console import open_or_create_project
from annotator.errors import UserError
from annotator.importing import import_files
from annotator.linking.knowledge_base_import import import_knowledge_base
from annotator.project import Project


def run_overlapping(project_builder, import_function, path, task_name):
    """Return the result of the import that started first, and of the one that finished first."""
    inner_results = []

    def import_once(task, done, total):
        if task == task_name and done == total and not inner_results:
            with Project(project_builder.project.path) as other:
                inner_results.append(import_function(other, [path]))

    return import_function(project_builder.project, [path], progress=import_once), inner_results[0]


def test_documents_are_stored_once(project_builder):
    path = project_builder.write_file(
        "a.jsonl", [{"text": "张三来了。", "label": [[0, 2, "人"]]}, {"text": "好。"}]
    )
    outer, inner = run_overlapping(project_builder, import_files, path, "Importing")
    assert (inner.documents, outer.documents, outer.duplicate_count) == (2, 0, 2)
    assert project_builder.get_texts() == ["张三来了。", "好。"]
    assert project_builder.get_mentions() == [("张三", "人")]


def test_failed_import_keeps_a_new_project_that_another_has_open(tmp_path):
    path = tmp_path / "new.annotator"
    with pytest.raises(UserError), open_or_create_project(path) as project:
        other = Project(path)
        import_files(project, [tmp_path / "missing.txt"])
    other.close()
    assert path.exists()


def test_entities_are_stored_once(project_builder):
    path = project_builder.write_file("a.csv", "id,name\nQ1,北京\n")
    outer, inner = run_overlapping(project_builder, import_knowledge_base, path, "Indexing")
    assert (inner.added_count, outer.added_count, outer.unchanged_count) == (1, 0, 1)
