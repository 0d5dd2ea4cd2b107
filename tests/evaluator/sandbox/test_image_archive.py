import gzip
import io
import json
import random
import tarfile

import pytest

from evaluator.byte_sizes import MEGABYTE
from evaluator.errors import Refused
from evaluator.sandbox.image_archive import check_image
from evaluator.sandbox.limits import ARCHIVE_BYTES
from tests.support.image_archives import ARCHITECTURE, docker_files, oci_files, tar_of, write_archive

LAYERS = [tar_of({"model": b"first"}), tar_of({"weights": b"second"})]


def rewritten(path, **options):
    stream = io.BytesIO()
    check_image(path, "upload.tar", ARCHITECTURE, **options).write({"owner": "us"}, stream)
    with tarfile.open(fileobj=io.BytesIO(stream.getvalue())) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    [manifest] = json.loads(files["manifest.json"])
    return manifest, json.loads(files[manifest["Config"]]), [files[name] for name in manifest["Layers"]]


def with_manifest(files, **changes):
    [entry] = json.loads(files["manifest.json"])
    return {**files, "manifest.json": json.dumps([entry | changes]).encode()}


@pytest.mark.parametrize("gzipped", [False, True])
def test_only_layers_and_the_command_reach_the_engine(tmp_path, gzipped):
    settings = {"Volumes": {"/a": {}}, "volumes": {"/b": {}}, "Healthcheck": {"Test": ["CMD", "x"]}}
    files = docker_files(LAYERS, ["torsobench-runner:1"], Env=["A=b"], Labels={"owner": "them"}, **settings)
    files |= {"repositories": b'{"torsobench-runner": {}}', "../../outside": b"x"}
    manifest, config, layers = rewritten(write_archive(tmp_path / "a", files, gzipped=gzipped))
    assert set(manifest) == {"Config", "Layers"}
    assert layers == LAYERS
    kept = {key: value for key, value in config["config"].items() if value}
    assert kept == {"Cmd": ["/model"], "Env": ["A=b"], "Labels": {"owner": "us"}}


def test_an_oci_index_gives_the_image_for_this_machine(tmp_path):
    files = oci_files(LAYERS, ["s390x", ARCHITECTURE, "unknown"])
    _, config, layers = rewritten(write_archive(tmp_path / "a", files))
    assert config["architecture"] == ARCHITECTURE
    assert [gzip.decompress(layer) for layer in layers] == LAYERS


def test_a_repeated_layer_is_a_link(tmp_path):
    files = docker_files([LAYERS[0], LAYERS[0]])
    first = next(iter(files))
    files = with_manifest(files, Layers=[first, "again/layer.tar"]) | {"again/layer.tar": f"../{first}"}
    assert rewritten(write_archive(tmp_path / "a", files))[2] == [LAYERS[0], LAYERS[0]]


def two_images():
    one, other = docker_files(LAYERS[:1]), docker_files(LAYERS[1:])
    both = json.loads(one["manifest.json"]) + json.loads(other["manifest.json"])
    return {**one, **other, "manifest.json": json.dumps(both).encode()}


REFUSALS = {
    f"--platform linux/{ARCHITECTURE}": docker_files(LAYERS, architecture="s390x"),
    "is for 'linux/s390x'": oci_files(LAYERS, ["s390x"]),
    "no command": docker_files(LAYERS, Cmd=None),
    "holds 2 images": two_images(),
    "no file '/etc/passwd'": with_manifest(docker_files(LAYERS[:1]), Layers=["/etc/passwd"]),
    "no file 'link'": with_manifest(docker_files(LAYERS[:1]), Layers=["link"]) | {"link": "/etc/passwd"},
    "no file 'index.json'": {"blobs": None},
    "different layers": with_manifest(docker_files(LAYERS), Layers=["manifest.json"]),
    "packed with zstd": docker_files([b"\x28\xb5\x2f\xfd" + bytes(2000)]),
    "damaged": docker_files([b"not a tar file" * 100]),
    "much besides an image": {f"blobs/{number}": b"" for number in range(5001)},
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals_name_the_cause(tmp_path, message):
    with pytest.raises(Refused, match=f"^upload.tar: .*{message}"):
        rewritten(write_archive(tmp_path / "a", REFUSALS[message]))


def sparse_layer():
    header = tarfile.TarInfo("hole")
    header.pax_headers = {"GNU.sparse.map": "0,0", "GNU.sparse.size": str(100 * MEGABYTE)}
    return header.tobuf() + bytes(1024)


BOMBS = {
    "a gzipped archive": lambda: docker_files([tar_of({"zeros": bytes(3 * MEGABYTE)})]),
    "a gzipped layer": lambda: oci_files([tar_of({"zeros": bytes(3 * MEGABYTE)})]),
    "padding after a layer": lambda: oci_files([LAYERS[0] + bytes(3 * MEGABYTE)]),
    "one layer many times": lambda: oci_files([tar_of({"zeros": bytes(MEGABYTE // 2)})] * 5),
    "empty files": lambda: oci_files([tar_of({str(number): b"" for number in range(300)})]),
    "a sparse file": lambda: docker_files([sparse_layer()]),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_the_unpacked_size_is_bounded(tmp_path, bomb):
    path = write_archive(tmp_path / "a", BOMBS[bomb](), gzipped=True)
    with pytest.raises(Refused, match="more than 2 MB"):
        rewritten(path, limit=2 * MEGABYTE)


def test_a_header_that_claims_gigabytes_is_not_read(tmp_path):
    header = tarfile.TarInfo("blobs")
    header.type, header.size = tarfile.XHDTYPE, 1 << 32
    (tmp_path / "a").write_bytes(header.tobuf(tarfile.USTAR_FORMAT))
    with pytest.raises(Refused, match="too long"):
        rewritten(tmp_path / "a")


def test_an_endless_map_of_holes_is_not_read(tmp_path):
    header = tarfile.TarInfo("holes")
    header.pax_headers = {"GNU.sparse.major": "1", "GNU.sparse.minor": "0"}
    layer = header.tobuf() + b"999999999\n" + b"1\n" * 100_000
    with pytest.raises(Refused, match="too long"):
        rewritten(write_archive(tmp_path / "a", oci_files([layer])))


def test_an_archive_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a").open("wb") as file:
        file.truncate(ARCHIVE_BYTES + 1)
    with pytest.raises(Refused, match="4 GB"):
        rewritten(tmp_path / "a")


@pytest.mark.parametrize("form", [docker_files, oci_files])
@pytest.mark.parametrize("gzipped", [False, True])
def test_damage_ends_in_an_image_or_a_refusal(tmp_path, form, gzipped):
    path = write_archive(tmp_path / "a", form(LAYERS), gzipped=gzipped)
    whole, chance, refused = path.read_bytes(), random.Random(1), 0
    meaningful = [place for place, byte in enumerate(whole) if byte]
    for trial in range(120):
        data, place = bytearray(whole), chance.choice(meaningful)
        data[place] = chance.randrange(256)
        path.write_bytes(data[:place] if trial % 3 == 0 else data)
        try:
            rewritten(path)
        except Refused:
            refused += 1
    assert refused > 30
