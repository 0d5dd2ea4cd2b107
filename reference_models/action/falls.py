"""The second of the two steps: from each frame's skeletons to what each robot does. It needs no PyTorch."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.predictions.fields import folded
from evaluator.sandbox.frame_protocol import Setup
from evaluator.sandbox.onnx_runner.classification import Classifier
from evaluator.sandbox.onnx_runner.network import Network
from evaluator.tracks.action import ActionTrack
from evaluator.tracks.action.models import INPUT
from evaluator.tracks.action.skeletons import FRAMES, POINTS, Clip, as_clip, usable_skeletons

Recogniser = Callable[[Clip], tuple[str | None, float]]
"""Gives the action, or None where it is not sure enough, and the probability."""

_FALLS = {"fall", "falls", "falling", "falldown", "fallingdown"}
_STRIDE = 5
_FEWEST_SKELETONS = FRAMES // 3
"""Of a robot that is gone before it has filled a clip."""
_PATIENCE = 15
"""Frames after which a robot that was not seen is gone."""
_FARTHEST_MOVE = 0.6
"""From one sighting to the next, as a share of the robot's size."""


class Event(NamedTuple):
    robot: int
    first_frame: int
    last_frame: int
    action: str | None
    probability: float

    @property
    def is_fall(self) -> bool:
        return folded(self.action or "") in _FALLS


@dataclass(eq=False)
class _Robot:
    number: int
    sightings: deque[tuple[int, NDArray[Any]]] = field(default_factory=lambda: deque(maxlen=FRAMES))
    """The latest frames with a usable skeleton."""
    unjudged: int = 0


def load_recogniser(model: Path) -> Recogniser:
    setup = Setup(ActionTrack.name, [], [INPUT], None, 1)
    network = Network(model, setup, takes_image=False)
    classes = [name for name in network.settings.classes or () if name]
    classify = Classifier(network, setup._replace(classes=classes))

    def recognise(clip: Clip) -> tuple[str | None, float]:
        answer = classify(np.empty(0, np.uint8), {INPUT: clip})
        position, probability = answer["class"], answer.get("score", 0.0)
        is_valid = position is not None and probability > ActionTrack.threshold
        return classes[position] if is_valid else None, probability

    return recognise


def find_events(skeletons_by_frame: Iterable[NDArray[Any]], recognise: Recogniser) -> list[Event]:
    """A robot's successive clips with the same action are one event, as probable as the surest of them."""
    judged = []
    for robot in _due_robots(skeletons_by_frame):
        frames, skeletons = zip(*robot.sightings, strict=True)
        judged.append(Event(robot.number, frames[0], frames[-1], *recognise(as_clip(np.array(skeletons)))))
    judged.sort(key=lambda one: (one.robot, one.last_frame))
    runs = (list(run) for _, run in itertools.groupby(judged, lambda one: (one.robot, one.action)))
    events = [
        run[0]._replace(last_frame=run[-1].last_frame, probability=max(one.probability for one in run))
        for run in runs
    ]
    return sorted(events, key=lambda one: (one.first_frame, one.robot))


def _due_robots(skeletons_by_frame: Iterable[NDArray[Any]]) -> Iterator[_Robot]:
    """Each robot whenever it has a clip to judge."""
    robots: list[_Robot] = []
    numbers = itertools.count(1)
    for frame, found in enumerate(skeletons_by_frame):
        skeletons = found[usable_skeletons(found), : len(POINTS)]
        owners = _match(robots, skeletons)
        for place, skeleton in enumerate(skeletons):
            if (robot := owners.get(place)) is None:
                robots.append(robot := _Robot(next(numbers)))
            robot.sightings.append((frame, skeleton))
            robot.unjudged += 1
            if len(robot.sightings) == FRAMES and robot.unjudged >= _STRIDE:
                robot.unjudged = 0
                yield robot
        gone = [robot for robot in robots if frame - robot.sightings[-1][0] > _PATIENCE]
        robots = [robot for robot in robots if robot not in gone]
        yield from filter(_has_a_last_clip, gone)
    yield from filter(_has_a_last_clip, robots)


def _has_a_last_clip(robot: _Robot) -> bool:
    return robot.unjudged > 0 and len(robot.sightings) >= _FEWEST_SKELETONS


def _match(robots: list[_Robot], skeletons: NDArray[Any]) -> dict[int, _Robot]:
    """By a skeleton's position. The closest pairs are made first."""
    moves = [
        (_move(robot.sightings[-1][1], skeleton), robot.number, place, robot)
        for robot in robots
        for place, skeleton in enumerate(skeletons)
    ]
    owners: dict[int, _Robot] = {}
    for move, _, place, robot in sorted(moves):
        if move <= _FARTHEST_MOVE and place not in owners and robot not in owners.values():
            owners[place] = robot
    return owners


def _move(before: NDArray[Any], after: NDArray[Any]) -> float:
    shared = (before[:, 2] > 0) & (after[:, 2] > 0)
    size = np.linalg.norm(np.ptp(before[shared, :2], axis=0))
    return float(np.linalg.norm(after[shared, :2] - before[shared, :2], axis=1).mean() / max(size, 1e-9))
