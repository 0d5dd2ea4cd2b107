import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from curation.simulated_masks import simulate_masks
from curation.synthetic import write_split
from evaluator.errors import Refused
from evaluator.scorecard import summarise
from evaluator.splits.split import Catalogue
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from evaluator.tracks.segmentation.labels import label_of
from evaluator.tracks.segmentation.tiles import unpack_mask
from server.reports.likeness import near_identical
from tests.support.command import torsobench_json
from tests.support.masks import (
    ious_in,
    plain_ious,
    png_of,
    random_mask,
    random_masks,
    write_mask_split,
    zip_of,
)

TRACK = get_track("segmentation")


@pytest.fixture
def score(tmp_path):
    def score(folder, content, *options):
        (tmp_path / "sent").write_bytes(content)
        return torsobench_json(
            "score", tmp_path / "sent", "--labels", folder, "--track", TRACK.name, *options
        )

    return score


def read(split, masks, path):
    path.write_bytes(zip_of(masks))
    return TRACK.read_predictions(Upload(path, path.name), Catalogue(split.images, split.classes))


def public_card(tmp_path, labels, predictions, public, hidden=True):
    split = TRACK.read_split(write_mask_split(tmp_path / "split", labels)).split
    outcomes = TRACK.judge(split, read(split, predictions, tmp_path / "masks.zip"), "paper")
    mask = np.arange(len(labels)) < public
    return summarise(TRACK, split, outcomes, mask, rules="paper", hidden=hidden).scorecard


def test_scores_equal_plain_numpy_and_pycocotools(tmp_path, score):
    rng = np.random.default_rng(3)
    labels = {f"{n}.x.png": random_mask(rng, *rng.integers(5, 90, 2).tolist()) for n in range(40)}
    labels["0.x.png"][:] = 0
    predictions = {name: random_mask(rng, *values.shape[::-1]) for name, values in list(labels.items())[3:]}
    folder = write_mask_split(tmp_path / "split", labels)

    card = score(folder, zip_of(predictions))

    expected = pytest.approx(plain_ious(labels, predictions), abs=1e-12)
    assert ious_in(card) == expected
    split = TRACK.read_split(folder).split
    opinion = TRACK.second_opinion(split, read(split, predictions, tmp_path / "again"), np.ones(40, bool))
    assert ious_in({"classes": opinion}) == expected
    [spl] = (entry for entry in card["slices"] if entry["value"] == "SPL")
    assert ious_in(spl) == pytest.approx(plain_ious(dict(list(labels.items())[::2]), predictions))
    low, high = card["classes"]["lines"]["intervals"]["iou"]
    assert low < card["classes"]["lines"]["iou"] < high
    for key, (low, high) in card["tables"]["pixels"]["intervals"]["field"].items():
        assert 0 < low < card["tables"]["pixels"]["rows"]["field"][key] < high < low + 0.4


def test_a_class_without_labels_is_null_and_an_empty_file_is_valid(tmp_path, score):
    labels = {"a.png": np.full((9, 9), 2, np.uint8), "b.png": np.zeros((9, 9), np.uint8)}

    card = score(write_mask_split(tmp_path / "split", labels), b"[]")

    assert card["summary"] == {"iou": 0.5, "pooled_iou": 0}
    assert (card["classes"]["lines"]["iou"], card["classes"]["field"]["labels"]) == (None, 1)


@pytest.mark.parametrize(
    ("file", "image", "field", "lines"),
    [
        ("segmentation_1_0.png", "segmentation_1_0.jpg", 800 * 600, 28_461),
        ("segmentation_2_0.png", "segmentation_2_0.png", 620 * 480 - 48_242, 12_236),
        ("img_fake_cam_000059_seg.PNG", "img_fake_cam_000059.PNG", 954_383 + 45_068, 45_068),
    ],
)
def test_the_datasets_own_masks(shared, tmp_path, score, file, image, field, lines):
    source, folder = shared / "data/torso21/masks" / file, tmp_path / "split"
    (folder / "segmentations").mkdir(parents=True)
    shutil.copy(source, folder / "segmentations")
    with Image.open(source) as opened:
        (width, height), green = opened.size, np.asarray(opened)[..., 1]
    (folder / "annotations.yaml").write_text(
        json.dumps({"images": {image: {"width": width, "height": height}}})
    )
    yoeo = np.uint8((green == (204 if "_seg" in file else 127)) + 2 * (green >= 254))

    packed = label_of(TRACK.read_split(folder).split, 0)

    assert unpack_mask(packed, width, height).sum(axis=(1, 2)).tolist() == [field, lines]
    assert packed.nbytes < width * height / 20
    for sent in ({file: source.read_bytes()}, {f"{image}.png": yoeo}):
        assert score(folder, zip_of(sent))["summary"] == {"iou": 1, "pooled_iou": 1}


@pytest.mark.parametrize("layout", ["reality", "simulation"])
def test_synthetic_splits_rank_simulated_teams_by_skill(tmp_path, score, layout):
    write_split(tmp_path / "split", count=6, seed=1, size=(160, 120), layout=layout)

    cards = [
        score(tmp_path / "split", simulate_masks(tmp_path / "split", skill=s, seed=1)) for s in (0, 0.8, 1)
    ]

    poor, fair, perfect = (card["summary"]["iou"] for card in cards)
    assert poor < fair < perfect == 1
    assert cards[0]["classes"]["lines"]["labels"] > 0


def test_the_cache_notices_a_changed_mask_of_the_same_size_and_time(tmp_path, score):
    labels = {"a.png": np.full((9, 9), 2, np.uint8)}
    path = write_mask_split(tmp_path / "split", labels) / "segmentations/a.png"
    path.write_bytes(png_of(labels["a.png"], compress_level=0))
    assert score(tmp_path / "split", zip_of(labels))["summary"]["iou"] == 1
    before = path.stat()

    path.write_bytes(png_of(labels["a.png"] - 1, compress_level=0))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert score(tmp_path / "split", zip_of(labels))["summary"]["iou"] == 0.5


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "lacks the masks of 1 of the 3 images, such as 'frame.1.png'"),
        (lambda path: shutil.rmtree(path.parent), "segmentations is missing"),
        (lambda path: path.write_bytes(png_of(np.zeros((2, 2), np.uint8))), "frame.1.png has 2 × 2 pixels"),
    ],
)
def test_bad_labels_are_refused(tmp_path, spoil, cause):
    spoil(write_mask_split(tmp_path, random_masks(3)) / "segmentations/frame.1.png")

    with pytest.raises(Refused, match=cause):
        TRACK.read_split(tmp_path)


def test_swapped_values_earn_a_hint_whose_advice_works(tmp_path, score):
    values = np.full((20, 20), 2, np.uint8)
    values[:4], values[9] = 0, 1
    folder, swapped = write_mask_split(tmp_path / "split", {"a.png": values}), np.uint8([0, 2, 1])[values]

    [hint] = score(folder, zip_of({"a.png": swapped}))["hints"]
    mended = score(folder, zip_of({"a.png": swapped}), *hint.split("`")[1].split())

    assert (mended["summary"]["iou"], mended["hints"]) == (1, [])


def test_the_maps_show_where_the_errors_lie(tmp_path):
    label = np.full((96, 128), 2, np.uint8)
    predicted = label.copy()
    predicted[8:12, 120:] = 0

    card = public_card(tmp_path, {"a.png": label}, {"a.png": predicted}, 1, hidden=False)

    missed = np.array(card["maps"]["errors"]["grids"]["field: missed"])
    assert (missed.shape, missed[1, 15], missed.sum()) == ((12, 16), 0.5, 0.5)
    assert card["tables"]["pixels"]["rows"]["field"] == {"precision": 1, "recall": 1 - 32 / label.size}


def test_private_labels_have_no_bearing_on_the_public_card(tmp_path):
    labels, predictions = random_masks(70), random_masks(70, seed=1)
    changed = labels | dict(list(random_masks(70, seed=2).items())[60:])

    card = public_card(tmp_path, labels, predictions, 60)

    assert card["maps"]["errors"]["grids"]
    assert public_card(tmp_path, changed, predictions, 60) == card


def test_hidden_maps_do_not_draw_the_one_image_that_a_team_probes(tmp_path):
    labels = {f"n{number}.png": np.full((96, 128), 2, np.uint8) for number in range(30)}
    for values in labels.values():
        values[:16] = 0
    labels["n0.png"][:8], labels["n0.png"][40:44], labels["n0.png"][60] = 2, 0, 1
    probe = {"n0.png": np.full((96, 128), 2, np.uint8)}

    card = public_card(tmp_path, labels, probe, 30)

    assert card["maps"]["errors"]["grids"] == {
        "field: missed": [[None] * 16] * 2 + [[1] * 16] * 10,
        "field: wrongly marked": [[None] * 16] * 2 + [[0] * 16] * 10,
    }
    assert card["tables"]["pixels"]["rows"]["lines"] == {"precision": None, "recall": None}
    assert public_card(tmp_path, labels, probe, 29)["maps"]["errors"]["grids"] == {}


def test_fingerprints_reveal_a_retouched_copy_but_not_another_good_model(tmp_path):
    rng = np.random.default_rng(0)
    labels = {f"n{number}.png": random_mask(rng, 320, 240) for number in range(30)}
    split = TRACK.read_split(write_mask_split(tmp_path / "split", labels)).split
    sent = {
        "original": labels,
        "copy": {name: np.where(rng.random(v.shape) < 1e-4, np.uint8(1), v) for name, v in labels.items()},
        "other": {name: np.roll(values, (1, 1), (0, 1)) for name, values in labels.items()},
    }

    found = near_identical(
        {team: TRACK.fingerprint(read(split, sent[team], tmp_path / team)) for team in sent}
    )

    assert [likeness.teams for likeness in found] == [["original", "copy"]]
