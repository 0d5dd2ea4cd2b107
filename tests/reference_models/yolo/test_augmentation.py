import numpy as np

from reference_models.yolo.augmentation import augment


def test_boxes_follow_their_pixels():
    image = np.zeros((120, 160, 3), np.uint8)
    image[50:70, 50:80] = 255
    boxes = np.array([[65, 60, 30, 20], [65, 60, 8, 6]], np.float32)
    sides = set()
    for seed in range(30):
        moved, (box, point), kept = augment(
            image, boxes, np.array([False, True]), np.random.default_rng(seed)
        )
        grey = moved.mean(2)
        rows, columns = np.nonzero(grey > 0.75 * grey.max())
        left, top, right, bottom = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        np.testing.assert_allclose(box[:2], [(left + right) / 2, (top + bottom) / 2], atol=0.55)
        np.testing.assert_allclose(box[2:], [right - left, bottom - top], atol=2)
        assert kept.all()
        assert point.tolist() == [*box[:2], 8, 6]
        sides.add(box[0] > 80)
    assert sides == {False, True}


def test_what_leaves_the_picture_is_dropped():
    boxes = np.array([[2, 2, 4, 4], [1, 1, 8, 6]], np.float32)
    outcomes = set()
    for seed in range(60):
        _, moved, kept = augment(
            np.zeros((120, 160, 1), np.uint8), boxes, np.array([False, True]), np.random.default_rng(seed)
        )
        assert ((moved[kept, :2] >= 0) & (moved[kept, :2] <= (160, 120))).all()
        assert (moved[kept, 2:] > 0).all()
        outcomes.add(kept.all())
    assert outcomes == {False, True}
