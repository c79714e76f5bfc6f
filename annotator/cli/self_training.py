"""Commands for self-training, and for listing and rolling back model checkpoints."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from annotator.cli.console import format_count, print_status, show_progress
from annotator.cli.options import JsonOption, LayerOption

app = typer.Typer()


@app.command("self-train")
def self_train(project: Path, layer: LayerOption = None) -> None:
    """Fit the models, and let them learn from the unreviewed text too if that does no harm."""
    from annotator.project import Project
    from annotator.training import model_versions, self_training

    with Project(project) as opened_project, show_progress() as progress:
        checkpoints = self_training.run_self_training(opened_project, layer, progress)
        versions = model_versions.list_model_versions(opened_project)
    active_versions = {version.layer: version for version in versions if version.live}
    for checkpoint in checkpoints:
        is_self_trained = active_versions[checkpoint.layer].is_self_trained
        kind = "self-trained model" if is_self_trained else "plain fit"
        baseline, *rounds = checkpoint.rounds
        if rounds:
            print_status(
                f"{checkpoint.layer}: held-out F1 went from {100 * baseline.score:.1f} to "
                f"{100 * rounds[-1].score:.1f} in {format_count(len(rounds), 'round')}. "
                f"The {kind} is in use."
            )
        else:
            print_status(
                f"{checkpoint.layer}: too little unreviewed text to learn from, or too few "
                f"reviewed spans to judge by. The {kind} is in use."
            )
    if not checkpoints:
        print_status("Another model went into use meanwhile, and stays.")


@app.command()
def models(
    project: Path,
    layer: LayerOption = None,
    roll_back: Annotated[int | None, typer.Option(help="Go back to this version first.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the versions of the models, with their F1 on held-out reviewed text."""
    import orjson

    from annotator.project import Project
    from annotator.training import model_versions

    with Project(project) as opened_project:
        if roll_back is not None:
            changed_layer = model_versions.roll_back_model(opened_project, roll_back)
            print_status(f"{changed_layer}: version {roll_back} is in use.")
        versions = model_versions.list_model_versions(opened_project, layer)
    if as_json:
        print(orjson.dumps(versions, default=lambda value: value._asdict()).decode())
        return
    print("Version  Layer        Made              Kind          Sentences     F1  State")
    for version in versions:
        created = datetime.fromtimestamp(version.created_at).strftime("%Y-%m-%d %H:%M")
        kind = "self-trained" if version.is_self_trained else "fit"
        score = "" if version.score is None else f"{100 * version.score:.1f}"
        print(
            f"{version.id:7}  {version.layer:11}  {created}  {kind:12}  {version.reviewed:9}  "
            f"{score:>5}  {version.status}{', with an encoder' * version.encoded}"
        )
