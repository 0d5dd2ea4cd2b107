"""Writes a rendered frame as an image of TORSO-21's real or simulated collection."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike

from curation.scenes.camera import Floats, Orientation
from curation.scenes.labels import Label, field_edge, labels_of
from curation.scenes.render import Frame
from curation.scenes.scene import Thing
from curation.torso_file import with_absences
from evaluator.splits.torso_classes import REALITY_CLASSES

Entry = dict[str, Any]

_CLASSES = [known.name for known in REALITY_CLASSES]
_REAL_MASK_VALUES = np.array([0, 127, 255] + [0] * 253, np.uint8)
_GROUND_COLOURS = [(0, 0, 0), (204, 204, 204), (0, 255, 0)]
_FARTHEST = 20.0
"""Metres: white in a depth image."""


def write_jpeg(frame: Frame, folder: Path, stem: str) -> str:
    """Writes the picture alone into images/, and returns its name."""
    name = f"{stem}.jpg"
    _save(folder / "images" / name, _bgr(frame.image), (cv2.IMWRITE_JPEG_QUALITY, 88))
    return name


def write_real(frame: Frame, folder: Path, stem: str) -> tuple[str, Entry]:
    """Writes the frame's files, and returns its name and its entry for annotations.yaml."""
    name, venue = write_jpeg(frame, folder, stem), frame.scene.venue
    _save(folder / "segmentations" / f"{stem}.png", _bgr(cv2.LUT(frame.field_mask(), _REAL_MASK_VALUES)))
    annotations = [_real(label) for label in labels_of(frame) if label.in_image and label.kind != "crossbar"]
    if edge := field_edge(frame):
        annotations.append(_annotation(Label("field edge", edge, np.zeros(3), True, False, False)))
    metadata = {
        "Location": venue.name,
        "League": venue.league,
        "Camera Type": venue.camera_type,
        "Natural light": str(venue.natural_light),
    }
    return name, _entry(frame, with_absences(annotations, [*_CLASSES, "field edge"]), metadata)


def write_simulated(frame: Frame, folder: Path, stem: str) -> tuple[str, Entry]:
    """As `write_real`, with depth, poses and a colour for each instance."""
    name, camera = f"{stem}.PNG", frame.scene.camera
    _save(folder / "images" / name, _bgr(frame.image))
    _save(folder / "segmentations" / f"{stem}_seg.PNG", _bgr(_coloured_mask(frame)))
    _save(folder / "depth" / f"{stem}_depth.PNG", cv2.convertScaleAbs(frame.depth, alpha=255 / _FARTHEST))
    # Indexed by x and then y, as Webots gives it.
    np.savez_compressed(folder / "depth" / f"{stem}_depth_raw.npz", frame.depth.T.astype(np.float16))
    annotations = [_simulated(label) for label in labels_of(frame)]
    annotations = with_absences(annotations, _CLASSES)
    if all(annotation["type"] != "top_bar" for annotation in annotations):
        annotations.append({"type": "horizontal_post", "in_image": False})
    metadata = {
        "fov": round(camera.fov, 6),
        "camera_pose": _pose(camera.position, camera.orientation),
        "location": frame.scene.venue.name,
        "tags": ["simulation", "synthetic"],
    }
    return name, _entry(frame, annotations, metadata)


def _entry(frame: Frame, annotations: list[Entry], metadata: Entry) -> Entry:
    width, height = frame.scene.camera.size
    return {"width": width, "height": height, "annotations": annotations, "metadata": metadata}


def _annotation(label: Label) -> Entry:
    return {
        "type": label.kind,
        "in_image": label.in_image,
        "vector": label.vector,
        "blurred": label.blurred,
        "concealed": label.concealed,
    }


def _real(label: Label) -> Entry:
    robot = label.robot
    return _annotation(label) | ({"color": robot.team, "number": robot.number} if robot else {})


def _simulated(label: Label) -> Entry:
    annotation = _annotation(label) | {"pose": _pose(label.position, Orientation())}
    if label.kind == "crossbar":
        annotation["type"] = "top_bar"
    if robot := label.robot:
        pose = _pose(label.position, robot.figure.orientation) | {"motion": robot.motion}
        model = robot.figure.body.build.name
        annotation |= {"pose": pose, "color": robot.team, "robot_number": robot.number, "model": model}
    return annotation


def _pose(position: Floats, orientation: Orientation) -> Entry:
    return {
        "position": dict(zip("xyz", position.round(6).tolist(), strict=True)),
        "orientation": dict(zip("xyzw", np.round(orientation.quaternion(), 6).tolist(), strict=True)),
    }


def _coloured_mask(frame: Frame) -> MatLike:
    palette = np.array([*_GROUND_COLOURS, *map(_mask_colour, frame.things)], np.uint8)
    last_ground = len(_GROUND_COLOURS) - 1
    return palette.take(np.where(frame.instances > 0, frame.instances + last_ground, frame.ground), axis=0)


def _mask_colour(thing: Thing) -> tuple[int, int, int]:
    """The colours that TORSO-21's simulation gives each player and each part of a goal."""
    if robot := thing.robot:
        first, second = ((25, 25), (51, 25), (25, 51), (51, 51))[robot.number - 1]
        return (255, first, second) if robot.team == "red" else (first, second, 255)
    x, y, _ = thing.position
    goal = 127 if x < 0 else 0
    colours = {
        "ball": (127, 127, 127),
        "goalpost": (goal, 25, 51) if x * y > 0 else (goal, 51, 25),
        "crossbar": (goal, 51, 51),
        "net": (goal, 25, 25),
    }
    return colours.get(thing.kind, (0, 0, 0))


def _bgr(image: MatLike) -> MatLike:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR)


def _save(path: Path, image: MatLike, options: Sequence[int] = ()) -> None:
    # cv2.imwrite would answer a full disk with False, not with an error.
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image, options)[1].tobytes())
