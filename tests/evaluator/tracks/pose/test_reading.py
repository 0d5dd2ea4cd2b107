import io
import json
import zipfile

import numpy as np
import pytest

from evaluator.errors import Refused
from evaluator.predictions.listing import read_listing, write_listing
from evaluator.skeletons import NAO_KEYPOINTS, NAO_SIGMAS
from evaluator.splits.split import Catalogue
from evaluator.splits.storage import pack, unpack
from tests.support.pose_cases import SIX, category, document, label, read, result, split_of, triples

POINTS = np.random.default_rng(0).integers(8, 60, (3, 6, 2)) * 7.5
IMAGES, SCORES = [1, 1, 2], [0.5, 0.25, 0.75]
RESULTS = [result(*row) for row in zip(IMAGES, POINTS, SCORES, strict=True)]


@pytest.fixture
def split(tmp_path):
    return split_of(tmp_path, document([label(1, POINTS[0])], images=3))


def as_json(entries):
    return json.dumps(entries).encode()


def each(change):
    return as_json([change(entry, points) for entry, points in zip(RESULTS, POINTS, strict=True)])


def table(separator=",", heading=lambda name, axis: f"{name}_{axis}"):
    rows = [["image", "score", *(heading(name, axis) for name in reversed(SIX) for axis in "xy")]]
    rows += [
        [f"frame{image}.png", score, *points[::-1].ravel()]
        for image, points, score in zip(IMAGES, POINTS, SCORES, strict=True)
    ]
    return "\n".join(separator.join(map(str, row)) for row in rows)


def text_files(values=lambda points: triples(points, 0.9), size=(640, 480)):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for wanted in (1, 2):
            lines = [
                " ".join(map(str, [0, 0.5, 0.5, 0.1, 0.1, *values(points / size), score]))
                for image, points, score in zip(IMAGES, POINTS, SCORES, strict=True)
                if image == wanted
            ]
            archive.writestr(f"labels/frame{wanted}.txt", "\n".join(lines))
    return file.getvalue()


FORMS = {
    "results": as_json(RESULTS),
    "utf-16": json.dumps(RESULTS, indent=2).encode("utf-16"),
    "json lines": b"\n".join(map(as_json, RESULTS)),
    "document": as_json(document(RESULTS, images=3)),
    "ultralytics json": each(
        lambda entry, _: entry | {"image_id": f"frame{entry['image_id']}", "bbox": [1, 2, 3, 4]}
    ),
    "pairs": each(lambda entry, points: entry | {"keypoints": points.ravel().tolist()}),
    "nested": each(lambda entry, points: entry | {"keypoints": [[x, y, 1] for x, y in points.tolist()]}),
    "other keys, no class": each(
        lambda entry, _: {
            "ImageId": entry["image_id"],
            "Keypoints": entry["keypoints"],
            "conf": entry["score"],
        }
    ),
    "csv": table().encode(),
    "spreadsheet": (
        "Our run\n\n" + table(";", lambda name, axis: f"{name.title()} {axis.upper()}") + "\n;;\n"
    )
    .replace(".", ",")
    .replace(",png", ".png")
    .replace("\n", "\r\n")
    .encode("utf-8-sig"),
    "tsv with an empty image": (table("\t") + "\nframe3.png" + "\t" * 13).encode(),
    "ultralytics text": text_files(),
    "ultralytics text in pairs": text_files(lambda points: points.ravel()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_poses(tmp_path, split, form):
    poses = read(tmp_path, split, FORMS[form], name="upload")
    np.testing.assert_allclose(poses.points, POINTS, atol=1e-9)
    assert (poses.image_rows.tolist(), poses.class_rows.tolist()) == ([0, 0, 1], [0, 0, 0])
    assert poses.scores.tolist() == SCORES


def test_a_file_of_many_pieces(tmp_path, split):
    points = np.random.default_rng(1).uniform(0, 480, (3000, 6, 2))
    assert (read(tmp_path, split, [result(1, one) for one in points]).points == points).all()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ([RESULTS[0], result(1, POINTS[0, :5])], "entry 2: `keypoints` has 15 values.*head, trunk"),
        ([RESULTS[0] | {"keypoints": [[1, 2]] * 5}], "entry 1: `keypoints` has 5 lists"),
        ([{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 1}], "there is no keypoints"),
        ([result(1, POINTS[0] / 640)], "fractions"),
        ([result(1, np.vstack([POINTS[0, :5], (1e6, 1e6)]))], "beyond 50,000"),
        ([result(1, POINTS[0] * np.nan)], "not finite"),
        ([result(99, POINTS[0])], "99"),
        ([result(1, POINTS[0], category_id=0)], "count from 0"),
        (table().replace("head_y", "hat_y").encode(), "no column for head_y"),
        ((table() + "\nframe1.png,0.5,1,1" + "," * 10).encode(), "line 5: a coordinate is missing"),
        (text_files(size=(1, 1)), "in pixels"),
        (text_files(lambda points: points.ravel()[:8]), "line 1: the line has 14 values"),
        (b"hello", "Send COCO keypoint results"),
    ],
)
def test_bad_predictions_are_refused_with_their_cause(tmp_path, split, content, words):
    with pytest.raises(Refused, match=words):
        read(tmp_path, split, content)


def test_the_listing_and_the_stored_split_carry_the_keypoints(tmp_path, split):
    (tmp_path / "images.json").write_bytes(write_listing(Catalogue(split.images, split.classes), "pose"))
    assert read_listing(tmp_path / "images.json")[1].classes[0].keypoints == SIX
    assert unpack(pack(split)).classes == split.classes


def test_the_naos_sigmas_follow_the_names(tmp_path):
    names = [name.replace("r_", "Right ").replace("sho", "shoulder") for name in reversed(NAO_KEYPOINTS)]
    labels = split_of(
        tmp_path, document([], categories=[{"id": 1, "name": "nao", "keypoints": names}])
    ).labels
    assert labels["sigmas"].tolist() == [list(reversed(NAO_SIGMAS))]
    assert ["Right shoulder", "Right elb"] in [[names[a], names[b]] for a, b in labels["limbs"]]


def test_a_category_without_keypoints_is_left_out_and_area_defaults_to_the_box(tmp_path):
    ball = {"image_id": 1, "category_id": 0, "bbox": [0, 0, 5, 5]}
    categories = [{"id": 0, "name": "ball", "keypoints": []}, category(6)]
    split = split_of(tmp_path, document([ball, label(1, POINTS[0])], categories=categories))
    assert [known.name for known in split.classes] == ["robot"]
    assert split.labels["areas"].tolist() == [4800]


@pytest.mark.parametrize(
    ("annotation", "changes", "words"),
    [
        (label(1, POINTS[0, :5]), {}, r"annotations\[0\] has 15 values"),
        (label(1, POINTS[0], 0.7), {}, "visibility"),
        (label(1, POINTS[0], num_keypoints=0), {}, "6 labelled points"),
        (label(1, POINTS[0], box=(0, 0, 0, 0)), {}, "empty `bbox`"),
        (label(1, POINTS[0]), {"sigmas": None}, "needs 6 `sigmas`"),
        (label(1, POINTS[0]), {"sigmas": [0.79] * 6}, "times ten"),
        (label(1, POINTS[0]), {"keypoints": []}, "no category lists"),
        (label(1, POINTS[0]), {"keypoints": ["a"] * 6}, "same name"),
        (label(1, POINTS[0]), {"skeleton": [[1, 7]]}, "from 1 to 6"),
    ],
)
def test_bad_labels_are_refused_with_their_cause(tmp_path, annotation, changes, words):
    with pytest.raises(Refused, match=words):
        split_of(tmp_path, document([annotation], categories=[category(6) | changes]))
