import pytest

from evaluator.tracks import get_track
from tests.support.patch_split import write_patch_split


@pytest.fixture(scope="session")
def patches(tmp_path_factory):
    return get_track("detection").read_split(write_patch_split(tmp_path_factory.mktemp("patches"), 12))


@pytest.fixture(scope="session")
def patch_frames(patches):
    return get_track("detection").models.frames(patches.split, patches.image_files())
