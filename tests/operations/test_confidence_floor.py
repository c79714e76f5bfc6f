"""The confidence floor in the Python API, on the command line and in packets."""

import math

import pytest
from typer.testing import CliRunner

import annotator
from annotator.cli import app
from annotator.importing import import_records
from annotator.operations.labels import set_enabled_layers
from annotator.storage.packets import reduce_to_packet

TEXT = "王小明在北京工作，老李头去了张家湾和新华书店。"


@pytest.fixture
def project(tmp_path):
    with annotator.Project(tmp_path / "项目.annotator", create=True) as project:
        import_records(project, [annotator.Record(TEXT)])
        yield project


def test_tag_omits_suggestions_below_the_floor_until_undo(project):
    set_enabled_layers(project, {annotator.Layer.ENTITIES})
    (unfiltered,) = annotator.tag(TEXT, project)
    least, second, *_ = sorted(unfiltered.spans, key=lambda span: span.confidence)
    annotator.set_confidence_floor(project, second.confidence)
    (filtered,) = annotator.tag(TEXT, project)
    assert set(filtered.spans) == set(unfiltered.spans) - {least}
    project.undo()
    assert project.get_confidence_floor() is None
    assert annotator.check(project.path) == []


@pytest.mark.parametrize("floor", [-0.1, 60, math.nan])
def test_floor_outside_the_unit_interval_is_an_error(project, floor):
    with pytest.raises(annotator.UserError, match="between 0 and 1"):
        annotator.set_confidence_floor(project, floor)


def test_command_sets_prints_and_removes_the_floor(project):
    for arguments, expected_output in ((["0.6"], "0.6\n"), ([], "0.6\n"), (["--off"], "")):
        result = CliRunner().invoke(app, ["confidence-floor", str(project.path), *arguments])
        assert (result.exit_code, result.stdout) == (0, expected_output)
    assert project.get_confidence_floor() is None


def test_blind_packet_keeps_the_floor(project):
    annotator.set_confidence_floor(project, 0.6)
    with project.database.begin_write() as connection:
        reduce_to_packet(connection, "甲", [1], blind=True)
    assert project.get_confidence_floor() == 0.6
