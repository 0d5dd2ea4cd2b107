"""Segmentation of the field and its lines, by pixel IoU.

Methods import what they need when called, so that naming the track costs no import of numba.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from evaluator.splits.split import Catalogue, LocatedSplit, Split
from evaluator.tracks.protocol import Mask, Metric, Survey, Track, Upload

if TYPE_CHECKING:
    from evaluator.sandbox.model_side import ModelSide
    from evaluator.tracks.segmentation.masks import Masks
    from evaluator.tracks.segmentation.outcomes import SegmentationOutcomes


class SegmentationTrack:
    name = "segmentation"
    title = "Field and line segmentation"
    unit = "image"
    metrics: tuple[Metric, ...] = (
        Metric(
            "iou",
            "IoU",
            "Overlap of labelled and predicted pixels, averaged over images. "
            "An image with neither counts as 1, so even an empty file may earn some.",
        ),
        Metric(
            "pooled_iou",
            "Pooled IoU",
            "The same overlap over all pixels of all images at once. Large images and areas weigh more.",
        ),
    )
    default_metric = "iou"
    rules: tuple[str, ...] = ("paper",)
    label_guide: tuple[str, ...] = (
        "Every pixel is background, field or lines. Lines are part of the field, so a pixel marked as lines "
        "counts for both classes. In real images the field goes on under robots and balls, and lines do not. "
        "In simulated ones, whatever hides the ground is background.",
        "Send a zip with one PNG for each image, with the image's name and size. Background, lines and field "
        "are 0, 1 and 2, or 0, 127 and 255. COCO results with run-length masks, as in the example, work too. "
        "An image without a mask counts as all background.",
    )
    example_prediction = (
        "[\n"
        '  {"image_id": "frame1.png", "category_name": "field",\n'
        '   "segmentation": {"size": [480, 640], "counts": [0, 307200]}},\n'
        '  {"image_id": "frame1.png", "category_name": "lines",\n'
        '   "segmentation": {"size": [480, 640], "counts": [151200, 4800, 151200]}}\n'
        "]\n"
    )

    @property
    def models(self) -> ModelSide:
        from evaluator.sandbox.image_models import ImageModels
        from evaluator.tracks.segmentation.answers import MaskRecorder

        return ImageModels(MaskRecorder)

    def read_split(self, path: Path) -> LocatedSplit:
        from evaluator.tracks.segmentation.labels import read_segmentations

        return read_segmentations(path, self.name)

    def read_predictions(self, upload: Upload, catalogue: Catalogue) -> Masks:
        from evaluator.tracks.segmentation.reading import read_masks

        return read_masks(upload, catalogue)

    def no_predictions(self) -> Masks:
        from evaluator.tracks.segmentation.masks import Masks

        return Masks()

    def judge(self, split: Split, predictions: Masks, rules: str) -> SegmentationOutcomes:
        from evaluator.tracks.segmentation.outcomes import SegmentationOutcomes

        return SegmentationOutcomes(split, predictions)

    def second_opinion(
        self, split: Split, predictions: Masks, mask: Mask
    ) -> dict[str, dict[str, float | None]]:
        from evaluator.tracks.segmentation.checks import pycocotools_scores

        return pycocotools_scores(split, predictions, mask)

    def fingerprint(self, predictions: Masks) -> NDArray[np.uint64]:
        from evaluator.tracks.segmentation.checks import fingerprint

        return fingerprint(predictions)

    def survey(self, split: Split, mask: Mask, grid: tuple[int, int]) -> Survey:
        from evaluator.tracks.segmentation.survey import survey

        return survey(split, mask, grid)

    def warm_up(self) -> None:
        from evaluator.scorecard import rehearse
        from evaluator.splits.image_entries import ImageEntry, tabulate_images
        from evaluator.tracks.segmentation import reading  # noqa: F401
        from evaluator.tracks.segmentation.labels import with_labels
        from evaluator.tracks.segmentation.tiles import pack_mask
        from evaluator.tracks.segmentation.values import CLASSES

        masks = self.no_predictions()
        masks.put(0, (1, 1), pack_mask(np.ones((1, 1), np.uint8))[0])
        images, _ = tabulate_images([ImageEntry("a", 1, 1, 1)])
        split = with_labels(Split(self.name, images, CLASSES, {}), masks)
        rehearse(self, split, masks)


TRACK: Track = SegmentationTrack()
