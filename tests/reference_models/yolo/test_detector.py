import struct

import numpy as np
import pytest

from evaluator.errors import Refused
from reference_models.yolo.detector import read_folder, write_folder
from tests.support.detectors import DATASET_NAMES, built_in_cfg, write_random_darknet


@pytest.fixture
def folder(tmp_path):
    return write_random_darknet(tmp_path / "model", built_in_cfg("small"))


def weights_of(folder):
    return np.concatenate([part.ravel() for layer in read_folder(folder).weights.values() for part in layer])


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


def test_writes_the_weights_that_it_read(folder, tmp_path):
    write_folder(read_folder(folder), tmp_path)
    written, original = ((place / "yolo_weights.weights").read_bytes() for place in (tmp_path, folder))
    assert (written[:12], written[20:]) == (original[:12], original[20:])
    assert read_folder(tmp_path).classes == (*DATASET_NAMES[:6], "crossbar")


def test_reads_the_short_header_of_old_versions(folder):
    expected = weights_of(folder)
    edit(folder / "yolo_weights.weights", lambda data: struct.pack("<4i", 0, 1, 0, 9) + data[20:])
    np.testing.assert_array_equal(weights_of(folder), expected)


def test_takes_the_names_that_darknet_leaves(folder):
    expected = weights_of(folder)
    (folder / "yolo_weights.weights").rename(folder / "ours_final.weights")
    (folder / "._ours_final.weights").write_text("what macOS adds")
    (folder / "config.cfg").rename(folder / "OURS.CFG")
    (folder / "obj.names").write_bytes(" \r\n".join((*DATASET_NAMES, "", "")).encode("utf-8-sig"))
    np.testing.assert_array_equal(weights_of(folder), expected)
    assert read_folder(folder).classes[0] == "ball"

    (folder / "ours_best.weights").touch()
    with pytest.raises(Refused, match=r"no yolo_weights\.weights and 2 other \.weights files"):
        read_folder(folder)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("yolo_weights.weights", lambda data: data[:-4], "bytes, but the network in the .cfg needs"),
        ("yolo_weights.weights", lambda data: data + bytes(4), "bytes, but the network in the .cfg needs"),
        ("yolo_weights.weights", lambda data: b"", "has 0 bytes"),
        ("yolo_weights.weights", lambda data: data[:-4] + struct.pack("<f", np.nan), "not finite"),
        ("yolo_weights.weights", lambda data: data[:20] + b"\x7e" * (len(data) - 20), "not finite"),
        ("obj.names", lambda data: data + b"referee\n", "`classes=7` .* has 8 classes"),
        ("obj.names", lambda data: data.replace(b"robot", b"Ball"), "'Ball' twice"),
        ("config.cfg", lambda data: data[: data.index(b"[yolo]")], r"no \[yolo\] layer"),
    ],
)
def test_refuses_files_that_do_not_fit(folder, name, change, message):
    edit(folder / name, change)
    with pytest.raises(Refused, match=message):
        read_folder(folder)
