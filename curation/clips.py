"""A NAO that walks, stands, kicks, falls, lies or gets up: as clips of skeletons, and as a film."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from numpy.random import Generator

from curation.drawing import Drawing
from curation.poses import NAO_VENUES, close_camera
from curation.scenes.camera import Floats, Orientation
from curation.scenes.figures import NAO, TEAM_COLOURS, Body, Figure
from curation.scenes.render import render
from curation.scenes.sampling import SCENARIOS, sample_scene
from curation.scenes.scene import Robot
from curation.scenes.skeleton import MOTIONS, Posture, posture_at
from curation.torso_layouts import write_jpeg
from evaluator.errors import Refused
from evaluator.text import quoted
from evaluator.tracks.action.skeletons import FRAMES, POINTS

_SIZE = (640, 480)
_POSED_MOMENTS = 10
"""Posing is slow, so a clip's other skeletons lie in straight lines between these."""
_HABIT = np.array(Posture(2, 2, 25, 8, *(8, 4, 8) * 2, *(3, 1, 3) * 2))
"""By how many degrees each joint may differ for a whole clip."""
_ESTIMATORS = {"good": (2.0, 0.01), "fair": (5.0, 0.05), "poor": (9.0, 0.11)}
"""The error of a point in pixels, and the share of points that are missed."""


def write_clip_split(
    folder: Path, *, count: int, seed: int, on_image: Callable[[], None] | None = None
) -> Path:
    """The clips go to the motions' folders in turn, with the faults of a pose estimator."""
    motions = list(MOTIONS)
    drawing = Drawing.of_class_folders(folder, motions, count, seed)

    def draw(rng: Generator, index: int, stem: str) -> None:
        motion, quality = motions[index % len(motions)], list(_ESTIMATORS)[rng.integers(len(_ESTIMATORS))]
        figures = _performance(rng, motion, _POSED_MOMENTS)
        camera = close_camera(rng, figures[_POSED_MOMENTS // 2], _SIZE)
        posed = np.array([camera.project(figure.keypoints[: len(POINTS)]) for figure in figures])
        skeletons = _estimated(rng, _in_between(posed), *_ESTIMATORS[quality])
        clip = {"metadata": {"Pose quality": quality}, "skeletons": skeletons.round(2).tolist()}
        (folder / motion / f"{stem}.json").write_bytes(msgspec.json.encode(clip))

    drawing.each(draw, on_image)
    return folder


def write_film(
    folder: Path, *, motion: str, count: int, seed: int, on_image: Callable[[], None] | None = None
) -> Path:
    """One motion of a lone robot. Returns the folder that holds its frames."""
    if motion not in MOTIONS:
        raise Refused(f"There is no motion {quoted(motion)}. Choose one of: {', '.join(MOTIONS)}.")
    if folder.exists() and any(folder.iterdir()):
        raise Refused(f"{folder} holds files. Choose an empty or a new folder.")
    rng = np.random.default_rng(seed)
    figures = _performance(rng, motion, count)
    game = sample_scene(rng, NAO_VENUES[rng.integers(len(NAO_VENUES))], SCENARIOS[1], _SIZE)
    stage = replace(game, camera=close_camera(rng, figures[count // 2], _SIZE), people=())
    for number, figure in enumerate(figures):
        frame = render(
            replace(stage, robots=(Robot(figure, "red", 2, motion),)), np.random.default_rng([seed, 1])
        )
        write_jpeg(frame, folder, f"frame-{number:03}")
        if on_image:
            on_image()
    return folder / "images"


def _performance(rng: Generator, motion: str, moments: int) -> list[Figure]:
    backwards, habit = rng.random() < 0.5, rng.normal(0, _HABIT)
    start, heading = np.append(rng.uniform(-1.5, 1.5, 2), 0), rng.uniform(-math.pi, math.pi)
    times = np.linspace(0, 1, moments)
    if motion == "walking":
        progress, travel = (rng.random() + times * rng.uniform(0.8, 1.6)) % 1, rng.uniform(0.05, 0.25)
    else:
        progress = np.interp(times, (rng.uniform(-0.15, 0.3), rng.uniform(0.75, 1.2)), (0, 1))
        travel = (-0.2 if backwards else 0.2) if motion == "falling" else 0
    way = travel * np.outer(times if motion == "walking" else progress, Orientation(heading).matrix[:, 0])
    postures = (Posture(*(habit + posture_at(motion, moment, backwards=backwards))) for moment in progress)
    return [
        Figure(Body(NAO, posture, TEAM_COLOURS["red"]), start + step, heading)
        for posture, step in zip(postures, way, strict=True)
    ]


def _in_between(posed: Floats) -> Floats:
    places = np.linspace(0, len(posed) - 1, FRAMES)
    before, after = posed[np.floor(places).astype(int)], posed[np.ceil(places).astype(int)]
    return np.asarray(before + (places % 1)[:, None, None] * (after - before))


def _estimated(rng: Generator, points: Floats, error: float, missed: float) -> Floats:
    scores = rng.uniform(0.3, 1, (*points.shape[:2], 1))
    is_found = (rng.random(scores.shape) > missed) & ((points >= 0) & (points < _SIZE)).all(2, keepdims=True)
    return np.where(is_found, np.concatenate([rng.normal(points, error), scores], axis=2), 0)
