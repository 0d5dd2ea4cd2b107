"""Writes a darknet .cfg from Python. Each method adds a layer and returns its number."""

from collections.abc import Iterable, Sequence

from evaluator.budget.darknet_layers import BOX_FIELDS, Activation

Anchors = Sequence[tuple[int, int]]


class CfgWriter:
    def __init__(self, size: tuple[int, int], classes: int, anchors: Anchors, activation: Activation) -> None:
        self.activation = activation
        """That of the convolutions to come."""
        self._classes = classes
        self._anchors = anchors
        self._sections: list[str] = []
        self._add("net", width=size[0], height=size[1], channels=3)

    def text(self) -> str:
        return "\n".join(self._sections)

    def convolution(self, filters: int, size: int, stride: int = 1, groups: int = 1) -> int:
        return self._add(
            "convolutional",
            batch_normalize=1,
            filters=filters,
            size=size,
            stride=stride,
            pad=size % 2,
            groups=groups,
            activation=self.activation,
        )

    def max_pool(self, size: int, stride: int) -> int:
        return self._add("maxpool", size=size, stride=stride)

    def route(self, *layers: int) -> int:
        return self._add("route", layers=_listed(layers))

    def second_half(self, layer: int) -> int:
        return self._add("route", layers=layer, groups=2, group_id=1)

    def shortcut(self, layer: int) -> int:
        # OpenCV reads `from` only as a step back.
        return self._add("shortcut", **{"from": layer - len(self._sections) + 1}, activation="linear")

    def upsample(self) -> int:
        return self._add("upsample", stride=2)

    def head(self, mask: Sequence[int], reach: float) -> int:
        filters = len(mask) * (BOX_FIELDS + self._classes)
        self._add("convolutional", filters=filters, size=1, stride=1, pad=1, activation="linear")
        return self._add(
            "yolo",
            mask=_listed(mask),
            anchors=_listed(side for anchor in self._anchors for side in anchor),
            classes=self._classes,
            num=len(self._anchors),
            scale_x_y=reach,
        )

    def _add(self, kind: str, **options: object) -> int:
        self._sections.append(f"[{kind}]\n" + "".join(f"{key}={value}\n" for key, value in options.items()))
        return len(self._sections) - 2


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))
