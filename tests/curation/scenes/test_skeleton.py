import numpy as np
import pytest

from curation.scenes.figures import NAO, Body, Figure
from curation.scenes.skeleton import KEYPOINTS, MOTIONS, Posture, posture_at


def keypoints(posture, heading=0.0):
    figure = Figure(Body(NAO, posture, (0, 0, 0)), np.zeros(3), heading)
    return dict(zip(KEYPOINTS, figure.keypoints, strict=True))


def test_a_standing_nao_has_its_points_where_their_names_say():
    points = keypoints(Posture(), heading=np.pi / 2)
    assert len(points) == 18
    heights = [points[name][2] for name in ("l_eye", "nose", "neck", "l_elb", "l_hip", "l_knee", "l_ank")]
    assert heights == sorted(heights, reverse=True)
    assert 0.45 < heights[0] < 0.58
    assert points["nose"][1] > points["l_ear"][1]
    for name in ("sho", "elb", "wri", "hip", "knee", "ank", "eye", "ear"):
        assert points[f"l_{name}"][0] < 0 < points[f"r_{name}"][0]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("motion", MOTIONS)
def test_a_motion_is_smooth_keeps_its_bones_and_touches_the_ground(motion, backwards):
    clip = [keypoints(posture_at(motion, moment, backwards=backwards)) for moment in np.linspace(0, 1, 30)]
    for start, end in (("r_sho", "r_elb"), ("l_elb", "l_wri"), ("l_hip", "l_knee"), ("r_knee", "r_ank")):
        assert np.ptp([np.linalg.norm(points[start] - points[end]) for points in clip]) < 1e-9
    frames = np.array([list(points.values()) for points in clip])
    assert np.abs(np.diff(frames, axis=0)).max() < 0.06
    assert frames[..., 2].min(axis=1) == pytest.approx(0.05, abs=0.05)


@pytest.mark.parametrize("backwards", [False, True])
def test_a_fall_ends_on_the_ground(backwards):
    points = keypoints(posture_at("falling", 1, backwards=backwards))
    assert max(point[2] for point in points.values()) < 0.16
    assert (points["nose"][2] > points["l_ear"][2]) == backwards
