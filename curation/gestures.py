"""Draws a referee at the touchline, as a NAO's upper camera sees one, into the folders of the gestures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from curation.drawing import Drawing
from curation.scenes.camera import Camera, Floats, Orientation
from curation.scenes.field import HALF_LENGTH, HALF_WIDTH
from curation.scenes.figures import HUMAN, Body, Build, Figure
from curation.scenes.raycast import SPHERE
from curation.scenes.render import render
from curation.scenes.sampling import SCENARIOS, sample_scene
from curation.scenes.scene import Scene
from curation.scenes.skeleton import POINTS, Posture
from curation.scenes.solids import solid
from curation.scenes.venues import VENUES, Venue
from evaluator.tracks.gesture.labels import TASK_FOLDERS

_DOWN, _LOW, _OUT, _UP = 8, 25, 90, 168
_ARMS = {
    "left": [(_OUT, _DOWN)],
    "right": [(_DOWN, _OUT)],
    "none_kick": [(_DOWN, _DOWN)] * 3 + [(_LOW, _DOWN), (_DOWN, _LOW), (_LOW, _LOW)],
    "ready": [(_UP, _UP)],
    "none_ready": [(_DOWN, _DOWN)] * 2 + [(_UP, _DOWN), (_DOWN, _UP), (_OUT, _DOWN), (_DOWN, _OUT)],
}
"""Degrees away from the body, of the arm on the picture's left and of that on its right."""
_DISTANCES = (2.5, 7.0)
_FIELD_OF_VIEW = math.radians(56.3)
_CAMERA_HEIGHT, _TOP_OF_PICTURE = 0.52, 2.4
_IMAGES_PER_LOG = 5
_GLOVES = (200, 30, 35)


def write_gesture_split(
    folder: Path,
    *,
    count: int,
    seed: int,
    tasks: Sequence[str] = tuple(TASK_FOLDERS),
    size: tuple[int, int] = (640, 480),
    on_image: Callable[[], None] | None = None,
) -> Path:
    """The images go to the tasks' folders in turn."""
    classes = [name for task in tasks for name in TASK_FOLDERS[task]]
    drawing = Drawing.of_class_folders(folder, classes, count, seed)

    def draw(rng: Generator, index: int, _: str) -> None:
        name, log = classes[index % len(classes)], index // _IMAGES_PER_LOG
        scene, distance = _scene(rng, VENUES[log % len(VENUES)], name, size)
        image = cv2.cvtColor(render(scene, rng).image, cv2.COLOR_RGB2BGR)
        file = f"{drawing.ids[index]} {round(1000 * distance)} synthetic-{drawing.ids[log]}.png"
        (folder / name / file).write_bytes(cv2.imencode(".png", image)[1].tobytes())

    drawing.each(draw, on_image)
    return folder


def _scene(rng: Generator, venue: Venue, gesture: str, size: tuple[int, int]) -> tuple[Scene, float]:
    """With the distance as the robot believes it to be."""
    place = np.array([rng.normal(0, 0.1), HALF_WIDTH + 0.35, 0])
    referee = Figure(_referee(rng, gesture), place, rng.normal(-math.pi / 2, 0.12))
    distance = rng.uniform(*_DISTANCES)
    camera = _camera(rng, place, distance, size)
    gloves = [
        solid(SPHERE, referee.points[POINTS.index(wrist)], 0.075 * np.eye(3), _GLOVES)
        for wrist in ("r_wri", "l_wri")
    ]
    game = sample_scene(rng, venue, SCENARIOS[0], size)
    robots = tuple(one for one in game.robots if math.dist(one.figure.position, camera.position) > 2)
    scene = replace(game, camera=camera, robots=robots, people=(referee,), scenery=(*game.scenery, *gloves))
    return scene, distance * rng.normal(1, 0.02)


def _referee(rng: Generator, gesture: str) -> Body:
    red, green, blue = np.array([225, 180, 150]) * rng.uniform(0.4, 1)
    shirt, trousers = ((shade, shade, shade) for shade in rng.uniform((25, 20), (110, 50)))
    build = Build(
        "referee", rng.uniform(1.6, 1.9), HUMAN, 0.9, True, ((red, green, blue), shirt, trousers, trousers)
    )
    # Facing the field, the referee has the right arm on the picture's left.
    right, left = rng.normal(_ARMS[gesture][rng.integers(len(_ARMS[gesture]))], 6)
    arms = [angle for spread in (right, left) for angle in (rng.normal(0, 8), spread, rng.uniform(0, 20))]
    return Body(build, Posture._make([*rng.normal(0, (2, 2, 20, 5)), *arms, *(4, 4, 6) * 2]), shirt)


def _camera(rng: Generator, referee: Floats, distance: float, size: tuple[int, int]) -> Camera:
    """It looks so that a referee with raised arms reaches about to the top centre of the picture."""
    while True:
        bearing = rng.uniform(-0.9, 0.9)
        position = referee + np.array(
            [distance * math.sin(bearing), -distance * math.cos(bearing), _CAMERA_HEIGHT]
        )
        if (np.abs(position[:2]) < (HALF_LENGTH, HALF_WIDTH)).all():
            break
    camera = Camera(position, Orientation(roll=rng.normal(0, 0.02)), _FIELD_OF_VIEW, size)
    top = referee + np.array([0, 0, _TOP_OF_PICTURE])
    return camera.aimed(top, rng.normal((0.5, 0), 0.015) * size) or camera
