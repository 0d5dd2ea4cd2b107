import gzip
import random
import zipfile

import pytest

from evaluator.sandbox.kinds import kind_of
from tests.support.image_archives import docker_files, oci_files, tar_of, write_archive
from tests.support.onnx_models import patch_detector, save


@pytest.mark.parametrize("form", [docker_files, oci_files])
@pytest.mark.parametrize("gzipped", [False, True])
@pytest.mark.parametrize("prefix", ["", "./"])
def test_image_archives(tmp_path, form, gzipped, prefix):
    files = {prefix + name: data for name, data in form([tar_of({"model": b"x"})]).items()}
    assert kind_of(write_archive(tmp_path / "upload", files, gzipped=gzipped)) == "container"


@pytest.mark.parametrize("settings", [None, "scale = 255"])
def test_onnx_bare_and_zipped(tmp_path, settings):
    assert kind_of(save(patch_detector(), tmp_path / "upload", settings)) == "onnx"


def test_real_teams_networks(shared):
    networks = list((shared / "data/models").rglob("*.onnx"))
    assert networks
    assert {kind_of(path) for path in networks} == {"onnx"}


def test_every_form_of_predictions(shared):
    assert {kind_of(path) for path in (shared / "cases/forms").iterdir()} == {"predictions"}


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"PK", b"\x08", b"\x1f\x8b\x08broken", gzip.compress(b"[]"), tar_of({"labels/1.txt": b"0"})],
)
def test_anything_else_is_left_to_the_reader_of_predictions(tmp_path, data):
    (tmp_path / "model.onnx").write_bytes(data)
    assert kind_of(tmp_path / "model.onnx") == "predictions"


def test_damaged_zips_raise_nothing(tmp_path):
    path = tmp_path / "upload"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("labels/é.txt", "0")
    whole, chance = path.read_bytes(), random.Random(0)
    for _ in range(300):
        data = bytearray(whole)
        data[chance.randrange(2, len(data))] = chance.randrange(256)
        path.write_bytes(data)
        assert kind_of(path) == "predictions"
