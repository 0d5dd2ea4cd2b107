"""`torsobench check`: the server's validation, at home and without labels."""

import json
from pathlib import Path

import click


@click.command()
@click.argument("predictions", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--images",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The images.json of the phase.",
)
@click.option(
    "--classes", metavar="LIST", help="Your class order from 0 (ball,robot) or numbers (1=ball,2=robot)."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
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
