import numpy as np
import pytest
from PIL import Image

from evaluator.sandbox.failures import SandboxFault
from evaluator.sandbox.fitting import fit, read_image
from evaluator.sandbox.frame_protocol import FrameFormat

RGB = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
BGR = RGB[..., ::-1].copy()
YUV = np.asarray(Image.fromarray(RGB).convert("YCbCr"))


def in_colour(colour):
    pixels, _ = fit(BGR, None, FrameFormat(colour=colour))
    assert pixels.flags.c_contiguous
    return pixels.astype(int)


@pytest.mark.parametrize(
    ("colour", "expected"), [("rgb", RGB), ("bgr", BGR), ("grey", YUV[..., :1]), ("yuv", YUV)]
)
def test_colours_agree_with_pillow(colour, expected):
    np.testing.assert_allclose(in_colour(colour), expected, atol=1)


def test_yuyv_shares_the_colour_of_each_pair():
    first, u, second, v = in_colour("yuyv").reshape(-1, 4).T
    pairs = YUV.reshape(-1, 2, 3)
    np.testing.assert_allclose(np.stack([first, second], 1), pairs[..., 0], atol=1)
    np.testing.assert_allclose(np.stack([u, v], 1), pairs[..., 1:].mean(1), atol=1.5)


@pytest.mark.parametrize(
    ("size", "camera", "wanted", "shape", "placement"),
    [
        ((1920, 1080), (640, 480), FrameFormat(), (480, 640), (0, 0, 640, 480)),
        ((1920, 1080), (640, 480), FrameFormat(fit="letterbox"), (480, 640), (0, 60, 640, 360)),
        ((300, 400), (640, 480), FrameFormat(416, 416, fit="letterbox"), (416, 416), (52, 0, 312, 416)),
        ((1920, 1080), None, FrameFormat(), (1080, 1920), (0, 0, 1920, 1080)),
        ((8192, 16), None, FrameFormat(), (8, 4096), (0, 0, 4096, 8)),
        ((33, 20), None, FrameFormat(colour="yuyv"), (20, 34), (0, 0, 34, 20)),
    ],
)
def test_sizes(size, camera, wanted, shape, placement):
    pixels, placed = fit(np.full((size[1], size[0], 3), 200, np.uint8), camera, wanted._replace(pad=7))
    assert (pixels.shape[:2], placed) == (shape, placement)
    expected = np.full(shape, 7)
    expected[placed.top : placed.top + placed.height, placed.left : placed.left + placed.width] = 200
    np.testing.assert_array_equal(pixels[..., 0], expected)


def test_a_model_gets_no_more_detail_than_the_camera_has():
    stripes = np.zeros((960, 1280, 3), np.uint8)
    stripes[:, ::2] = 200
    pixels, _ = fit(stripes, (640, 480), FrameFormat(1280, 960))
    assert set(np.unique(pixels)) == {100}


def test_images_are_read_as_stored(tmp_path):
    rotated = Image.Exif()
    rotated[0x0112] = 6
    Image.fromarray(RGB).save(tmp_path / "ü.jpg", exif=rotated)
    assert read_image(tmp_path / "ü.jpg").shape == RGB.shape


@pytest.mark.parametrize("name", ["a.jpg", "progressive.jpg", "a.png", "a.bmp", "a.webp"])
@pytest.mark.parametrize("share", [0, 0.6, 0.95])
def test_a_cut_off_image_is_the_splits_fault(tmp_path, name, share):
    path = tmp_path / name
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    Image.fromarray(noise).save(path, progressive="progressive" in name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(SandboxFault, match=f"{name} cannot be read: it is cut off"):
        read_image(path)


def test_an_image_that_passes_a_splits_check_is_read(tmp_path):
    path = tmp_path / "a.png"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[:-2])
    assert (read_image(path) == RGB[..., ::-1]).all()
