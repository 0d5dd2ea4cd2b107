"""`torsobench check`: the server's validation, at home and without labels."""

import json
from pathlib import Path

import click

from torsobench.options import classes_option, json_option


@click.command()
@click.argument("predictions", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--images",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The images.json of the phase.",
)
@classes_option
@json_option()
def check(predictions: Path, images: Path, classes: str | None, as_json: bool) -> None:
    """Validate predictions without labels, as the server will."""
    from evaluator.predictions.listing import read_listing
    from evaluator.tracks import get_track
    from evaluator.tracks.protocol import Upload

    track_name, catalogue = read_listing(images)
    found = get_track(track_name).read_predictions(Upload(predictions, str(predictions), classes), catalogue)
    if as_json:
        click.echo(
            json.dumps({"track": track_name, "predictions": len(found), "notices": list(found.notices)})
        )
        return
    click.echo(
        f"{predictions} is valid: {len(found):,} predictions for a split of {len(catalogue.images):,} images."
    )
    for notice in found.notices:
        click.echo(f"Notice: {notice}")
