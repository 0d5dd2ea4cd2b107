"""Written splits, checked from their files alone."""

import math

import cv2
import numpy as np
import pytest
import yaml

from curation.synthetic import write_split
from evaluator.errors import Refused

CLASSES = {"ball", "goalpost", "robot", "L-Intersection", "T-Intersection", "X-Intersection"}
LINE, TURF, BALL = (204, 204, 204), (0, 255, 0), (127, 127, 127)


def written(tmp_path_factory, layout, count):
    folder = tmp_path_factory.mktemp(layout)
    labels_file = write_split(folder, count=count, seed=3, layout=layout)
    return folder, yaml.load(labels_file.read_bytes(), yaml.CSafeLoader)["images"]


@pytest.fixture(scope="module")
def reality(tmp_path_factory):
    return written(tmp_path_factory, "reality", 40)


@pytest.fixture(scope="module")
def simulation(tmp_path_factory):
    return written(tmp_path_factory, "simulation", 20)


def picture(path):
    return cv2.imread(str(path))[..., ::-1]


def shown(entry, *kinds):
    return [a for a in entry["annotations"] if a["in_image"] and a["type"].endswith(kinds or "")]


def box_of(pixels):
    rows, columns = np.nonzero(pixels)
    return [[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]]


def vector_of(mapping):
    return np.array([mapping[axis] for axis in "xyz"])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("layout", ["reality", "simulation"])
def test_the_same_seed_gives_the_same_bytes_and_another_gives_none_of_them(tmp_path, layout):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        write_split(tmp_path / name, count=5, seed=seed, size=(160, 120), layout=layout)
    first, again, other = (contents(tmp_path / name) for name in ("first", "again", "other"))
    assert first == again
    assert not set(first.values()) & set(other.values())
    assert [path.name for path in first.keys() & other.keys()] == ["annotations.yaml"]


def test_an_existing_split_is_left_alone(tmp_path):
    (tmp_path / "annotations.yaml").write_text("a week of labelling")
    with pytest.raises(Refused, match="already there"):
        write_split(tmp_path, count=1, seed=0)
    assert list(contents(tmp_path).values()) == [b"a week of labelling"]


def test_an_interrupted_split_stops_has_no_labels_and_can_be_drawn_again(tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_split(tmp_path, count=2000, seed=0, size=(64, 48), on_image=interrupt)
    assert len(list((tmp_path / "images").iterdir())) < 2000
    assert not (tmp_path / "annotations.yaml").exists()
    ticks = []
    assert write_split(tmp_path, count=3, seed=0, size=(64, 48), on_image=lambda: ticks.append(1)).exists()
    assert len(ticks) == 3


def test_the_real_layout(reality):
    _, images = reality
    assert len({entry["id"] for entry in images.values()}) == 40
    assert min(entry["id"] for entry in images.values()) > 1000
    assert {a["type"] for entry in images.values() for a in shown(entry)} == {
        *CLASSES,
        "field edge",
        "obstacle",
    }
    for entry in images.values():
        for kind in CLASSES:
            assert len({a["in_image"] for a in entry["annotations"] if a["type"] == kind}) == 1
    for flag in ("blurred", "concealed"):
        assert {a[flag] for entry in images.values() for a in shown(entry, *CLASSES)} == {False, True}
    for key, count in (("Location", 5), ("League", 2), ("Camera Type", 3), ("Natural light", 2)):
        assert len({entry["metadata"][key] for entry in images.values()}) == count


def test_the_real_layout_uses_only_keys_of_the_real_file(reality, shared):
    text = (shared / "data/torso21/reality-test/annotations.yaml").read_text()
    for entry in reality[1].values():
        for key in {*entry, *entry["metadata"], *(key for a in entry["annotations"] for key in a)}:
            assert f" {key}:" in text


def test_real_masks_agree_with_the_field_edge_and_the_picture(reality):
    folder, images = reality
    for name, entry in images.items():
        mask = picture(folder / "segmentations" / name.replace(".jpg", ".png"))[..., 0]
        assert set(np.flatnonzero(np.bincount(mask.ravel()))) <= {0, 127, 255}
        edges = shown(entry, "field edge")
        tops = np.interp(np.arange(640), *np.transpose(edges[0]["vector"])) if edges else np.zeros(640)
        assert np.mean((np.arange(480)[:, None] >= tops) != (mask > 0)) < 0.005
        blue = picture(folder / "images" / name)[..., 2]
        if np.count_nonzero(mask == 127) > 500:
            assert np.median(blue[mask == 127]) > 1.3 * np.median(blue[mask == 255])


def test_team_colours_show_in_the_boxes_of_their_robots(reality):
    folder, images = reality
    agreements = []
    for name, entry in images.items():
        red, green, blue = np.moveaxis(picture(folder / "images" / name).astype(int), 2, 0)
        shirts = {"red": red > 2 * green + 20, "blue": (blue > 1.5 * green + 20) & (blue > 3 * red)}
        for robot in shown(entry, "robot"):
            (left, top), (right, bottom) = robot["vector"]
            if not robot["concealed"] and min(left, top, 640 - right, 480 - bottom) > 0:
                counts = {team: pixels[top:bottom, left:right].sum() for team, pixels in shirts.items()}
                agreements.append(max(counts, key=counts.get) == robot["color"])
    assert len(agreements) > 40
    assert np.mean(agreements) > 0.9


def test_the_simulation_layout(simulation):
    _, images = simulation
    assert all(name.endswith(".PNG") and "id" not in entry for name, entry in images.items())
    assert {a["type"] for entry in images.values() for a in shown(entry)} == {*CLASSES, "top_bar"}
    for entry in images.values():
        kinds = {a["type"] for a in entry["annotations"]}
        assert kinds - CLASSES in ({"top_bar"}, {"horizontal_post"})


def test_simulated_labels_hug_their_colours_in_the_mask(simulation):
    folder, images = simulation
    for name, entry in images.items():
        mask = picture(folder / "segmentations" / name.replace(".PNG", "_seg.PNG"))
        for ball in shown(entry, "ball"):
            assert box_of(cv2.inRange(mask, BALL, BALL)) == ball["vector"]
        for robot in shown(entry, "robot"):
            shade = [(25, 25), (51, 25), (25, 51), (51, 51)][robot["robot_number"] - 1]
            colour = (255, *shade) if robot["color"] == "red" else (*shade, 255)
            assert box_of(cv2.inRange(mask, colour, colour)) == robot["vector"]
        for part in shown(entry, "goalpost", "top_bar"):
            x, y, _ = vector_of(part["pose"]["position"])
            colour = (127 if x < 0 else 0, 25 if x * y > 0 else 51, 25 if x * y < 0 else 51)
            pixels, corners = cv2.inRange(mask, colour, colour), np.array(part["vector"])
            assert box_of(pixels) == [corners.min(axis=0).tolist(), corners.max(axis=0).tolist()]
            inside = cv2.fillPoly(np.zeros_like(pixels), [corners], 255)
            assert np.count_nonzero(pixels & inside) > 0.9 * np.count_nonzero(pixels)
        for point in shown(entry, "Intersection"):
            ((x, y),) = point["vector"]
            assert tuple(mask[y, x]) == LINE


def test_depth_camera_and_poses_describe_one_world(simulation):
    folder, images = simulation
    for name, entry in images.items():
        stem, pose = name.removesuffix(".PNG"), entry["metadata"]["camera_pose"]
        depth = np.load(folder / "depth" / f"{stem}_depth_raw.npz")["arr_0"].T.astype(float)
        assert np.abs(picture(folder / "depth" / f"{stem}_depth.PNG")[..., 0] / 255 * 20 - depth).max() < 0.05
        axis = vector_of(pose["orientation"])
        angle = 2 * math.atan2(np.linalg.norm(axis), pose["orientation"]["w"])
        turn, _ = cv2.Rodrigues(axis / np.linalg.norm(axis) * angle)
        focal = 320 / math.tan(entry["metadata"]["fov"] / 2)
        rows, columns = np.mgrid[:480, :640] + 0.5
        rays = np.dstack([np.ones_like(rows), (320 - columns) / focal, (240 - rows) / focal]) @ turn.T
        world = vector_of(pose["position"]) + rays * depth[..., None]

        mask = picture(folder / "segmentations" / f"{stem}_seg.PNG")
        assert np.abs(world[cv2.inRange(mask, TURF, TURF) > 0, 2]).max() < 0.002
        for ball in shown(entry, "ball"):
            surface = world[cv2.inRange(mask, BALL, BALL) > 0] - vector_of(ball["pose"]["position"])
            assert np.linalg.norm(surface, axis=1) == pytest.approx(0.075, abs=0.004)
        for point in shown(entry, "Intersection"):
            ((x, y),) = point["vector"]
            assert math.dist(world[y, x], vector_of(point["pose"]["position"])) < 0.1
