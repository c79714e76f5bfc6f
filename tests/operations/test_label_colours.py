"""The default colours of new labels."""

from annotator.operations.labels import PALETTE, add_label
from annotator.project import Project


def test_labels_added_singly_cycle_through_the_palette(tmp_path):
    with Project(tmp_path / "项目.annotator", create=True) as project:
        for index in range(2 * len(PALETTE)):
            add_label(project, f"标签{index}")
        assert [label.colour for label in project.labels()] == [*PALETTE, *PALETTE]
