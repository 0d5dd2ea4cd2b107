"""`torsobench split overlap`: is a new split really unseen?"""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluator.errors import Refused
from evaluator.text import printable
from torsobench.options import json_option
from torsobench.progress_bar import progress_bar

if TYPE_CHECKING:
    from curation.overlap import Overlap

_LISTED = 20
_images = click.Path(exists=True, path_type=Path)


@click.command(short_help="Find images that copy public ones.")
@click.argument("new", type=_images)
@click.argument("public", type=_images, nargs=-1, required=True)
@click.option(
    "--sheet", type=click.Path(dir_okay=False, path_type=Path), help="Draw the pairs into a new JPEG."
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Copy the split NEW into this new folder, without the images that matched.",
)
@json_option("every match")
def overlap(
    new: Path, public: tuple[Path, ...], sheet: Path | None, output: Path | None, as_json: bool
) -> None:
    """Find the images of NEW that copy a PUBLIC one: as it is, recompressed, resized or a frame later.

    Each is a split or a folder of images. Exits with 1 if there are any.
    """
    import msgspec

    from curation.overlap import find_overlap, pair_sheet
    from curation.saving import new_file, new_folder
    from curation.subsets import folder_images, is_split, split_images, write_subset
    from curation.torso_file import TorsoFile

    if sheet and (os.path.lexists(sheet) or sheet.suffix.lower() not in (".jpg", ".jpeg")):
        raise Refused(f"{sheet} cannot be the sheet. Name a .jpg file that is not there yet.")
    labels = TorsoFile.read(new) if output or is_split(new) else None
    files = split_images(labels) if labels else folder_images(new)
    sides = (split_images(TorsoFile.read(path)) if is_split(path) else folder_images(path) for path in public)
    public_files = [file for side in sides for file in side.values()]
    with ExitStack() as stack:
        folder = stack.enter_context(new_folder(output)) if output else None
        found = find_overlap(files, public_files, progress_bar)
        click.echo(msgspec.json.encode(found._asdict()).decode() if as_json else _summary(found))
        if labels and folder:
            if not (unseen := files.keys() - {match.image for match in found.matches}):
                raise Refused(f"Every image of {new} is public, so there is nothing to write to {output}.")
            write_subset(labels, sorted(unseen), folder)
            click.echo(f"Copied the other {len(unseen):,} images into {output}", err=True)
    if sheet:
        new_file(sheet, pair_sheet(found.matches, files))
    raise click.exceptions.Exit(1 if found.matches else 0)


def _summary(found: "Overlap") -> str:
    from curation.overlap import likeness

    lines = [
        f"{len(found.matches):,} of {found.images:,} images match one of {found.public_images:,} public ones."
    ]
    lines += [
        f"  {printable(match.image)}  {printable(match.public, 1000)}  {likeness(match)}"
        for match in found.matches[:_LISTED]
    ]
    if len(found.matches) > _LISTED:
        lines.append(f"  and {len(found.matches) - _LISTED:,} more, which --json lists.")
    if found.featureless:
        lines.append(
            f"Too featureless to compare: {len(found.featureless):,}, such as "
            f"{printable(found.featureless[0])}. --json lists them."
        )
    return "\n".join(lines)
