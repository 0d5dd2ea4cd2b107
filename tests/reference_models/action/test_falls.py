import cv2
import numpy as np
import pytest

from evaluator.errors import Refused
from reference_models.action.falls import find_events, load_recogniser
from reference_models.action.footage import read_footage
from tests.support.class_folders import fall_classifier, skeletons
from tests.support.command import torsobench, torsobench_json
from tests.support.onnx_models import model_from_text, save

NOBODY = np.empty((0, 18, 3))


@pytest.fixture(scope="module")
def recognise(tmp_path_factory):
    return load_recogniser(fall_classifier(tmp_path_factory.mktemp("model") / "m.zip"))


def story(events):
    return [(event.robot, event.action, event.is_fall) for event in events]


def test_one_of_two_robots_falls_whatever_their_order_in_a_frame(recognise):
    falling = skeletons(drop=90, frames=20, points=18)
    first = np.concatenate([falling[[0] * 40], falling, falling[[-1] * 40]])
    second = skeletons(frames=100, points=18) + np.array([300, 0, 0])
    frames = [
        np.array(pair[:: 1 - 2 * (number % 2)]) for number, pair in enumerate(zip(first, second, strict=True))
    ]
    events = find_events(frames, recognise)
    assert story(events) == [
        (1, "standing", False),
        (2, "standing", False),
        (1, "falling", True),
        (1, "standing", False),
    ]
    assert events[2].first_frame <= 40 and 59 <= events[2].last_frame < 90
    assert (events[1].first_frame, events[1].last_frame) == (0, 99)


def test_skeletons_with_too_few_points_are_left_out(recognise):
    clip = skeletons(frames=40, points=18)
    clip[30:, 0, 1], clip[30:, 11:14, 2] = 500, 0
    assert [event[:4] for event in find_events(clip[:, None], recognise)] == [(1, 0, 29, "standing")]
    assert find_events([*clip[25:, None], NOBODY], recognise) == []


def test_a_robot_that_is_lost_once_it_has_fallen_is_still_judged(recognise):
    frames = [*skeletons(drop=90, frames=18, points=18)[:, None], *[NOBODY] * 30]
    assert story(find_events(frames, recognise)) == [(1, "falling", True)]


def test_an_even_chance_is_no_answer(recognise):
    assert recognise(skeletons(drop=40).astype(np.float32)) == (None, 0.5)


def test_frames_come_in_order_from_a_folder_or_a_video(tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "game.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (16, 16))
    for number in range(8, 12):
        frame = np.full((16, 16, 3), 20 * number, np.uint8)
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), frame)
        video.write(frame)
    video.release()
    for source in (tmp_path, tmp_path / "game.avi"):
        assert [round(frame.mean() / 20) for frame in read_footage(source)] == [8, 9, 10, 11]
    (tmp_path / "empty").mkdir()
    with pytest.raises(Refused, match="no frames"):
        next(read_footage(tmp_path / "empty"))


def test_the_command_goes_from_frames_to_a_fall(tmp_path):
    text = """sinking (float[1, 3, 200, 200] image) => (float[1, 1, 18, 3] keypoints) {
        brightness = ReduceMean(image)
        drop = Mul(brightness, nose)
        keypoints = Add(upright, drop)
    }"""
    upright = skeletons(frames=1, points=18)[None].astype(np.float32)
    nose = np.zeros_like(upright)
    nose[0, 0, 0, 1] = 1
    settings = 'output = "keypoints"\ncolour = "rgb"\nscale = 1\nresize = "stretch"'
    pose = save(model_from_text(text, upright=upright, nose=nose), tmp_path / "pose.zip", settings)
    for number in range(30):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((200, 200, 3), 3 * number, np.uint8))
    command = ("baseline", "falls", tmp_path, "--pose", pose, "--action", fall_classifier(tmp_path / "m.zip"))

    fall = {"robot": 1, "first_frame": 0, "last_frame": 29, "action": "falling", "probability": 1}
    assert torsobench_json(*command) == {"events": [fall], "falls": [fall]}
    assert torsobench(*command).stdout == "Robot 1, frames 0 to 29: falling (1.00)\nFalls: 1\n"
