import io
import json
import random
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from evaluator.errors import Refused
from evaluator.splits.split import Images
from server.competition.image_metadata import without_metadata
from server.competition.parts import draw_aliases, draw_parts
from tests.support.labels import make_labels, predict, write_labels
from tests.support.server import DEFAULT_RULES

PUBLISHING = DEFAULT_RULES + "publish_images = true\n"


def images_with(metadata):
    count = len(metadata)
    sides = np.full(count, 100, np.int32)
    return Images(np.arange(count), tuple(f"{n}.png" for n in range(count)), sides, sides, tuple(metadata))


@pytest.mark.parametrize("seed", range(20))
def test_each_location_gives_its_share_of_the_public_part(seed):
    rng = random.Random(seed)
    places = [f"Hall {int(rng.expovariate(0.3))}" for _ in range(rng.randint(50, 600))]
    fraction = rng.uniform(0.1, 0.9)

    is_public = draw_parts(images_with([{"Location": p} for p in places]), rng.randbytes(32), fraction, {})

    public = Counter(place for place, flag in zip(places, is_public, strict=True) if flag)
    assert abs(sum(is_public) - fraction * len(places)) <= 0.5
    assert all(abs(public[place] - fraction * count) <= 1 for place, count in Counter(places).items())


def test_the_draw_depends_on_the_key():
    images = images_with([{}] * 200)
    assert draw_parts(images, b"a", 0.3, {}) == draw_parts(images, b"a", 0.3, {})
    assert draw_parts(images, b"a", 0.3, {}) != draw_parts(images, b"b", 0.3, {})
    assert not set(draw_aliases(images, b"a", {})) & set(draw_aliases(images, b"b", {}))


def test_a_recording_stays_in_one_part_also_when_it_grows():
    first = images_with([{"recording": str(n % 25)} for n in range(200)])
    settled = dict(zip(first.names, draw_parts(first, b"key", 0.3, {}), strict=True))
    grown = images_with([*first.metadata, *({"recording": str(n % 40)} for n in range(200))])

    is_public = draw_parts(grown, b"key", 0.3, settled)

    assert is_public[:200] == list(settled.values())
    assert len({(row["recording"], flag) for row, flag in zip(grown.metadata, is_public, strict=True)}) == 40
    assert sum(is_public) == pytest.approx(120, abs=7)


def test_an_alias_is_never_an_own_id():
    images = images_with([{}] * 5)
    aliases = draw_aliases(images, b"key", {})
    assert not set(draw_aliases(replace(images, ids=np.array(sorted(aliases))), b"key", {})) & set(aliases)


def test_published_images_carry_aliases_alone_and_score_under_them(cup):
    labels = write_labels(cup.folder / "hidden", make_labels(), with_images=True)
    cup.apply(PUBLISHING)
    team = cup.add_team()

    download = team.get("/api/v1/phases/main/images.zip").data
    archive = zipfile.ZipFile(io.BytesIO(download))
    listing = team.get("/api/v1/phases/main/images.json").json

    assert b"secret" not in download and b"Hall" not in download
    assert json.loads(archive.read("images.json")) == listing
    assert not listing.get("annotations")
    assert [image["id"] for image in listing["images"]] == sorted(image["id"] for image in listing["images"])
    # Each test image is filled with its own id.
    alias_of = {
        int.from_bytes(Image.open(archive.open(f"images/{image['file_name']}")).getpixel((0, 0))): image["id"]
        for image in listing["images"]
    }
    own = predict(labels)
    aliased = [found | {"image_id": alias_of[found["image_id"]]} for found in own]
    assert team.submit(aliased)["scores"] == team.submit(own)["scores"]


def test_images_go_only_to_teams_once_a_publishing_phase_has_opened(cup):
    cup.apply()
    team = cup.add_team()
    assert team.get("/api/v1/phases/main/images.json").status_code == 404
    cup.apply(PUBLISHING + "opens = 2999-01-01T00:00:00Z")
    assert team.get("/api/v1/phases/main/images.json").status_code == 403
    cup.apply(PUBLISHING + 'where = { League = "SPL" }')
    assert len(team.get("/api/v1/phases/main/images.json").json["images"]) == 60
    assert cup.visitor().get("/api/v1/phases/main/images.json").status_code == 401


def test_images_that_two_splits_share_are_private_in_both(cup):
    labels = write_labels(cup.folder / "hidden", make_labels(), with_images=True)
    twin = DEFAULT_RULES + '[phases.twin]\nsplit = "twin"\n[splits.twin]\npath = "hidden"\n'
    with pytest.raises(Refused, match="whose scores are all public"):
        cup.apply(twin + "public_fraction = 1.0")
    cup.apply(twin)
    team = cup.add_team()
    first, second = (team.submit(predict(labels), phase)["scores"]["public"] for phase in ("main", "twin"))
    assert first["summary"] == second["summary"]


def test_a_refusal_names_no_hidden_image(cup, labels):
    cup.apply(PUBLISHING)
    message = cup.add_team().submit([predict(labels)[0] | {"image_id": 7}])["error"]["message"]
    assert "secret" not in message
    assert not any(str(image["id"]) in message.split() for image in labels.values())


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_metadata_goes_and_pixels_stay(kind):
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 255, (20, 30, 3), np.uint8))
    exif, text, file = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    exif[0x010E] = "Sydney"
    text.add_text("Place", "Sydney")
    picture.save(file, kind, exif=exif, pnginfo=text, comment="Sydney")

    stripped = without_metadata(file.getvalue())

    assert b"Sydney" in file.getvalue() and b"Sydney" not in stripped
    assert Image.open(io.BytesIO(stripped)).tobytes() == Image.open(file).tobytes()
