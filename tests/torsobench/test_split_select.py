import json
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
import yaml
from PIL import Image

from curation.synthetic import write_split
from tests.support.command import torsobench, torsobench_json
from tests.support.recordings import write_still_recording

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is absent")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def entries(folder):
    return yaml.load((folder / "annotations.yaml").read_bytes(), yaml.CSafeLoader)["images"]


@pytest.fixture(scope="module")
def selected(tmp_path_factory):
    root = tmp_path_factory.mktemp("select")
    write_split(root / "all", count=10, seed=1, size=(96, 72), layout="simulation")
    before = contents(root / "all")
    figures = torsobench_json("split", "select", root / "all", root / "few", "--count", 4, "--steps", 2)
    assert contents(root / "all") == before
    return root, figures


def test_the_new_split_has_the_kept_images_with_all_that_belongs_to_them(selected):
    root, figures = selected
    kept, source = entries(root / "few"), contents(root / "all")
    assert (figures["images"], figures["kept"], len(kept)) == (10, 4, 4)
    assert kept.items() <= entries(root / "all").items()
    wanted = {path: data for path, data in source.items() if any(name[:-4] in path for name in kept)}
    assert len(wanted) == 16
    assert {
        path: data for path, data in contents(root / "few").items() if path in source and "/" in path
    } == wanted
    fates = json.loads((root / "few/selection/images.json").read_text())
    assert {name for name, fate in fates.items() if fate["kept"]} == set(kept)
    dropped = [fate for fate in fates.values() if not fate["kept"]]
    assert {fate["dropped_for"] for fate in dropped} <= set(kept)
    assert max(fate["distance"] for fate in dropped) == figures["distance"]
    assert Image.open(root / "few/selection/errors.png").size == (900, 500)
    assert Image.open(root / "few/selection/dropped.jpg").height > 200


def test_the_same_seed_and_the_saved_network_each_give_the_same_split(selected, tmp_path):
    root, figures = selected
    for name, options in {"again": ("--steps", 2), "reused": ("--network", figures["network"])}.items():
        assert (
            torsobench("split", "select", root / "all", tmp_path / name, "--count", 4, *options).exit_code
            == 0
        )
        assert entries(tmp_path / name) == entries(root / "few")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["again", "again.autoencoder.pt", "reused"]


def test_a_further_batch_has_only_other_images(selected, tmp_path):
    root, figures = selected
    options = "--besides", root / "few", "--network", figures["network"], "--count"
    assert "only 6 further" in torsobench("split", "select", root / "all", tmp_path, *options, 7).stderr
    assert torsobench_json("split", "select", root / "all", tmp_path, *options, 5)["images"] == 6
    assert len(entries(tmp_path).keys() - entries(root / "few")) == 5
    assert len(json.loads((tmp_path / "selection/images.json").read_text())) == 6


def test_another_image_under_an_earlier_name_can_be_chosen(selected, tmp_path):
    root, figures = selected
    earlier = shutil.copytree(root / "few", tmp_path / "earlier")
    file = min((earlier / "images").iterdir())
    Image.new("RGB", Image.open(file).size).save(file)
    options = "--besides", earlier, "--network", figures["network"], "--count", 7
    torsobench_json("split", "select", root / "all", tmp_path / "more", *options)
    assert (tmp_path / "more/images" / file.name).read_bytes() == (
        root / "all/images" / file.name
    ).read_bytes()


def test_a_distance_drops_repeated_frames(selected, tmp_path):
    root, figures = selected
    shutil.copytree(root / "all", tmp_path / "all")
    first, *others = sorted((tmp_path / "all/images").iterdir())
    for path in others[:5]:
        shutil.copyfile(first, path)
    options = "--distance", 1e-4, "--sigmas", 9, "--network", figures["network"]
    assert torsobench_json("split", "select", tmp_path / "all", tmp_path / "few", *options)["kept"] == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("all new", "either --count or --distance"),
        ("all new --count 2 --distance 1", "either --count or --distance"),
        ("all new --distance nan", "finite"),
        ("all new --count 11", "only 10 images"),
        ("all all --count 2", "no empty folder"),
        ("all/images new --count 2", "split import"),
        ("all new --count 2 --network all/annotations.yaml", "is no autoencoder"),
    ],
)
def test_refusals_write_nothing(selected, monkeypatch, arguments, message):
    monkeypatch.chdir(selected[0])
    before = sorted(selected[0].rglob("*"))
    result = torsobench("split", "select", *arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr
    assert sorted(selected[0].rglob("*")) == before


@pytest.mark.slow
def test_rare_events_survive_that_every_nth_frame_loses(tmp_path):
    events = write_still_recording(tmp_path / "all", frames=900, events=12, seed=2)
    torsobench_json("split", "select", tmp_path / "all", tmp_path / "few", "--count", 45)
    kept, names = entries(tmp_path / "few").keys(), sorted(entries(tmp_path / "all"))

    def seen(chosen):
        return sum(not frames.isdisjoint(chosen) for _, frames in events)

    by_offset = [seen(names[offset::20]) for offset in range(20)]
    print(f"Events kept: {seen(kept)}. By every 20th frame: {np.mean(by_offset)}, at best {max(by_offset)}")
    assert len(kept) == 45
    assert seen(kept) >= 11
    assert max(by_offset) <= 5
