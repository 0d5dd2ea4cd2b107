import shutil

import pytest
from PIL import Image

from evaluator.errors import Refused
from server.competition import damage
from tests.support.class_folders import KICK, READY, write_clips, write_gestures
from tests.support.labels import make_labels, write_labels
from tests.support.server import DEFAULT_RULES

MODELS = DEFAULT_RULES + 'accepts = ["onnx"]\n'
SPARE = '[splits.spare]\npath = "spare"\n'


def pictured(folder):
    return write_labels(folder, make_labels(12), with_images=True)


def cut_off(file):
    Image.effect_noise(Image.open(file).size, 50).save(file, "JPEG")
    file.write_bytes(file.read_bytes()[:2000])


def shrink(file):
    Image.new("RGB", (8, 6)).save(file)


@pytest.mark.parametrize(("spoil", "cause"), [(cut_off, "cut off"), (shrink, "has 8 × 6 pixels")])
@pytest.mark.parametrize("use", ['accepts = ["onnx"]', "publish_images = true"])
def test_a_damaged_image_is_refused_once_somebody_would_get_it(cup, spoil, cause, use):
    name = min(pictured(cup.folder / "hidden"))
    spoil(cup.folder / "hidden/images" / name)
    cup.apply()
    with pytest.raises(Refused, match=f"competition.toml, splits.hidden: .*{name}.*{cause}"):
        cup.apply(DEFAULT_RULES + use)


def test_the_images_of_a_practice_run_count_and_those_outside_a_phase_do_not(cup):
    images = pictured(cup.folder / "hidden")
    name = next(name for name, image in images.items() if image["metadata"]["Location"] == "Hall 2")
    cut_off(cup.folder / "hidden/images" / name)
    # Parts are drawn by location, so each of these has both, whatever the split's key.
    narrowed = MODELS + 'where = { Location = ["Hall 0", "Hall 1"] }\n'
    cup.apply(narrowed)
    write_labels(cup.folder / "spare", {"x.png": images[name] | {"id": 1}}, with_images=True)
    cut_off(cup.folder / "spare/images/x.png")
    with pytest.raises(Refused, match=r"splits\.spare: .*cut off"):
        cup.apply(narrowed + 'practice = "spare"\n' + SPARE + "open_labels = true")


def test_only_images_that_are_not_in_use_yet_are_decoded(cup, monkeypatch):
    file = cup.folder / "hidden/images" / min(pictured(cup.folder / "hidden"))
    cup.apply(MODELS)
    Image.new("RGB", Image.open(file).size, "white").save(file)
    opened = set()
    monkeypatch.setattr(damage, "open_picture", lambda path: opened.add(path) or Image.open(path))
    cup.apply(MODELS)
    assert opened == {file}


def test_applying_again_brings_back_a_split_whose_stored_files_were_lost(cup):
    pictured(cup.folder / "hidden")
    cup.apply(MODELS)
    stored = sorted(cup.site.files.folder.glob("*/*"))
    for folder in list(cup.site.files.folder.iterdir()):
        shutil.rmtree(folder)
    assert cup.apply(MODELS).changes == []
    assert sorted(cup.site.files.folder.glob("*/*")) == stored


@pytest.mark.parametrize(
    ("write", "counts", "use"),
    [
        (write_clips, ["8"], 'track = "action"'),
        (lambda root: write_gestures(root, KICK + READY), ["12", "8"], 'track = "gesture"\ntask = "kick"'),
    ],
)
def test_class_folders_can_wait_for_their_phase(cup, write, counts, use):
    write(cup.folder / "spare")
    changes = cup.apply(DEFAULT_RULES + SPARE).changes
    assert [line.split()[5] for line in changes if line.startswith("Split spare")] == counts
    later = DEFAULT_RULES + SPARE + '[phases.later]\nsplit = "spare"\n'
    with pytest.raises(Refused, match=use.partition("\n")[0]):
        cup.apply(later)
    assert cup.apply(later + use).changes == ["Phase later: new, on split spare."]
