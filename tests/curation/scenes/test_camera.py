import math

import cv2
import numpy as np
import pytest

from curation.scenes.camera import Camera, Orientation

SIZE = (640, 480)
OPENCV_AXES = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])


def random_camera(rng):
    return Camera(rng.normal(size=3), Orientation(*rng.uniform(-1.2, 1.2, 3)), rng.uniform(1, 2.1), SIZE)


@pytest.mark.parametrize("seed", range(5))
def test_projection_is_opencvs(seed):
    rng = np.random.default_rng(seed)
    camera = random_camera(rng)
    points = camera.position + rng.uniform((1, -2, -2), (5, 2, 2), (20, 3)) @ camera.orientation.matrix.T
    focal = 320 / math.tan(camera.fov / 2)
    turn = OPENCV_AXES @ camera.orientation.matrix.T
    intrinsics = np.array([[focal, 0, 320], [0, focal, 240], [0, 0, 1]])
    expected, _ = cv2.projectPoints(points, cv2.Rodrigues(turn)[0], -turn @ camera.position, intrinsics, None)
    assert camera.project(points) == pytest.approx(expected[:, 0], abs=1e-6)


def test_a_point_behind_the_camera_has_no_pixel():
    assert np.isnan(Camera(np.zeros(3), Orientation(), 1.5, SIZE).project(np.array([-2.0, 0.1, 0.1]))).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_quaternion_is_the_same_turn_as_the_matrix(seed):
    orientation = Orientation(*np.random.default_rng(seed).uniform(-3, 3, 3))
    *axis, w = orientation.quaternion()
    turn = np.array(axis) / np.linalg.norm(axis) * 2 * math.acos(w)
    assert cv2.Rodrigues(turn)[0] == pytest.approx(orientation.matrix)


def test_aiming_puts_the_target_at_the_pixel():
    rng = np.random.default_rng(0)
    for _ in range(50):
        camera, pixel = random_camera(rng), rng.uniform(0, SIZE)
        target = camera.position + rng.uniform((2, -3, -0.8), (4, 3, 0))
        assert camera.aimed(target, pixel).project(target) == pytest.approx(pixel)


def test_a_window_holds_all_of_a_box_that_reaches_behind_the_camera():
    rng = np.random.default_rng(0)
    straddling = 0
    for _ in range(200):
        camera = random_camera(rng)
        centre = camera.position + rng.normal(size=3)
        axes = Orientation(*rng.uniform(-3, 3, 3)).matrix * rng.uniform(0.05, 2, 3)
        pixels = camera.project(centre + rng.uniform(-1, 1, (500, 3)) @ axes.T)
        shown = pixels[((pixels >= 0) & (pixels < SIZE)).all(axis=1)]
        (window,) = camera.windows(centre[None], axes[None])
        assert (shown >= window[:2]).all()
        assert (shown <= window[2:]).all()
        straddling += len(shown) > 0 and np.isnan(pixels).any()
    assert straddling > 20
