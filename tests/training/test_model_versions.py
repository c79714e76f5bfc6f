import json
from dataclasses import replace

import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

from annotator import importing
from annotator.cli import app
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.errors import UserError
from annotator.storage.model_store import ModelCheckpoint, SelfTrainingRound, save_checkpoint
from annotator.storage.schema import model_parts
from annotator.training import model_updates, model_versions
from annotator.training.predictor import Predictor

ENTITIES = Layer.ENTITIES
SUPERVISED = ModelCheckpoint(ENTITIES, [], b"weights", 110)
ACCEPTED = replace(
    SUPERVISED, rounds=(SelfTrainingRound(1, 0, 0.7), SelfTrainingRound(0.9, 50, 0.8)), pool_size=82
)
REJECTED = replace(
    ACCEPTED, data=b"", rounds=(SelfTrainingRound(1, 0, 0.7), SelfTrainingRound(0.9, 50, 0.6))
)


def test_pruning_retains_all_scores_and_the_best_weights(project):
    for checkpoint in (
        ACCEPTED,
        replace(SUPERVISED, layer=Layer.TIME),
        SUPERVISED,
        SUPERVISED,
        REJECTED,
        SUPERVISED,
    ):
        save_checkpoint(project.database, checkpoint)
    versions = model_versions.list_model_versions(project, ENTITIES)
    assert [v.status for v in versions] == ["pruned", "kept", "pruned", "kept", "refused", "in use"]
    assert versions[1].score == 0.8
    with project.database.begin_read() as connection:
        assert connection.scalar(select(func.count()).select_from(model_parts)) == 4
    with pytest.raises(UserError, match="has no weights"):
        model_versions.roll_back_model(project, versions[2].id)
    for missing_id in (99, -1, 10**30):
        with pytest.raises(UserError, match="no model version"):
            model_versions.roll_back_model(project, missing_id)


def test_rollback_persists_until_enough_new_reviews(project, review_sentences):
    review_sentences(30)
    assert Predictor(project).get_layers_to_retrain() == [ENTITIES]
    model_updates.train(project, ENTITIES)
    model_versions.roll_back_model(project, 1)
    predictor = Predictor(project)
    assert (predictor.model_ids, predictor.get_example_count()) == ({ENTITIES: 1}, 140)
    assert (
        predictor.get_layers_to_retrain() == model_versions.get_layers_to_self_train(project) == []
    )
    review_sentences(30)
    assert Predictor(project).get_layers_to_retrain() == [ENTITIES]


def test_rollback_to_model_with_undone_data_forces_retraining(project, review_sentences):
    review_sentences(1)
    model_updates.train(project, ENTITIES)
    project.undo()
    project.undo()
    model_updates.train(project, ENTITIES)
    model_versions.roll_back_model(project, 2)
    predictor = Predictor(project)
    assert predictor.get_layers_to_retrain() == [ENTITIES]
    assert predictor.get_deferrable_layers() == []


@pytest.mark.parametrize(
    ("checkpoints", "is_due"),
    [
        ([], True),
        ([replace(SUPERVISED, sentence_count=99)], False),
        ([ACCEPTED], False),
        ([ACCEPTED, SUPERVISED], True),
        ([REJECTED, replace(SUPERVISED, sentence_count=120)], False),
        ([REJECTED, replace(SUPERVISED, sentence_count=140)], True),
    ],
)
def test_self_training_is_due_only_after_inputs_change(project, checkpoints, is_due):
    for checkpoint in checkpoints:
        save_checkpoint(project.database, checkpoint)
    assert model_versions.get_layers_to_self_train(project) == [ENTITIES] * is_due


def test_large_import_makes_self_training_due(project):
    save_checkpoint(project.database, REJECTED)
    importing.import_records(project, [Record("又来了一句。\n" * 100)])
    assert model_versions.get_layers_to_self_train(project) == [ENTITIES]


def test_cli_self_trains_lists_and_rolls_back(project):
    def run_cli(command, *options):
        return CliRunner().invoke(
            app, [command, str(project.path), *options], catch_exceptions=False
        )

    assert "The self-trained model is in use." in run_cli("self-train").stderr
    _, first, second = run_cli("models").stdout.splitlines()
    assert first.endswith("kept")
    assert "self-trained" in second
    assert second.endswith("in use")
    listed = json.loads(run_cli("models", "--roll-back", "1", "--json").stdout)
    assert [version["live"] for version in listed] == [True, False]
    assert listed[1]["rounds"][1]["taken"] > 0
