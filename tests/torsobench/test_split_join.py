import shutil

import pytest

from tests.support.command import torsobench
from tests.support.curating import entries_in, entry, files_in, label, refusal, split, unlabelled, write_split

BALL = label("ball", (10, 10), (30, 30))


@pytest.fixture
def hidden(tmp_path):
    return write_split(tmp_path / "hidden", {"a.png": entry(BALL), "b.png": entry()})


def test_a_batch_joins_with_its_labels_metadata_and_masks_and_nothing_else_changes(hidden, tmp_path):
    more = {"c.png": entry(BALL, id=1, metadata={"League": "SPL"}), "d.png": unlabelled(id=2)}
    batch = write_split(tmp_path / "batch", more)
    split("masks", hidden)
    split("masks", batch)
    entries, files, of_batch = entries_in(hidden), files_in(hidden), files_in(batch)
    assert "not labelled yet: 1." in split("join", batch, "--into", hidden)
    assert entries_in(hidden) == entries | more
    assert files_in(batch) == of_batch
    joined = files_in(hidden)
    assert joined["history/annotations-1.yaml"] == files["annotations.yaml"]
    assert all(joined[name] == data for name, data in (files | of_batch).items() if name.endswith(".png"))
    assert torsobench("split", "check", hidden).output.count("as it was proposed") == 3
    assert "Added 0 images" in split("join", batch, "--into", hidden)
    assert files_in(hidden) == joined


def test_an_image_that_the_split_has_keeps_its_labels_under_any_name(hidden, tmp_path):
    more = {"a.png": unlabelled(id=1), "copy.png": entry(BALL, id=2), "c.png": entry(id=3)}
    batch, before = write_split(tmp_path / "batch", more), entries_in(hidden)
    shutil.copy(hidden / "images/a.png", batch / "images/a.png")
    shutil.copy(hidden / "images/b.png", batch / "images/copy.png")
    assert "labels there stay: 2" in split("join", batch, "--into", hidden)
    assert entries_in(hidden) == before | {"c.png": more["c.png"]}


def test_an_id_that_is_taken_stays_with_its_image(hidden, tmp_path):
    batch = write_split(tmp_path / "batch", {"c.jpg": entry()})
    assert "got a new id" in split("join", batch, "--into", hidden)
    ids = {name: own["id"] for name, own in entries_in(hidden).items()}
    assert (ids["a.png"], ids["b.png"], len(set(ids.values()))) == (7000, 7001, 3)


@pytest.mark.parametrize(
    ("name", "own", "cause"),
    [
        ("a.png", entry(id=1), "not the same file"),
        ("A.jpg", entry(id=1), "not the same file"),
        ("c.png", entry(label("bal", (1, 1), (9, 9)), id=1), "is unknown"),
        ("stray.png", entry(id=1), "in the way"),
    ],
)
def test_a_refused_batch_changes_nothing(hidden, tmp_path, name, own, cause):
    (hidden / "images/stray.png").write_bytes(b"mine")
    batch, before = write_split(tmp_path / "batch", {"z.png": entry(id=9), name: own}), files_in(hidden)
    assert cause in refusal("join", batch, "--into", hidden)
    assert files_in(hidden) == before
