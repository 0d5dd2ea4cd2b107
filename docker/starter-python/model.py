"""A ball detector to start from: it takes a bright square on darker ground for the ball.

Replace `detect`, and ask for the frames that your own model needs.
"""

import numpy as np
from frame_protocol import Channel, FrameFormat

WIDTH, HEIGHT = 160, 120
SIDES = (4, 6, 9, 14, 20)


def square_means(sums, side, margin):
    """The mean of each square that has `margin` pixels of the frame around it."""
    rows, columns = sums.shape[0] - side - 2 * margin, sums.shape[1] - side - 2 * margin

    def corner(down, across):
        return sums[margin + down :, margin + across :][:rows, :columns]

    return (corner(side, side) - corner(0, side) - corner(side, 0) + corner(0, 0)) / np.float32(side * side)


def detect(pixels, inputs):
    sums = np.zeros((HEIGHT + 1, WIDTH + 1), np.float32)
    sums[1:, 1:] = pixels[..., 0].cumsum(0, np.float32).cumsum(1)
    candidates = []
    for side in SIDES:
        margin = side // 2
        contrast = square_means(sums, side, margin) - square_means(sums, side + 2 * margin, 0)
        y, x = np.unravel_index(contrast.argmax(), contrast.shape)
        box = [x + margin, y + margin, side, side]
        candidates.append({"class": "ball", "box": box, "score": max(contrast[y, x], 0) / 255})
    return {"detections": [max(candidates, key=lambda candidate: candidate["score"])]}


channel = Channel()
if "ball" not in channel.setup.classes:
    channel.refuse("This model finds balls, and the split has none.")
print(f"Ready for the {channel.setup.track} track.")
channel.serve(FrameFormat(WIDTH, HEIGHT, colour="grey"), detect)
