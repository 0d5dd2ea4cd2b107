import re

import cv2
import pytest

from tests.support.command import torsobench


def synth(folder, *options):
    return torsobench("split", "synth", folder, "--count", 2, "--size", "96x64", *options)


def test_synth_writes_the_simulation_layout(tmp_path):
    result = synth(tmp_path / "new" / "split")
    assert result.exit_code == 0
    folder = tmp_path / "new" / "split"
    assert str(folder / "annotations.yaml") in result.stdout
    assert {path.name for path in folder.iterdir()} == {
        "annotations.yaml",
        "images",
        "segmentations",
        "depth",
    }
    assert [cv2.imread(str(path)).shape for path in (folder / "images").iterdir()] == [(64, 96, 3)] * 2


def test_a_split_cannot_be_guessed_but_its_printed_seed_draws_it_again(tmp_path):
    seed = re.search(r"--seed (\d+)", synth(tmp_path / "first", "--layout", "reality").stdout)[1]
    synth(tmp_path / "again", "--layout", "reality", "--seed", seed)
    synth(tmp_path / "other", "--layout", "reality")
    first, again, other = (
        (tmp_path / n / "annotations.yaml").read_text() for n in ("first", "again", "other")
    )
    assert first == again != other
    assert seed not in first


@pytest.mark.parametrize(
    ("option", "value"),
    [("--size", "640"), ("--size", "0x480"), ("--size", "9000x480"), ("--count", 0), ("--seed", -1)],
)
def test_synth_names_a_bad_option(tmp_path, option, value):
    result = synth(tmp_path, option, value)
    assert result.exit_code == 2
    assert option in result.stderr
    assert not list(tmp_path.iterdir())


def test_synth_names_a_folder_that_it_cannot_write(tmp_path):
    (tmp_path / "file").touch()
    result = synth(tmp_path / "file" / "split")
    assert result.exit_code == 2
    assert "cannot be written (Not a directory)" in result.stderr
