"""`torsobench split select`: the TORSO-21 paper's diversity selection."""

import filecmp
import json
import math
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluator.errors import Refused
from torsobench.options import json_option

if TYPE_CHECKING:
    from curation.torso_file import TorsoFile
    from reference_models.autoencoder.embedding import Embedding


def _finite(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("give a finite number.")
    return value


@click.command(
    context_settings={"show_default": True}, short_help="Thin a split to a diverse choice of its images."
)
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@click.option("--count", type=click.IntRange(1), help="Keep exactly this many, outliers included.")
@click.option(
    "--distance",
    type=click.FloatRange(0),
    callback=_finite,
    help="Or drop what is this close to a kept image in the latent space.",
)
@click.option(
    "--sigmas",
    type=click.FloatRange(0),
    default=1.64,
    callback=_finite,
    help="Keep every image whose reconstruction error is over this many deviations above the mean.",
)
@click.option(
    "--besides",
    type=click.Path(exists=True, path_type=Path),
    metavar="SPLIT",
    help="For a further batch: choose what this split does not show yet.",
)
@click.option(
    "--network",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use the autoencoder of an earlier selection, and train none.",
)
@click.option("--steps", type=click.IntRange(1, 10**8), help="Batches to train on.  [default: 100 to 4,000]")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, help="For the training and the pruning.")
@json_option()
def select(
    source: Path,
    output: Path,
    count: int | None,
    distance: float | None,
    sigmas: float,
    besides: Path | None,
    network: Path | None,
    steps: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Copy a diverse choice of the split SOURCE's images into the new split OUTPUT.

    An autoencoder is trained on the images and saved as OUTPUT.autoencoder.pt. The same command resumes an
    interrupted training. SOURCE is left as it is.
    """
    if (count is None) == (distance is None):
        raise click.UsageError("Give either --count or --distance. If in doubt, start with --count.")
    if network and steps:
        raise click.UsageError("--network trains nothing. Leave out --steps.")
    from reference_models.pytorch import require_pytorch

    require_pytorch("Selecting images")
    from curation.diversity import select_by_count, select_by_distance
    from curation.saving import new_folder
    from curation.selection_record import FOLDER, write_record
    from curation.subsets import split_images, write_subset

    labels = _read(source)
    earlier = split_images(_read(besides)) if besides else {}
    # A new image may have the name of an earlier one.
    files = {f"{name} (earlier)": file for name, file in earlier.items()}
    files |= _choices(split_images(labels), earlier, count, source)
    given, choices = len(earlier), len(files) - len(earlier)
    with new_folder(output) as folder:
        network, (latents, errors) = _embedded(list(files.values()), output, network, steps, seed)
        if count:
            selection = select_by_count(latents, errors, count, sigmas=sigmas, seed=seed, given=given)
        else:
            selection = select_by_distance(
                latents, errors, distance or 0, sigmas=sigmas, seed=seed, given=given
            )
        kept = list(compress(files, selection.is_kept))
        if not kept:
            raise Refused(f"Every image is within that distance of one in {besides}. Give a smaller one.")
        write_subset(labels, kept, folder)
        write_record(selection, files, folder)
    outliers = int(selection.is_outlier.sum())
    figures = {"images": choices, "kept": len(kept), "outliers": outliers, "distance": selection.distance}
    click.echo(
        json.dumps(figures | {"error_limit": selection.error_limit, "network": str(network)})
        if as_json
        else f"Kept {len(kept):,} of {choices:,} images in {output}, {outliers:,} of them as outliers.\n"
        f"No dropped image is farther than {selection.distance:.3g} from a kept one.\n"
        f"Look at dropped.jpg and errors.png in {output / FOLDER}. To select again, give --network {network}"
    )


def _read(source: Path) -> "TorsoFile":
    from curation.subsets import is_split
    from curation.torso_file import TorsoFile

    if not is_split(source):
        raise Refused(f"{source} holds no annotations.yaml. Make a split with `torsobench split import`.")
    return TorsoFile.read(source)


def _choices(
    files: dict[str, Path], earlier: dict[str, Path], count: int | None, source: Path
) -> dict[str, Path]:
    choices = {
        name: file
        for name, file in files.items()
        if name not in earlier or not filecmp.cmp(file, earlier[name], shallow=False)
    }
    if not choices:
        raise Refused(f"The split of --besides has every image of {source}. Import more recordings.")
    if count and count > len(choices):
        images = "further images" if earlier else "images"
        raise Refused(f"{source} has only {len(choices):,} {images}. Give a --count of at most that.")
    return choices


def _embedded(
    files: list[Path], output: Path, network: Path | None, steps: int | None, seed: int
) -> tuple[Path, "Embedding"]:
    from reference_models.autoencoder.embedding import embed_with, train_and_embed

    output = output.resolve()
    if network:
        return network, embed_with(network, files, output.parent)
    checkpoint = output.with_name(f"{output.name}.autoencoder.pt")
    return checkpoint, train_and_embed(files, checkpoint, steps=steps, seed=seed)
