"""What a track supplies. The command line and the server know tracks only through this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from evaluator.splits.split import Catalogue, LocatedSplit, Split

if TYPE_CHECKING:
    from evaluator.sandbox.model_side import ModelSide
    from evaluator.scorecard_types import Details

Mask = NDArray[np.bool_]
"""Which images count, a flag per row."""
Weights = NDArray[np.float32]
"""How often each image counts, in whole numbers: a row per image and a column per weighting."""
Rows = NDArray[np.int64] | slice
"""Some of the images, in rising order."""
ALL_ROWS = slice(None)
Figures = NDArray[np.float64]
"""Indexed by class, metric and weighting. NaN where the weighting has no label of the class."""


class Metric(NamedTuple):
    """A column of the board: a fraction, and higher is better."""

    key: str
    label: str
    description: str


class Upload(NamedTuple):
    path: Path
    """A file or, on the command line, a folder."""
    name: str
    """What the team calls it. Messages use this and never the path."""
    classes: str | None = None
    """The team's own class order, as `--classes` takes it."""
    from_team: bool = True
    """False for a run's answers and an organizer's file, which may use ids that are secret from teams."""


BLANK_CANVAS = (720, 240)
"""The width and height on which shapes are drawn where a split has no pictures."""


class Shape(NamedTuple):
    """Something to draw over an image, in pixels. A box and an ellipse are given by two corners."""

    kind: Literal["box", "ellipse", "polygon", "point", "line", "mask", "skeleton"]
    points: Sequence[tuple[float, float]]
    """Of a skeleton, the two ends of each limb in turn."""
    class_name: str
    source: Literal["label", "prediction"]
    outcome: str
    """Such as "found", "missed" or "duplicate"."""
    correct: bool
    score: float | None = None
    stencil: str = ""
    """Of a mask: a PNG in base64 that fills the box between its two points, and is white where it applies."""
    repeats: bool = False
    """It shows the other side of another shape's mistake, and is none of its own."""


class Predictions(Protocol):
    @property
    def notices(self) -> Sequence[str]:
        """What the team should know about its file. Drawn from the file alone."""

    def __len__(self) -> int: ...


class Outcomes(Protocol):
    """The table that judging leaves. Every figure is a weighted sum over it."""

    def figures(self, weights: Weights, rows: Rows = ALL_ROWS) -> Figures:
        """`weights` has a row for each of `rows`, and the other images do not count.

        After a first call, which may finish the judging, it is called from several threads at once.
        """

    @property
    def stakes(self) -> NDArray[np.float64]:
        """By image, class and metric, the weight that the image has in the figure, such as its labels."""

    def label_counts(self, mask: Mask) -> NDArray[np.int64]:
        """Labels per class."""

    def details(self, mask: Mask, classes: Sequence[str], *, hidden: bool) -> Details:
        """The track's own tables, curves and hints. With `hidden`, nothing that singles out an image."""

    def mistakes(self, classes: Sequence[str]) -> NDArray[np.float64]:
        """How badly each image went, for finding the worst."""

    def shapes(self, row: int, classes: Sequence[str]) -> list[Shape]:
        """One image's labels and predictions."""


class Track(Protocol):
    name: str
    title: str
    unit: str
    """What pages call one of a split's rows, in the singular: "image" or "clip"."""
    metrics: tuple[Metric, ...]
    default_metric: str
    rules: tuple[str, ...]
    """The rule sets, the default first."""
    label_guide: tuple[str, ...]
    """What counts as a label, in a few paragraphs for a phase's page."""
    example_prediction: str
    """A tiny valid file, for a phase's page."""

    @property
    def models(self) -> ModelSide:
        """How a team's model is run on this track."""

    def read_split(self, path: Path) -> LocatedSplit:
        """Reads a labels file, or the folder that holds it."""

    def read_predictions(self, upload: Upload, catalogue: Catalogue) -> Predictions: ...

    def no_predictions(self) -> Predictions:
        """What an empty file holds. Its score is the floor of each metric."""

    def judge(self, split: Split, predictions: Any, rules: str) -> Outcomes: ...

    def second_opinion(
        self, split: Split, predictions: Any, mask: Mask
    ) -> dict[str, dict[str, float | None]]:
        """By class and metric, the figures that an outside library can recompute."""

    def fingerprint(self, predictions: Any) -> NDArray[np.uint64]:
        """Sorted, distinct, coarse hashes of the predictions: near-identical files share most of them."""

    def warm_up(self) -> None:
        """Loads compiled code, so that a worker's first job is as quick as the rest."""


class Survey(NamedTuple):
    """Where a split's labels are."""

    counts: NDArray[np.int64]
    """Labels, by image and class."""
    density: NDArray[np.float64]
    """By class, row and column of a grid over the image: how many labels cover that place, per image."""


@runtime_checkable
class HasSurvey(Protocol):
    """A track whose labels have a place in the image. The statistics of any other have totals alone."""

    def survey(self, split: Split, mask: Mask, grid: tuple[int, int]) -> Survey:
        """Of the masked images alone, on a grid of that width and height."""


@runtime_checkable
class HasClassFolders(Protocol):
    """A track whose labels are the folders that its files lie in."""

    def sample_files(self, root: Path) -> list[str]:
        """The files of its kind, by their paths from the split's folder."""


@runtime_checkable
class HasTasks(Protocol):
    """A track whose folder may hold several tasks, each a split with classes of its own."""

    def tasks_in(self, path: Path) -> Mapping[str, Sequence[str]]:
        """The tasks that the folder holds, with their classes."""

    def read_task(self, path: Path, task: str) -> LocatedSplit: ...
