"""The set-up of scenes, against the figures in section 2.2 of the TORSO-21 paper."""

import itertools
import math
from collections import Counter
from statistics import NormalDist

import numpy as np
import pytest

from curation.scenes.sampling import SCENARIOS, sample_scene
from curation.scenes.venues import SIMULATOR, VENUES


def scenes_of(scenario, count, venue=SIMULATOR):
    rng = np.random.default_rng(SCENARIOS.index(scenario))
    return [sample_scene(rng, venue, scenario, (640, 480)) for _ in range(count)]


@pytest.fixture(scope="module")
def by_scenario():
    return {scenario: scenes_of(scenario, 150) for scenario in SCENARIOS}


@pytest.fixture(scope="module")
def scenes(by_scenario):
    return list(itertools.chain(*by_scenario.values()))


def assert_follows(samples, cdf, below=math.inf):
    """Kolmogorov and Smirnov's test at the 0.1% level."""
    gaps = [abs(cdf(x) - rank / len(samples)) for rank, x in enumerate(sorted(samples), 1) if x < below]
    assert max(gaps) < 1.95 / math.sqrt(len(samples))


def truncated(mean, deviation, least, most):
    cdf = NormalDist(mean, deviation).cdf
    return lambda x: (cdf(x) - cdf(least)) / (cdf(most) - cdf(least))


def off_bearing(figure, point):
    x, y, _ = point - figure.position
    return math.remainder(figure.heading - math.atan2(y, x), math.tau)


def test_camera_heights_are_the_leagues(scenes):
    heights = [scene.camera.position[2] for scene in scenes]
    assert 0.45 <= min(heights) < max(heights) <= 0.95
    assert_follows(heights, truncated(0.64, 0.12, 0.45, 0.95))


def test_fields_of_view_are_the_leagues_up_to_the_widest_picture(scenes):
    fovs = [math.degrees(scene.camera.fov) for scene in scenes]
    assert min(fovs) >= 60
    assert max(fovs) == pytest.approx(120)
    assert_follows(fovs, truncated(89.3, 28.1, 60, 180), below=119.99)


def test_the_ball_is_spread_evenly_over_the_picture(scenes):
    pixels = np.array([scene.camera.project(scene.balls[0].position) for scene in scenes if scene.balls])
    assert_follows(pixels[:, 0], lambda x: x / 640)
    assert_follows(pixels[:, 1], lambda y: y / 480)


def test_the_four_scenarios(by_scenario):
    assert {(s.has_ball, s.camera_near_target) for s in SCENARIOS} == set(itertools.product((0, 1), (0, 1)))
    distances = {}
    for scenario, scenes in by_scenario.items():
        assert {len(scene.balls) for scene in scenes} == {scenario.has_ball}
        if not scenario.camera_near_target:
            assert_follows([scene.camera.position[0] for scene in scenes], lambda x: (x + 4.5) / 9)
        if scenario.has_ball:
            gaps = [math.dist(scene.camera.position[:2], scene.balls[0].position[:2]) for scene in scenes]
            distances[scenario.camera_near_target] = np.mean(gaps)
    assert distances[True] < 2.2 < 3.4 < distances[False]


def test_motions_are_as_frequent_as_in_a_game(scenes):
    motions = Counter(robot.motion for scene in scenes for robot in scene.robots)
    expected = {"walking": 50, "standing": 20, "kicking": 10, "standup": 10, "falling": 5, "fallen": 5}
    assert {name: 100 * n / motions.total() for name, n in motions.items()} == pytest.approx(expected, abs=2)


def test_each_team_has_a_keeper_who_faces_the_field(scenes):
    for scene in scenes:
        keepers = [robot for robot in scene.robots if robot.number == 1]
        assert {robot.team for robot in keepers} == {"red", "blue"}
        assert {robot.figure.position[0] for robot in keepers} == {-4.5, 4.5}
        assert sorted(Counter(robot.team for robot in scene.robots).values()) == [3, 4]
    figures = [robot.figure for scene in scenes for robot in scene.robots if robot.number == 1]
    turns = [off_bearing(figure, figure.position * (0, 1, 0)) for figure in figures]
    assert_follows(turns, NormalDist(0, math.radians(35)).cdf)


def test_players_face_the_ball_where_there_is_one(scenes):
    players = [(scene, robot.figure) for scene in scenes for robot in scene.robots if robot.number > 1]
    turns = [off_bearing(figure, scene.balls[0].position) for scene, figure in players if scene.balls]
    assert_follows(turns, NormalDist(0, math.radians(35)).cdf)
    headings = [figure.heading for scene, figure in players if not scene.balls]
    assert_follows(headings, lambda heading: heading / math.tau + 0.5)


@pytest.mark.parametrize("venue", [VENUES[0], VENUES[2]], ids=lambda venue: venue.league)
def test_nothing_collides(venue):
    for scene in scenes_of(SCENARIOS[2], 60, venue):
        figures = [*(robot.figure for robot in scene.robots), *scene.people]
        others = [scene.camera.position, *(ball.position for ball in scene.balls), *venue.field.posts]
        shapes = [figure.points[:, :2] for figure in figures] + [np.array([point[:2]]) for point in others]
        for first, second in itertools.combinations(shapes, 2):
            assert np.linalg.norm(first[:, None] - second, axis=2).min() > 0.08
