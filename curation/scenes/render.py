"""From a scene to its picture and buffers. Lighting, wall decoration and camera faults are drawn here."""

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from curation.scenes import raycast
from curation.scenes.camera import NEAR, Floats, Orientation
from curation.scenes.field import CIRCLE_RADIUS, HALF_LENGTH, HALF_WIDTH, LINE_WIDTH
from curation.scenes.raycast import LIGHT_CELL, WALL_CELL, Bytes, Integers, Singles
from curation.scenes.scene import Scene, Thing
from curation.scenes.solids import joined
from curation.scenes.venues import HALL, Venue

_BLURRED_SHARE = 0.15
_NOISE_DEVIATION, _NOISE_MARGIN = 32, 64


@dataclass(frozen=True, eq=False)
class Frame:
    scene: Scene
    things: list[Thing]
    image: Bytes
    """Red, green, blue."""
    depth: Singles
    """Metres along the camera's axis."""
    instances: Bytes
    """One more than the index of the thing that each pixel shows, and 0 for ground and walls."""
    ground: Bytes
    """BACKGROUND, LINE or TURF, as if nothing stood on the field."""
    silhouettes: Integers
    """By instance, the pixels that it would cover with nothing in front of it."""
    blur: int
    """The length of the motion blur, in pixels."""

    def field_mask(self) -> Bytes:
        """As in TORSO-21's real masks: the field goes on under whatever stands on it, and lines do not."""
        covered = (self.ground == raycast.LINE) & (self.instances > 0)
        return np.where(covered, np.uint8(raycast.TURF), self.ground)


def render(scene: Scene, rng: Generator) -> Frame:
    """The same state of `rng` gives the same lighting and walls, so a clip can keep them."""
    venue, camera, things = scene.venue, scene.camera, scene.things()
    (width, height), eye = camera.size, tuple(camera.position.tolist())
    tint = np.array(venue.light) * rng.uniform(0.8, 1.15) * rng.uniform(0.96, 1.04, 3)
    sun = Orientation(rng.uniform(0, 2 * np.pi), -rng.uniform(0.6, 1.2)).matrix[:, 0].copy()
    turf = np.array(venue.turf) * rng.uniform((0.85, 0.95, 0.85), (1.08, 1.08, 1.15))
    lines = turf + (235 - turf) * rng.uniform(0.75, 1)
    image, depth = np.empty((height, width, 3), np.uint8), np.empty((height, width), np.float32)
    ground, instances, scratch = np.zeros((3, height, width), np.uint8)
    raycast.cast_room(
        eye,
        camera.rays,
        HALL,
        (HALF_LENGTH + venue.field.border, HALF_WIDTH + venue.field.border),
        venue.field.strokes,
        (CIRCLE_RADIUS - LINE_WIDTH / 2, CIRCLE_RADIUS + LINE_WIDTH / 2),
        np.array([venue.floor, lines, turf]) * tint,
        _ground_light(rng, venue, things),
        _grain(venue.grain),
        _walls(rng, venue, tint),
        image,
        depth,
        ground,
    )
    solids = joined([thing.solids for thing in things])
    owners = np.repeat(np.arange(1, len(things) + 1, dtype=np.uint8), [len(t.solids.shapes) for t in things])
    silhouettes = np.zeros(len(things) + 1, np.int64)
    raycast.cast_solids(
        eye,
        camera.rays,
        NEAR,
        sun,
        solids.shapes,
        solids.centres,
        np.linalg.inv(solids.axes).astype(np.float64, copy=False),
        solids.colours * tint,
        owners,
        camera.windows(solids.centres, solids.axes),
        image,
        depth,
        instances,
        scratch,
        silhouettes,
    )
    blur = 2 * round(rng.uniform(0.003, 0.01) * width) + 1 if rng.random() < _BLURRED_SHARE else 1
    return Frame(
        scene, things, _photographed(rng, image, venue, blur), depth, instances, ground, silhouettes, blur
    )


def _ground_light(rng: Generator, venue: Venue, things: list[Thing]) -> Singles:
    """Uneven lamps, worn turf, patches of sun, and a soft shadow under whatever is near the ground."""
    columns, rows = (round(2 * half / LIGHT_CELL) + 2 for half in HALL)
    lamps = cv2.resize(rng.uniform(0.82, 1.15, (4, 5)), (60, 48), interpolation=cv2.INTER_CUBIC)
    worn = lamps + rng.normal(0, 0.15 * venue.grain, lamps.shape)
    light = cv2.resize(worn.astype(np.float32), (columns, rows))
    shade = np.full((rows, columns), 100, np.uint8)
    if venue.natural_light:
        pane = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * rng.uniform((0.3, 1), (0.9, 3))
        turn = Orientation(rng.uniform(0, np.pi)).matrix[:2, :2]
        for corner in rng.uniform(-5, 4, (rng.integers(3, 12), 2)):
            cv2.fillConvexPoly(shade, _cells((pane + corner) @ turn), int(rng.integers(135, 185)))
    for thing in things:
        if thing.kind in ("ball", "robot", "obstacle", "goalpost"):
            centres = thing.solids.centres
            for cell in _cells(centres[centres[:, 2] < 0.2, :2]).tolist():
                cv2.circle(shade, cell, 1 if thing.kind == "ball" else 2, 62, cv2.FILLED)
    return np.multiply(light, cv2.blur(shade, (3, 3)), dtype=np.float32) * np.float32(0.01)


def _cells(points: Floats) -> NDArray[np.int32]:
    return np.asarray(np.rint((points + HALL) / LIGHT_CELL), np.int32)


@cache
def _grain(strength: float) -> Singles:
    blades = np.random.default_rng(0).normal(size=(raycast.GRAIN_TILE,) * 2)
    tufts = blades + 0.8 * cv2.blur(blades, (3, 3))
    return np.asarray(np.clip(tufts / tufts.std() * strength, -0.8, 0.8), np.float32)


def _walls(rng: Generator, venue: Venue, tint: Floats, count: int = 90) -> Bytes:
    """Four metres of wall from the floor up, with doors, banners and windows. The top row is the ceiling."""
    rows, columns = round(4 / WALL_CELL), round(6 * HALL[0] / WALL_CELL)
    corners = rng.integers((0, -20), (columns, rows - 25), (count, 2))
    rectangles = np.hstack([corners, rng.integers((2, 3), (45, 40), (count, 2))])
    colours = venue.wall * rng.uniform(0.25, 1.2, (count, 1)) + rng.normal(0, 14, (count, 3))
    colours[: count // 8] = rng.uniform(20, 200, (count // 8, 3))
    if venue.natural_light:
        colours[-count // 8 :] = (290, 300, 320)
    walls = np.empty((rows, columns, 3), np.uint8)
    cv2.rectangle(walls, (0, 0, columns, rows), (venue.wall * tint).tolist(), cv2.FILLED)
    for rectangle, colour in zip(rectangles.tolist(), (colours * tint).tolist(), strict=True):
        cv2.rectangle(walls, rectangle, colour, cv2.FILLED)
    cv2.rectangle(walls, (0, rows - 1, columns, 1), (venue.wall * tint * 0.7).tolist(), cv2.FILLED)
    return walls


def _photographed(rng: Generator, image: Bytes, venue: Venue, blur: int) -> Bytes:
    """Adds the lens's softness, the blur of a head that turns or nods, and the sensor's noise."""
    height, width, _ = image.shape
    picture = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.5, 0.8))
    if blur > 1:
        picture = cv2.blur(picture, (blur, 1) if rng.random() < 0.7 else (1, blur))
    if venue.noise:
        top, left = rng.integers(_NOISE_MARGIN, size=2)
        noise = _noise(width, height)[top : top + height, left : left + width]
        gain = venue.noise * rng.uniform(0.6, 1.4) / _NOISE_DEVIATION
        picture = cv2.addWeighted(picture, 1, noise, gain, -128 * gain)
    return np.asarray(picture, np.uint8)


@lru_cache(maxsize=2)
def _noise(width: int, height: int) -> Bytes:
    """Drawing fresh noise would take as long as the rest of a picture, so each cuts its own from this."""
    shape = (height + _NOISE_MARGIN, width + _NOISE_MARGIN, 3)
    return np.asarray(np.random.default_rng(0).normal(128.5, _NOISE_DEVIATION, shape).clip(0, 255), np.uint8)
