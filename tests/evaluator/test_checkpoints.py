import zipfile

import pytest

from tests.support.command import torsobench
from tests.support.patch_split import write_patch_split


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    return write_patch_split(tmp_path_factory.mktemp("split"), 2)


@pytest.mark.usefixtures("sandbox_folder")
def test_every_command_says_what_to_do_with_a_checkpoint(split, tmp_path):
    path = tmp_path / "best.pt"
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("data.pkl", "byteorder", "data/0", "version"):
            archive.writestr(f"best/{name}", "{")
    for command in (["flops"], ["run", "--split", split], ["score", "--labels", split]):
        result = torsobench(*command, path)
        assert (result.exit_code, "export" in result.stderr) == (2, True), result.stderr
