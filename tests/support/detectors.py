"""Darknet folders with seeded random weights, written without the code under test."""

import math
import struct

import numpy as np

from evaluator.budget.darknet_cfg import parse_cfg
from reference_models.yolo.architectures import ARCHITECTURES

DATASET_NAMES = ("ball", "goalpost", "robot", "L-Intersection", "T-Intersection", "X-Intersection", "top_bar")


def built_in_cfg(name, size=None):
    architecture = ARCHITECTURES[name]
    return architecture.write_cfg(len(DATASET_NAMES), size or architecture.size)


def write_random_darknet(folder, cfg, names=DATASET_NAMES, seed=0):
    """Kernels of variance 1.5/fan-in keep a deep network finite and dependent on its input."""
    random = np.random.default_rng(seed)
    folder.mkdir(exist_ok=True)
    (folder / "config.cfg").write_text(cfg)
    (folder / "obj.names").write_text("\n".join(names) + "\n")
    with (folder / "yolo_weights.weights").open("wb") as file:
        file.write(struct.pack("<3iQ", 0, 2, 5, 64_000))
        for layer in parse_cfg(cfg, "config.cfg").convolutions.values():
            filters, *window = layer.kernel_shape
            parts = [random.normal(0, 0.1, filters)]
            if layer.batch_norm:
                parts += [
                    random.uniform(*bounds, filters) for bounds in ((0.9, 1.1), (-0.1, 0.1), (0.9, 1.1))
                ]
            parts.append(
                random.standard_normal(layer.kernel_shape, np.float32) * math.sqrt(1.5 / math.prod(window))
            )
            file.writelines(part.astype("<f4").tobytes() for part in parts)
    return folder
