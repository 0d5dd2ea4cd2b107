"""Darknet folders and image archives."""

import gzip
import io
from itertools import zip_longest

import onnx

from evaluator.budget.darknet_cfg import parse_cfg, read_darknet_text
from evaluator.budget.darknet_count import count_darknet
from evaluator.sandbox.image_archive import check_image
from evaluator.sandbox.kinds import kind_of
from reference_models.yolo.detector import CFG_FILE, NAMES_FILE, WEIGHTS_FILE, read_folder
from reference_models.yolo.submission import as_submission
from tests.fuzz.bundles import bundle, packed, sealed_tar
from tests.fuzz.target import Target
from tests.support.detectors import write_random_darknet
from tests.support.image_archives import ARCHITECTURE, docker_files, oci_files, tar_of

_CFG = """[net] width=8 height=8 channels=3 letter_box=1
[convolutional] batch_normalize=1 filters=2 size=1 stride=2 pad=1 activation=mish
[convolutional] filters=2 size=1 groups=2 padding=0 activation=leaky
[shortcut] from=-2 [maxpool] size=2 stride=2 [upsample] stride=2 [dropout]
[route] layers=-1,0 groups=2 group_id=1
[convolutional] filters=6 size=1 activation=logistic
[yolo] mask=1 anchors=1,2,3,4 classes=1 scale_x_y=1.05 new_coords=1
""".replace(" ", "\n")
_DARKNET_FILES = CFG_FILE, NAMES_FILE, WEIGHTS_FILE
_BETWEEN = b"\n@@"
_MOST_MADE_UP = 100_000


def darknet(folder):
    write_random_darknet(folder, _CFG, ["ball"])

    def read(data):
        """Without weights, it makes up some that fit, or else hardly any edit of the .cfg would get far."""
        contents = data.split(_BETWEEN)
        for name, content in zip_longest(_DARKNET_FILES, contents[:3], fillvalue=b""):
            (folder / name).write_bytes(content)
        count = count_darknet(folder / CFG_FILE)
        assert count.flops >= 0
        if len(contents) < 3 and count.parameters < _MOST_MADE_UP:
            layers = parse_cfg(read_darknet_text(folder / CFG_FILE), CFG_FILE).convolutions.values()
            statistics = sum(2 * layer.shape.channels for layer in layers if layer.batch_norm)
            (folder / WEIGHTS_FILE).write_bytes(bytes(16 + 4 * (count.parameters + statistics)))
        onnx.checker.check_model(as_submission(read_folder(folder)), full_check=True)

    files = [(folder / name).read_bytes() for name in _DARKNET_FILES]
    return Target([_BETWEEN.join(files), _BETWEEN.join(files[:2])], read, ["evaluator/budget/darknet*.py"])


def image(folder):
    layer = tar_of({"model": b"program", "link": "model", "long" * 30: None})[:4608]
    docker = docker_files([layer], Env=["A=b"], WorkingDir="/", Entrypoint=["/model"])
    layouts = docker, oci_files([layer])

    def read(data):
        (folder / "upload").write_bytes(packed(sealed_tar(data), tar_of))
        kind_of(folder / "upload")
        check_image(folder / "upload", "upload", ARCHITECTURE, 1 << 24).write({}, io.BytesIO())

    seeds = [*map(bundle, layouts), tar_of(docker), gzip.compress(tar_of(docker))]
    return Target(seeds, read, ["evaluator/sandbox/image_archive.py"])
