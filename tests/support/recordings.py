"""Synthetic recordings: a keeper's camera that mostly stands still, and a game one frame later."""

import math
from dataclasses import replace

import cv2
import numpy as np
import yaml

from curation.scenes.camera import Camera, Orientation
from curation.scenes.figures import BUILDS, TEAM_COLOURS, Body, Figure
from curation.scenes.render import render
from curation.scenes.sampling import SCENARIOS, sample_scene
from curation.scenes.scene import Ball, Robot
from curation.scenes.skeleton import posture_at
from curation.scenes.venues import VENUES

SIZE = (320, 240)
EVENTS = ("ball", "robot", "glance", "fall")
EVENT_FRAMES = 3


def photograph(scene, light, rng):
    """BGR. The same `light` gives the same hall, and `rng` gives the sensor's noise."""
    image = render(scene, np.random.default_rng(light)).image
    return cv2.add(image[..., ::-1], rng.integers(-4, 5, image.shape, np.int16), dtype=cv2.CV_8U)


def game(seed, number, size=SIZE):
    venue, scenario = VENUES[number % len(VENUES)], SCENARIOS[number % len(SCENARIOS)]
    return sample_scene(np.random.default_rng([seed, number]), venue, scenario, size)


def turned(scene, yaw=0.0, pitch=0.0, roll=0.0, step=(0, 0, 0)):
    """By degrees and metres."""
    camera, before = scene.camera, scene.camera.orientation
    angles = np.add((before.yaw, before.pitch, before.roll), np.radians((yaw, pitch, roll)))
    return replace(
        scene, camera=replace(camera, position=camera.position + step, orientation=Orientation(*angles))
    )


def next_frame(scene, rng, degrees=1.0):
    """The head has turned by `degrees` and rolled by a quarter of that, and robot and balls have moved."""
    way = rng.uniform(0, 2 * math.pi)
    direction = np.array([math.cos(way), math.sin(way), 0])
    moved = turned(scene, *(degrees * direction[:2]), degrees / 4, 0.01 * direction)
    balls = tuple(Ball(ball.position + 0.03 * direction, ball.orientation) for ball in scene.balls)
    return replace(moved, balls=balls)


def write_still_recording(folder, *, frames, events, seed):
    """An unlabelled split. Returns the kind and the image names of each short event."""
    rng = np.random.default_rng(seed)
    camera = Camera(np.array([-3.8, 0, 0.55]), Orientation(pitch=0.3), math.radians(65), SIZE)
    still = replace(game(seed, seed), camera=camera, balls=(), people=())
    scenes = [still] * frames
    names = [f"frame-{number:05}.jpg" for number in range(frames)]
    planted = []
    for number, slot in enumerate(rng.choice(frames // EVENT_FRAMES, events, replace=False)):
        kind, moments = EVENTS[number % len(EVENTS)], slice(slot * EVENT_FRAMES, (slot + 1) * EVENT_FRAMES)
        scenes[moments] = _event(kind, still, rng)
        planted.append((kind, set(names[moments])))
    (folder / "images").mkdir(parents=True)
    for name, scene in zip(names, scenes, strict=True):
        trembling = turned(scene, *rng.normal(0, 0.05, 2))
        cv2.imwrite(str(folder / "images" / name), photograph(trembling, seed, rng))
    entries = {name: {"width": SIZE[0], "height": SIZE[1]} for name in names}
    (folder / "annotations.yaml").write_text(yaml.dump({"images": entries}, Dumper=yaml.CSafeDumper))
    return planted


def _event(kind, still, rng):
    side, ahead = rng.choice([-1, 1]), rng.uniform(0.9, 1.6)
    path = [np.array([-3.8 + ahead, side * y, 0]) for y in np.linspace(-0.3, 0.3, EVENT_FRAMES) * ahead]
    if kind == "ball":
        lift = np.array([0, 0, still.venue.field.ball_radius])
        return [replace(still, balls=(Ball(place + lift, Orientation()),)) for place in path]
    if kind == "robot":
        body = Body(
            BUILDS[still.venue.league][0], posture_at("walking", 0.3, backwards=False), TEAM_COLOURS["red"]
        )
        walkers = [Robot(Figure(body, place, side * math.pi / 2), "red", 2, "walking") for place in path]
        return [replace(still, robots=(*still.robots, walker)) for walker in walkers]
    swing = side * rng.uniform(25, 60) * np.linspace(0.6, 1, EVENT_FRAMES)
    return [turned(still, yaw=angle) if kind == "glance" else turned(still, roll=angle) for angle in swing]
