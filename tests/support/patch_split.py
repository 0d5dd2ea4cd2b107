"""A split of coloured patches, which `onnx_models.patch_detector` finds."""

import numpy as np
import yaml
from PIL import Image

from tests.support.onnx_models import paint_patches

SIZES = ((640, 480), (1280, 720), (300, 400))


def write_patch_split(folder, count=6, sizes=SIZES, metadata=None):
    """Each image has a red ball and a blue robot. Ids are sparse, and names start with "secret"."""
    random = np.random.default_rng(count)
    (folder / "images").mkdir(parents=True)
    images = {}
    for number in range(count):
        width, height = sizes[number % len(sizes)]
        x, y = int(random.integers(width // 8)), int(random.integers(height // 2))
        boxes = {
            "ball": (x, y, width // 4, height // 3),
            "robot": (x + width // 2, y // 2, width // 3, height // 2),
        }
        name = f"secret-{number}.png"
        Image.fromarray(paint_patches(width, height, boxes)).save(folder / "images" / name, compress_level=1)
        labels = [
            {"type": kind, "in_image": True, "vector": [[x, y], [x + w, y + h]]}
            for kind, (x, y, w, h) in boxes.items()
        ]
        images[name] = {
            "id": 7001 + 13 * number,
            "width": width,
            "height": height,
            "metadata": dict(metadata or {}),
            "annotations": labels,
        }
    (folder / "annotations.yaml").write_text(yaml.safe_dump({"images": images}))
    return folder
