"""Draws NAOs from close by, with exact COCO keypoint labels."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.random import Generator

from curation.drawing import Drawing
from curation.scenes.camera import Camera, Floats, Orientation
from curation.scenes.figures import Figure
from curation.scenes.labels import labels_of
from curation.scenes.render import Frame, render
from curation.scenes.sampling import SCENARIOS, sample_scene
from curation.scenes.scene import Robot, Scene
from curation.scenes.venues import VENUES, Venue
from curation.torso_layouts import Entry, write_jpeg
from evaluator.skeletons import NAO_KEYPOINTS, NAO_LIMBS, NAO_SIGMAS

NAO_VENUES = tuple(venue for venue in VENUES if venue.league == "SPL")
CATEGORY = {
    "id": 1,
    "name": "robot",
    "keypoints": NAO_KEYPOINTS,
    "sigmas": NAO_SIGMAS,
    "skeleton": [(start + 1, end + 1) for start, end in NAO_LIMBS],
}

_FILLED_HEIGHT = (0.5, 0.78)
"""The share of the picture's height that an upright robot takes."""
_SMALLEST = 0.3
"""As a share of the picture's height. As in COCO, what is smaller gets a box, but no keypoints."""
_SKIN_DEPTH = 0.055
"""Metres. A joint that lies deeper behind what a pixel shows is hidden."""
_CAMERA_ROOM = 0.45
_COMPANY = 0.5
_UPRIGHT = 30
"""Degrees of lean."""


def write_pose_split(
    folder: Path,
    *,
    count: int,
    seed: int,
    size: tuple[int, int] = (640, 480),
    on_image: Callable[[], None] | None = None,
) -> Path:
    """Returns the annotations.json, which appears only once every image is written."""
    drawing = Drawing(folder / "annotations.json", count, seed)

    def draw(rng: Generator, index: int, stem: str) -> tuple[Entry, list[Entry]]:
        venue, image_id = NAO_VENUES[index % len(NAO_VENUES)], drawing.ids[index]
        scene, subject = _close_scene(rng, venue, size)
        frame = render(scene, rng)
        posture = "upright" if abs(subject.figure.body.posture.lean) < _UPRIGHT else "down"
        image = {
            "id": image_id,
            "file_name": write_jpeg(frame, folder, stem),
            "width": size[0],
            "height": size[1],
            "metadata": {"Location": venue.name, "Posture": posture},
        }
        return image, [{"image_id": image_id, **annotation} for annotation in _annotations(frame)]

    images, by_image = zip(*drawing.each(draw, on_image), strict=True)
    annotations = [{"id": number, **one} for number, one in enumerate(chain.from_iterable(by_image), start=1)]
    info = {"description": "Synthetic scenes, drawn by torsobench"}
    document = {"info": info, "images": images, "categories": [CATEGORY], "annotations": annotations}
    return drawing.finish(json.dumps(document).encode())


def close_camera(rng: Generator, figure: Figure, size: tuple[int, int]) -> Camera:
    """From any side, with the figure somewhere around the middle of the picture."""
    fov, side = math.radians(rng.uniform(45, 62)), rng.uniform(-math.pi, math.pi)
    focal = size[0] / 2 / math.tan(fov / 2)
    distance = focal * figure.body.build.height / (rng.uniform(*_FILLED_HEIGHT) * size[1])
    position = figure.position + np.array(
        [distance * math.cos(side), distance * math.sin(side), rng.uniform(0.4, 0.8)]
    )
    camera = Camera(position, Orientation(roll=rng.normal(0, math.radians(2))), fov, size)
    middle = (figure.points.min(axis=0) + figure.points.max(axis=0)) / 2
    return camera.aimed(middle, rng.uniform((0.25, 0.42), (0.75, 0.58)) * size) or camera


def _close_scene(rng: Generator, venue: Venue, size: tuple[int, int]) -> tuple[Scene, Robot]:
    """A game's scene, seen from near one robot. Now and then another has come up to it."""
    scene = sample_scene(rng, venue, SCENARIOS[0], size)
    *others, companion, subject = (scene.robots[at] for at in rng.permutation(len(scene.robots)))
    if rng.random() < _COMPANY:
        gap = subject.figure.body.radius + companion.figure.body.radius + rng.uniform(0.05, 0.3)
        position = subject.figure.position + gap * Orientation(rng.uniform(-math.pi, math.pi)).matrix[:, 0]
        companion = companion._replace(figure=replace(companion.figure, position=position))
    camera = close_camera(rng, subject.figure, size)

    def is_clear(figure: Figure) -> bool:
        return math.dist(figure.position[:2], camera.position[:2]) > figure.body.radius + _CAMERA_ROOM

    robots = (*(robot for robot in (*others, companion) if is_clear(robot.figure)), subject)
    return replace(scene, camera=camera, robots=robots, people=(*filter(is_clear, scene.people),)), subject


def _annotations(frame: Frame) -> list[Entry]:
    """Without their ids. `area` counts the pixels that show the robot."""
    instances = {thing.robot: number for number, thing in enumerate(frame.things, start=1) if thing.robot}
    annotations = []
    for label in labels_of(frame):
        if label.robot is None:
            continue
        (left, top), (right, bottom) = label.vector
        keypoints = _keypoints(frame, label.robot.figure)
        if not label.in_image or max(right - left, bottom - top) < _SMALLEST * len(frame.image):
            keypoints[:] = 0
        annotations.append(
            {
                "category_id": CATEGORY["id"],
                "bbox": [left, top, right - left, bottom - top],
                "area": int(np.count_nonzero(frame.instances == instances[label.robot])),
                "iscrowd": 0,
                "keypoints": [value for x, y, seen in keypoints.tolist() for value in (x, y, int(seen))],
                "num_keypoints": int(np.count_nonzero(keypoints[:, 2])),
            }
        )
    return annotations


def _keypoints(frame: Frame, figure: Figure) -> Floats:
    """x, y and COCO's visibility: 2 in sight, 1 hidden, 0 outside the picture."""
    camera = frame.scene.camera
    pixels = camera.project(figure.keypoints)
    inside = ((pixels >= 0) & (pixels < camera.size)).all(axis=1)
    pixels[~inside] = 0
    columns, rows = pixels.astype(int).T
    depths = (figure.keypoints - camera.position) @ camera.orientation.matrix[:, 0]
    in_sight = depths - frame.depth[rows, columns] < _SKIN_DEPTH
    return np.column_stack([pixels.round(2), inside * (1 + in_sight)])
