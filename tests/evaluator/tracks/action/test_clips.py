import json

import numpy as np
import pytest

from evaluator.errors import Refused
from evaluator.tracks.action.skeletons import as_clip
from tests.support.class_folders import skeletons, split_of, write_clips


def read_clip(root, name):
    split = split_of(root, "action")
    return split.labels["skeletons"][split.images.paths.index(f"falling/{name}")]


def test_a_skeleton_needs_twelve_of_its_fourteen_points():
    clip = skeletons(drop=29, points=18)
    clip[:10, 11:14, 2] = 0
    clip[10:25, 12:, 2] = 0
    clip[25:, 1:4, 0] = np.nan
    kept = as_clip(clip)
    assert kept[:, 0, 1].tolist() == [50 + frame for frame in range(10, 25) for _ in range(2)]
    assert kept.shape == (30, 14, 3) and not kept[:, 12:].any()


def test_a_whole_clip_stays_as_it_is_and_an_unusable_one_is_empty():
    np.testing.assert_array_equal(as_clip(skeletons(drop=29)), skeletons(drop=29).astype(np.float32))
    assert not as_clip(skeletons() * (1, 1, 0)).any()


def test_each_form_of_a_clip_reads_the_same(tmp_path):
    folder, clip = write_clips(tmp_path, count=1) / "falling", skeletons(drop=29)
    clip[3, 5] = 0
    nulls, nans = clip.tolist(), clip.copy()
    nulls[3][5], nans[3, 5] = None, np.nan
    forms = {"flat": clip.reshape(30, -1).tolist(), "nulls": [None, *nulls, []], "nans": nans.tolist()}
    for name, form in forms.items():
        (folder / f"{name}.json").write_text(json.dumps(form), "utf-8-sig")
    np.save(folder / "array.npy", np.concatenate([clip, np.ones((30, 4, 3))], axis=1))
    for name in ("flat.json", "nulls.json", "nans.json", "array.npy"):
        np.testing.assert_allclose(read_clip(tmp_path, name), clip, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[[[1, 2", "cannot be read"),
        ({"frames": []}, "no list of `skeletons`"),
        (skeletons(points=17).tolist(), r"shape \(30, 17, 3\)"),
        (skeletons()[..., :2].tolist(), r"shape \(30, 14, 2\)"),
        ((skeletons() * 1e300).tolist(), "beyond"),
        ([[[1, 2, 3]], [[1, 2]]], "cannot be read"),
    ],
    ids=range(6),
)
def test_a_bad_clip_is_refused_by_name(tmp_path, content, cause):
    text = content if isinstance(content, str) else json.dumps(content)
    (write_clips(tmp_path, count=1) / "falling" / "bad.json").write_text(text)
    with pytest.raises(Refused, match=f"bad.json.*{cause}"):
        split_of(tmp_path, "action")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"3), }", b"3,  ("),
        (b"(30, 14, 3), }      ", b"(9999999999, 14, 3)}"),
        (b"'<f8'", b"'<c8'"),
        (b"\x93NUM", b"PK\3\4"),
    ],
)
def test_an_array_with_a_bad_header_is_refused_by_name(tmp_path, old, new):
    np.save(file := write_clips(tmp_path, count=1) / "falling" / "bad.npy", skeletons())
    file.write_bytes(file.read_bytes().replace(old, new))
    with pytest.raises(Refused, match=r"bad\.npy cannot be read"):
        split_of(tmp_path, "action")


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(write_clips(tmp_path, count=1) / "falling" / "bad.npy", np.array([{}]), allow_pickle=True)
    with pytest.raises(Refused, match="allow_pickle"):
        split_of(tmp_path, "action")
