"""`torsobench baseline falls`."""

import json
from pathlib import Path

import click

from evaluator.errors import Refused
from evaluator.text import printable
from torsobench.options import json_option

_MODEL = click.Path(exists=True, path_type=Path)


@click.command(short_help="Find falls in a video or a folder of frames.")
@click.argument("frames", type=click.Path(exists=True, path_type=Path))
@click.option("--pose", required=True, type=_MODEL, help="A pose training's folder, or an ONNX submission.")
@click.option(
    "--action", required=True, type=_MODEL, help="An st-gcn training's folder, or an ONNX submission."
)
@json_option("`events` and `falls`")
def falls(frames: Path, pose: Path, action: Path, as_json: bool) -> None:
    """Find falls in FRAMES, a video or a folder of images: first the skeletons, then each robot's action.

    The models are not isolated, so run only your own.
    """
    from reference_models.action.falls import find_events, load_recogniser
    from reference_models.action.footage import read_footage
    from reference_models.pose.skeletons import skeletons_of

    try:
        recognise = load_recogniser(action)
    except Refused as refusal:
        raise Refused(f"--action {action}: {refusal}") from None
    events = find_events(skeletons_of(pose, read_footage(frames)), recognise)
    fallen = [event for event in events if event.is_fall]
    if as_json:
        listed = {"events": events, "falls": fallen}
        click.echo(json.dumps({key: [event._asdict() for event in found] for key, found in listed.items()}))
        return
    for robot, first, last, name, probability in events:
        click.echo(
            f"Robot {robot}, frames {first} to {last}: {printable(name or 'not sure')} ({probability:.2f})"
        )
    if events:
        click.echo(f"Falls: {len(fallen)}")
    else:
        click.echo("No robot was seen with 80% of its points in enough frames to tell what it does.")
