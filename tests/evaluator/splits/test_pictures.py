import cv2
import numpy as np
import pytest

from evaluator.splits.pictures import read_thumbnail

RAMP = np.tile(np.arange(240, dtype=np.uint8), (60, 1))


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("grey.jpg", RAMP),
        ("deep.png", RAMP.astype(np.uint16) * 257),
        ("deep-colour.png", cv2.merge([RAMP.astype(np.uint16) * 257] * 3)),
        ("alpha.png", cv2.cvtColor(RAMP, cv2.COLOR_GRAY2BGRA)),
    ],
)
def test_a_thumbnail_is_the_same_however_the_picture_is_saved(tmp_path, name, pixels):
    cv2.imwrite(str(tmp_path / name), pixels)
    thumbnail = read_thumbnail(tmp_path / name, (12, 3))
    assert thumbnail.shape == (3, 12, 3)
    assert np.abs(thumbnail - np.arange(9.5, 240, 20)[:, None]).max() <= 1.5
