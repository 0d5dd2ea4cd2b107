import gc
import json
import weakref

import numpy as np
import pytest

from evaluator.errors import Refused
from evaluator.predictions.image_names import find_images
from evaluator.predictions.listing import published_name, read_listing, write_listing
from tests.support import prediction_files as files
from tests.support.prediction_files import IDS, NAMES, assert_same, catalogue_of, read, zipped

ALIASES = np.array([900004, 900002, 900003, 900001])
SAMPLE = files.sample_detections()


def rows(references, catalogue, **options):
    return find_images(references, catalogue, "sent", **options).rows.tolist()


@pytest.mark.parametrize(
    "reference",
    [
        70020,
        "70020",
        "pitch-b.17.3",
        "pitch-b.17.3.jpg",
        "C:\\x\\pitch-b.17.3.jpg",
        "/x/PITCH-B.17.3.png ",
        900002,
        "900002.jpg",
        "images/900002",
        "x/900002.jpg ",
    ],
)
def test_ways_to_name_an_image(reference):
    assert rows([reference], catalogue_of(hidden=True, aliases=ALIASES)) == [1]


def test_a_name_is_tried_as_sent_first():
    catalogue = catalogue_of(("a.png", "a.png.jpg", "A.png", "a.jpg"))
    assert rows(["a.png", "a.png.jpg", "A.png", "x/a.jpg"], catalogue) == [0, 1, 2, 3]
    with pytest.raises(Refused, match="'a' fits several"):
        rows(["a"], catalogue)


def test_folders_tell_equal_names_apart():
    assert rows(["/data/b/1.png", "a\\1"], catalogue_of(("a/1.png", "b/1.png"), (5, 6))) == [1, 0]


def test_numbers_have_one_meaning_in_a_file():
    catalogue = catalogue_of(("000.png", "001.png", "002.png"), (1, 2, 3))
    assert rows([0, 1, 2], catalogue) == rows([1, 2, 3], catalogue) == [0, 1, 2]
    assert rows(["001", "002"], catalogue) == [1, 2]
    either = find_images([1, 2], catalogue, "sent")
    assert either.rows.tolist() == [0, 1] and "read as ids" in either.notices[0]
    with pytest.raises(Refused):
        rows([0, 3], catalogue)


def test_an_own_id_that_is_another_images_alias():
    catalogue = catalogue_of(aliases=np.array([IDS[1], 2, 3, 4]))
    assert rows(list(IDS), catalogue) == rows([IDS[1], 2, 3, 4], catalogue) == [0, 1, 2, 3]


def test_names_that_darknet_cut():
    catalogue = catalogue_of(("a.1.png", "a.2.png", "b.1.png"), (5, 6, 7))
    assert rows(["b"], catalogue, cut_at_dot=True) == [2]
    with pytest.raises(Refused, match="first dot"):
        rows(["a"], catalogue, cut_at_dot=True)
    with pytest.raises(Refused, match="does not have"):
        rows(["b"], catalogue)


@pytest.mark.parametrize("gone", [123, 900009, "900009.png", "old", "x/old.png"])
def test_withdrawn_images_are_dropped(tmp_path, gone):
    catalogue = catalogue_of(hidden=True, aliases=ALIASES, withdrawn={"old.png": 123, "900009": 123})
    results = files.coco_results(SAMPLE, lambda row: int(ALIASES[row]))
    found = read(tmp_path, [results[0] | {"image_id": gone}, *results], catalogue)
    assert_same(found, SAMPLE)
    assert "no longer in the split" in found.notices[0]


@pytest.mark.parametrize("aliases", [None, ALIASES])
@pytest.mark.parametrize(
    "content",
    [
        files.coco_results(SAMPLE, lambda row: row or IDS[0]),
        files.table(SAMPLE) + "pitch-e.png,ball,1,2,3,4,1".replace("pitch", "pich"),
        files.table(SAMPLE) + "pitch-a.png,ball,1,2,-3,4,1",
        files.torso_yaml(SAMPLE).replace("score", "points", 1),
        zipped({"x.txt": "0 .5 .5 .1 .1"}),
    ],
    ids=["id", "name", "box", "yaml", "yolo"],
)
def test_messages_keep_a_hidden_split_hidden(tmp_path, content, aliases):
    with pytest.raises(Refused) as refusal:
        read(tmp_path, content, catalogue_of(hidden=True, aliases=aliases))
    assert not [secret for secret in ("pitch", "secret", *map(str, IDS)) if secret in str(refusal.value)]


def test_examples_follow_the_aliases_order():
    with pytest.raises(Refused, match=r"900001 or '900001.png', 900002 or '900002.jpg', 900003"):
        rows([1], catalogue_of(hidden=True, aliases=ALIASES))


def test_the_tables_do_not_keep_a_catalogue_alive():
    catalogue = catalogue_of()
    rows([IDS[0]], catalogue)
    alive = weakref.ref(catalogue)
    del catalogue
    gc.collect(0)
    assert alive() is None


def test_a_listing_with_aliases_shows_nothing_else(tmp_path):
    catalogue = catalogue_of(hidden=True, aliases=ALIASES)
    listing = write_listing(catalogue, "detection")
    assert json.loads(listing)["images"][:2] == [
        {"id": 900001, "file_name": "900001.png", "width": 640, "height": 480},
        {"id": 900002, "file_name": "900002.jpg", "width": 320, "height": 240},
    ]
    assert b"pitch" not in listing and b"secret" not in listing
    assert published_name(catalogue, 3) == "900001.png"


def test_a_listing_reads_back(tmp_path):
    (tmp_path / "images.json").write_bytes(write_listing(catalogue_of(), "pose"))
    track, catalogue = read_listing(tmp_path / "images.json")
    assert (track, catalogue.images.names, tuple(catalogue.images.ids)) == ("pose", NAMES, IDS)
    assert catalogue.classes == catalogue_of().classes
