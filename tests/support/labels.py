"""Small made-up splits of balls and robots, and predictions for them."""

import random

import yaml
from PIL import Image

CLASS_IDS = {"ball": 1, "robot": 3}


def make_labels(count=120, seed=0):
    """The `images` of an annotations.yaml."""
    rng = random.Random(seed)
    images = {}
    for number in range(count):
        annotations = []
        for kind in rng.choices(list(CLASS_IDS), k=rng.randint(1, 3)):
            x, y = rng.randrange(100), rng.randrange(70)
            corners = [[x, y], [x + rng.randint(20, 50), y + rng.randint(20, 50)]]
            annotations.append({"type": kind, "in_image": True, "vector": corners})
        images[f"secret-{seed}-{number:04}.png"] = {
            "id": 500_000 + 10_000 * seed + 7 * number,
            "width": 160,
            "height": 120,
            "metadata": {"Location": f"Hall {number % 3}", "League": ("SPL", "HSL")[number % 2]},
            "annotations": annotations,
        }
    return images


def write_labels(folder, images, *, with_images=False):
    (folder / "images").mkdir(parents=True, exist_ok=True)
    (folder / "annotations.yaml").write_text(yaml.dump({"images": images}, Dumper=yaml.CSafeDumper))
    for name, image in images.items() if with_images else ():
        colour = tuple(image["id"].to_bytes(3))
        Image.new("RGB", (image["width"], image["height"]), colour).save(folder / "images" / name)
    return images


def predict(images, skill=0.8, seed=0):
    """COCO results that find about `skill` of the labels."""
    rng = random.Random(seed)
    results = []
    for image in images.values():
        for label in image["annotations"]:
            (left, top), (right, bottom) = label["vector"]
            shift = 0 if rng.random() < skill else 40
            box = [left + shift, top, right - left, bottom - top]
            score = round(rng.uniform(0.3, 1), 4)
            results.append(
                {
                    "image_id": image["id"],
                    "category_id": CLASS_IDS[label["type"]],
                    "bbox": box,
                    "score": score,
                }
            )
    return results
