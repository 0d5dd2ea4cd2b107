"""A zip of masks to the full scorecard, against decoding those PNG files and nothing else.

The masks are synthetic, with frayed edges as real ones have. The labels are packed beforehand.
"""

import argparse
import io
import tempfile
import tracemalloc
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.timing import best_times, print_target, print_times
from curation.scenes.render import render
from curation.scenes.sampling import SCENARIOS, sample_scene
from curation.scenes.venues import VENUES
from evaluator.splits.image_entries import ImageEntry, tabulate_images
from evaluator.splits.split import Catalogue, Split
from evaluator.threads import THREADS, in_batches
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from evaluator.tracks.segmentation.labels import with_labels
from evaluator.tracks.segmentation.masks import Masks
from evaluator.tracks.segmentation.tiles import pack_mask
from evaluator.tracks.segmentation.values import CLASSES, LabelMap
from torsobench.whole_scorecard import scorecard_of

TRACK = get_track("segmentation")
SIZE = WIDTH, HEIGHT = 640, 480
SCENES = 20


def saved_by_pillow(values: LabelMap, mode: str) -> bytes:
    file = io.BytesIO()
    Image.fromarray(values).convert(mode).save(file, "png")
    return file.getvalue()


FORMS: dict[str, Callable[[LabelMap], bytes]] = {
    "grey from OpenCV": lambda values: cv2.imencode(".png", values)[1].tobytes(),
    "grey from Pillow": partial(saved_by_pillow, mode="L"),
    "RGB as in TORSO-21": lambda values: saved_by_pillow(np.array([0, 127, 255], np.uint8)[values], "RGB"),
}


def frayed(values: LabelMap, rng: np.random.Generator) -> LabelMap:
    places = np.indices((HEIGHT, WIDTH))[::-1] + rng.normal(0, 0.6, (2, HEIGHT, WIDTH))
    return cv2.remap(values, *places.astype(np.float32), cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def split_of(labels: Sequence[LabelMap], count: int) -> Split:
    entries = [ImageEntry(f"{row}-a.png", row, *SIZE, {"Location": row % 12}) for row in range(count)]
    packed, masks = [pack_mask(values)[0] for values in labels], Masks()
    for row in range(count):
        masks.put(row, SIZE, packed[row % SCENES])
    return with_labels(Split(TRACK.name, tabulate_images(entries)[0], CLASSES, {}), masks)


def decode(pngs: Sequence[bytes]) -> None:
    for png in pngs:
        cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)


def compare(split: Split, form: str, distinct: Sequence[bytes], upload: Upload) -> None:
    pngs = [distinct[row % SCENES] for row in range(len(split.images))]
    with zipfile.ZipFile(upload.path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, png in zip(split.images.names, pngs, strict=True):
            archive.writestr(name, png)

    def unzip_and_decode() -> None:
        with zipfile.ZipFile(upload.path) as archive:
            in_batches(lambda batch: decode([*map(archive.read, batch)]), archive.infolist())

    times = best_times(
        {
            "torsobench: zip to scorecard": lambda: scorecard_of(TRACK, split, upload, TRACK.rules[0]),
            "OpenCV: decoding from the zip": unzip_and_decode,
            "OpenCV: decoding from memory": lambda: in_batches(decode, pngs),
        }
    )
    print_times(f"{len(pngs):,} masks, {form}, {THREADS} threads", times)
    ours, from_zip, from_memory = times.values()
    print_target("Against decoding from the zip", ours / from_zip, at_most=1.25)
    print_target("Against decoding from memory", ours / from_memory, at_most=1.25)


def print_memory(split: Split, upload: Upload) -> None:
    tracemalloc.start()
    masks = TRACK.read_predictions(upload, Catalogue(split.images, split.classes))
    TRACK.judge(split, masks, TRACK.rules[0])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"  Reading and judging allocate at most {peak / 1e6:.1f} MB.")
    print(f"  The packed labels take {split.labels['masks'].nbytes / 1e6:.1f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1570, help="the usual number of masks")
    usual = parser.parse_args().count
    rng = np.random.default_rng(0)
    scenes = (
        sample_scene(rng, VENUES[n % len(VENUES)], SCENARIOS[n % len(SCENARIOS)], SIZE) for n in range(SCENES)
    )
    exact = [render(scene, rng).field_mask() for scene in scenes]
    labels, predictions = ([frayed(values, rng) for values in exact] for _ in range(2))
    with tempfile.TemporaryDirectory() as folder:
        upload = Upload(Path(folder, "masks.zip"), "masks.zip")
        for count, forms in ((usual, list(FORMS)), (10 * usual, list(FORMS)[:1])):
            split = split_of(labels, count)
            for form in forms:
                compare(split, form, [*map(FORMS[form], predictions)], upload)
                if form == forms[0]:
                    print_memory(split, upload)


if __name__ == "__main__":
    main()
