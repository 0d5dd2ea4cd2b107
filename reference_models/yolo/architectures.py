"""The built-in detectors. Each is a function from a class count and an input size to a darknet .cfg."""

from collections.abc import Callable
from typing import NamedTuple

from reference_models.plan import Plan
from reference_models.yolo.cfg_writer import CfgWriter

Size = tuple[int, int]
"""Width and height."""
SIZE_STEP = 32
"""Each network halves the image five times."""

_YOLOV4_ANCHORS = (
    *((12, 16), (19, 36), (40, 28)),
    *((36, 75), (76, 55), (72, 146)),
    *((142, 110), (192, 243), (459, 401)),
)
_TINY_ANCHORS = ((10, 14), (23, 27), (37, 58), (81, 82), (135, 169), (344, 319))
_SMALL_ANCHORS = ((11, 9), (4, 20), (18, 26), (36, 64))


def yolov4(classes: int, size: Size) -> str:
    """Bochkovskiy, Wang and Liao (2020): CSPDarknet53 with Mish, then SPP, PAN and three heads."""
    cfg = CfgWriter(size, classes, _YOLOV4_ANCHORS, "mish")
    cfg.convolution(32, 3)
    _csp_stage(cfg, 64, branch=64, blocks=1)
    _csp_stage(cfg, 128, branch=64, blocks=2)
    stride_8 = _csp_stage(cfg, 256, branch=128, blocks=8)
    stride_16 = _csp_stage(cfg, 512, branch=256, blocks=8)
    _csp_stage(cfg, 1024, branch=512, blocks=4)

    cfg.activation = "leaky"
    coarse = _spatial_pyramid(cfg)
    middle = _merge_upward(cfg, stride_16, 256)
    fine = _merge_upward(cfg, stride_8, 128)
    cfg.convolution(256, 3)
    cfg.head((0, 1, 2), reach=1.2)
    middle = _merge_downward(cfg, fine, middle, 256)
    cfg.convolution(512, 3)
    cfg.head((3, 4, 5), reach=1.1)
    _merge_downward(cfg, middle, coarse, 512)
    cfg.convolution(1024, 3)
    cfg.head((6, 7, 8), reach=1.05)
    return cfg.text()


def _csp_stage(cfg: CfgWriter, filters: int, *, branch: int, blocks: int) -> int:
    """Halves the image. One branch goes through residual blocks and the other around them."""
    entry = cfg.convolution(filters, 3, stride=2)
    bypass = cfg.convolution(branch, 1)
    cfg.route(entry)
    residual = cfg.convolution(branch, 1)
    for _ in range(blocks):
        cfg.convolution(filters // 2, 1)
        cfg.convolution(branch, 3)
        residual = cfg.shortcut(residual)
    cfg.route(cfg.convolution(branch, 1), bypass)
    return cfg.convolution(filters, 1)


def _bottlenecks(cfg: CfgWriter, filters: int, count: int) -> int:
    for _ in range(count):
        cfg.convolution(filters, 1)
        cfg.convolution(2 * filters, 3)
    return cfg.convolution(filters, 1)


def _spatial_pyramid(cfg: CfgWriter) -> int:
    entry = _bottlenecks(cfg, 512, 1)
    pooled = [cfg.max_pool(5, 1)]
    for size in (9, 13):
        cfg.route(entry)
        pooled.append(cfg.max_pool(size, 1))
    cfg.route(*reversed(pooled), entry)
    return _bottlenecks(cfg, 512, 1)


def _merge_upward(cfg: CfgWriter, finer: int, filters: int) -> int:
    cfg.convolution(filters, 1)
    enlarged = cfg.upsample()
    cfg.route(finer)
    cfg.route(cfg.convolution(filters, 1), enlarged)
    return _bottlenecks(cfg, filters, 2)


def _merge_downward(cfg: CfgWriter, finer: int, coarser: int, filters: int) -> int:
    cfg.route(finer)
    cfg.route(cfg.convolution(filters, 3, stride=2), coarser)
    return _bottlenecks(cfg, filters, 2)


def yolov4_tiny(classes: int, size: Size) -> str:
    """Three shortened CSP stages and two heads."""
    cfg = CfgWriter(size, classes, _TINY_ANCHORS, "leaky")
    cfg.convolution(32, 3, stride=2)
    cfg.convolution(64, 3, stride=2)
    _tiny_stage(cfg, 64)
    _tiny_stage(cfg, 128)
    stride_16 = _tiny_stage(cfg, 256)
    cfg.convolution(512, 3)
    coarse = cfg.convolution(256, 1)
    cfg.convolution(512, 3)
    cfg.head((3, 4, 5), reach=1.05)
    cfg.route(coarse)
    cfg.convolution(128, 1)
    cfg.route(cfg.upsample(), stride_16)
    cfg.convolution(256, 3)
    cfg.head((1, 2, 3), reach=1.05)
    return cfg.text()


def _tiny_stage(cfg: CfgWriter, filters: int) -> int:
    """Returns the features from before the pooling."""
    entry = cfg.convolution(filters, 3)
    cfg.second_half(entry)
    first = cfg.convolution(filters // 2, 3)
    cfg.route(cfg.convolution(filters // 2, 3), first)
    mixed = cfg.convolution(filters, 1)
    cfg.route(entry, mixed)
    cfg.max_pool(2, 2)
    return mixed


def small(classes: int, size: Size) -> str:
    """Ours, for a NAO: plain convolutions with ReLU, in widths that fill vector registers.

    Distant lines and balls need pixels, so the input stays large and the first layer takes it in 4×4 patches.
    """
    cfg = CfgWriter(size, classes, _SMALL_ANCHORS, "relu")
    cfg.convolution(16, 4, stride=4)
    cfg.convolution(32, 3, stride=2)
    stride_8 = cfg.convolution(32, 3)
    cfg.convolution(48, 3, stride=2)
    stride_16 = cfg.convolution(48, 3)
    cfg.convolution(64, 3, stride=2)
    cfg.convolution(64, 3)
    cfg.convolution(48, 1)
    cfg.upsample()
    cfg.shortcut(stride_16)
    middle = cfg.convolution(32, 3)
    cfg.head((2, 3), reach=2)
    cfg.route(middle)
    cfg.upsample()
    cfg.shortcut(stride_8)
    # Without a look at its neighbours, a fine cell cannot tell which quarter of a coarse one it is.
    cfg.convolution(32, 3, groups=32)
    cfg.convolution(48, 1)
    cfg.head((0, 1), reach=2)
    return cfg.text()


class Architecture(NamedTuple):
    write_cfg: Callable[[int, Size], str]
    size: Size
    plan: Plan


ARCHITECTURES = {
    "small": Architecture(small, (256, 192), Plan(steps=20_000, batch_size=32, learning_rate=0.02)),
    "yolov4-tiny": Architecture(
        yolov4_tiny, (416, 416), Plan(steps=30_000, batch_size=32, learning_rate=0.003)
    ),
    "yolov4": Architecture(yolov4, (608, 608), Plan(steps=100_000, batch_size=8, learning_rate=0.001)),
}
