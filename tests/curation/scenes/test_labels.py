"""Labels of arranged scenes, against geometry worked out here."""

import math

import numpy as np
import pytest

from curation.scenes.camera import Camera, Orientation
from curation.scenes.field import FIELDS
from curation.scenes.figures import NAO, Body, Figure
from curation.scenes.labels import labels_of
from curation.scenes.raycast import BOX, LINE, TURF
from curation.scenes.render import render
from curation.scenes.scene import Ball, Robot, Scene
from curation.scenes.skeleton import Posture
from curation.scenes.solids import solid
from curation.scenes.venues import SIMULATOR

RADIUS = SIMULATOR.field.ball_radius


def frame_of(eye, yaw=0.0, pitch=0.0, seed=0, **contents):
    """With a field of view of 90°, the focal length is 320 pixels."""
    camera = Camera(np.array(eye, float), Orientation(yaw, pitch), math.pi / 2, (640, 480))
    return render(Scene(SIMULATOR, camera, **contents), np.random.default_rng(seed))


def labelled(frame, kind):
    return [label for label in labels_of(frame) if label.kind == kind]


def ball_at(x, y=0.0):
    return (Ball(np.array([x, y, RADIUS]), Orientation()),)


def screen(x, least_y, most_y):
    axes = np.diag([0.001, (most_y - least_y) / 2, 1])
    return (solid(BOX, (x, (least_y + most_y) / 2, 1), axes, (90, 60, 30)),)


@pytest.mark.parametrize("league", FIELDS)
def test_a_field_has_all_its_intersections(league):
    assert [len(points) for points in FIELDS[league].intersections.values()] == [12, 10, 5]


def test_a_ball_straight_ahead_has_the_box_and_depth_of_its_sphere():
    frame = frame_of((0, 0, RADIUS), balls=ball_at(1))
    (ball,) = labelled(frame, "ball")
    reach = round(320 * math.tan(math.asin(RADIUS)))
    assert ball.vector == [[320 - reach, 240 - reach], [320 + reach, 240 + reach]]
    assert (ball.in_image, ball.concealed) == (True, False)
    assert frame.depth[240, 320] == pytest.approx(1 - RADIUS, abs=1e-3)


def test_the_ceiling_has_its_own_depth():
    assert np.allclose(frame_of((0, 0, 0.96), pitch=-math.pi / 2).depth, 3)


def test_a_half_covered_ball_is_concealed_and_its_box_hugs_the_rest():
    (ball,) = labelled(frame_of((0, 0, RADIUS), balls=ball_at(1), scenery=screen(0.5, 0, 1)), "ball")
    assert (ball.in_image, ball.concealed) == (True, True)
    assert [x for x, _ in ball.vector] == [320, 344]


def test_a_ball_cut_by_the_border_is_not_concealed():
    (ball,) = labelled(frame_of((0, 0, RADIUS), balls=ball_at(1, 1)), "ball")
    assert (ball.in_image, ball.concealed, ball.vector[0][0]) == (True, False, 0)


@pytest.mark.parametrize(
    "contents",
    [
        {"balls": ball_at(-3), "scenery": screen(-3.5, -1, 1)},
        {"balls": ball_at(-3), "scenery": screen(-3.5, -0.028, 1)},
        {"balls": ball_at(4.4)},
        {"balls": ball_at(-4.4)},
    ],
    ids=["hidden", "a sliver", "too small", "behind the camera"],
)
def test_a_ball_that_cannot_be_made_out_is_not_in_the_image(contents):
    assert not any(ball.in_image for ball in labelled(frame_of((-4, 0, RADIUS), **contents), "ball"))


def test_posts_have_their_width_and_height():
    left, right = sorted(
        np.array(post.vector).tolist() for post in labelled(frame_of((2.5, 0, 0.6)), "goalpost")
    )
    for corners, middle in ((left, 320 - 160 * 1.36), (right, 320 + 160 * 1.36)):
        assert np.mean(corners, axis=0) == pytest.approx((middle, 240), abs=1.5)
        assert np.ptp(corners, axis=0) == pytest.approx((23, 197), abs=2)


def test_a_crossbar_that_passes_over_the_camera_is_drawn_up_to_the_border():
    (bar,) = labelled(frame_of((4.3, 0, 0.9), yaw=math.pi / 2), "crossbar")
    assert bar.in_image
    assert min(y for _, y in bar.vector) == 0


@pytest.mark.parametrize(
    ("scenery", "in_image", "concealed"),
    [((), True, False), (screen(2.5, 0.005, 1), True, True), (screen(2.5, -1, 1), False, True)],
)
def test_a_penalty_mark_is_a_cross_at_its_projection(scenery, in_image, concealed):
    (mark,) = labelled(frame_of((2, 0, 0.5), scenery=scenery), "X-Intersection")
    assert (mark.vector, mark.in_image, mark.concealed) == ([[320, 400]], in_image, concealed)


def test_the_field_goes_on_under_a_robot_and_the_line_does_not():
    robot = Robot(Figure(Body(NAO, Posture(), (255, 0, 0)), np.array([0.0, 1, 0]), 0), "red", 2, "standing")
    empty, occupied = (frame_of((0, 0, 0.9), math.pi / 2, 0.8, robots=robots) for robots in ((), (robot,)))
    behind = occupied.instances == 1
    assert LINE in empty.field_mask()[behind]
    assert (occupied.field_mask()[behind] == TURF).all()


def test_blurred_labels_are_those_of_smeared_pictures():
    edges = {False: [], True: []}
    for seed in range(30):
        frame = frame_of((0, 0, RADIUS), balls=ball_at(4), seed=seed)
        patch = frame.image[234:246, 314:326, 0].astype(float)
        sharpness = min(np.abs(np.diff(patch, axis=axis)).max() for axis in (0, 1)) / patch.mean()
        edges[labelled(frame, "ball")[0].blurred].append(sharpness)
    assert max(edges[True]) < min(edges[False])
