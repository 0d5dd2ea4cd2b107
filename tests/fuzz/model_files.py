"""Darknet folders and image archives."""

import gzip
import io

from evaluator.budget.darknet import count_darknet
from evaluator.sandbox.image_archive import check_image
from evaluator.sandbox.kinds import kind_of
from reference_models.yolo.detector import CFG_FILE, NAMES_FILE, WEIGHTS_FILE, read_folder
from reference_models.yolo.submission import as_submission
from tests.fuzz.target import Target, bundle, packed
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


def darknet(folder):
    write_random_darknet(folder, _CFG, ["ball"])

    def read(data):
        for name, content in zip(_DARKNET_FILES, data.split(_BETWEEN), strict=False):
            (folder / name).write_bytes(content)
        count_darknet(folder / CFG_FILE)
        as_submission(read_folder(folder))

    return Target([_BETWEEN.join((folder / name).read_bytes() for name in _DARKNET_FILES)], read)


def image(folder):
    layer = tar_of({"model": b"program", "link": "model", "long" * 30: None})[:4608]
    docker = docker_files([layer], Env=["A=b"], WorkingDir="/", Entrypoint=["/model"])
    layouts = docker, oci_files([layer])

    def read(data):
        (folder / "upload").write_bytes(packed(data, tar_of))
        kind_of(folder / "upload")
        check_image(folder / "upload", "upload", ARCHITECTURE, 1 << 24).write({}, io.BytesIO())

    return Target([*map(bundle, layouts), tar_of(docker), gzip.compress(tar_of(docker))], read)
