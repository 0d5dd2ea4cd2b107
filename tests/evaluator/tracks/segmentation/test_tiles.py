import numpy as np
import pytest

from evaluator.tracks.segmentation.rle import Canvas, Rle
from evaluator.tracks.segmentation.tiles import count_pixels, grid_of, pack_mask, unpack_values
from tests.support.masks import random_mask, rle_of

SIZES = [(1, 1), (7, 9), (8, 8), (64, 64), (65, 63), (513, 3), (3, 520), (300, 201)]


@pytest.mark.parametrize("size", SIZES)
def test_packing_loses_nothing_and_counts_as_numpy_does(size):
    rng = np.random.default_rng(size)
    masks = [np.full(size[::-1], value, np.uint8) for value in range(3)]
    masks += [random_mask(rng, *size) for _ in range(6)]
    for label, prediction in zip(masks, rng.permutation(masks), strict=True):
        packed = [pack_mask(values)[0] for values in (label, prediction)]
        assert (unpack_values(packed[0], *size) == label).all()
        counts = np.zeros((2 * 12, 3), np.int64)
        count_pixels(*packed, *grid_of(*size, 4, 3), counts)
        planes = [(label > 0, prediction > 0), (label == 1, prediction == 1)]
        expected = [[a.sum(), b.sum(), (a & b).sum()] for a, b in planes]
        assert counts.reshape(2, 12, 3).sum(axis=1).tolist() == expected


def test_pixels_count_in_their_own_cell():
    label = random_mask(np.random.default_rng(1), 64, 48)
    counts = np.zeros((2, 3, 4, 3), np.int64)
    full = pack_mask(np.full_like(label, 2))[0]

    count_pixels(pack_mask(label)[0], full, *grid_of(64, 48, 4, 3), counts.reshape(-1, 3))

    assert (counts[1, ..., 0] == (label == 1).reshape(3, 16, 4, 16).sum(axis=(1, 3))).all()
    assert (counts[0, ..., 1] == 256).all()


@pytest.mark.parametrize("size", [*SIZES, (1920, 1080)])
def test_runs_are_read_as_pycocotools_writes_them(size):
    rng = np.random.default_rng(size)
    for values in (random_mask(rng, *size), np.full(size[::-1], 2, np.uint8)):
        canvas = Canvas(*size)
        for plane, value in ((values == 1, 1), (values > 0, 2)):
            canvas.paint(Rle(size[::-1], rle_of(plane)["counts"]), value)
        assert (canvas.label_map() == values).all()


@pytest.mark.parametrize("counts", ["", "5", "<P", "é", "o" * 40 + "0", [], [13, -1], [2**70], [6, 7]])
def test_runs_that_do_not_fill_the_image_exactly_are_refused(counts):
    with pytest.raises(ValueError, match="not the runs of 12 pixels"):
        Canvas(4, 3).paint(Rle((3, 4), counts), 1)
