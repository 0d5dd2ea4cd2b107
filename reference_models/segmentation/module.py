"""An encoder and a decoder with sums between them, and a head that answers for each pixel of the input."""

from torch import Tensor, nn
from torch.nn import functional

STRIDE = 16
OUTPUT_CLASSES = ("background", "lines", "field")


def _unit(inputs: int, outputs: int, *, side: int = 3, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, stride, dilation * (side // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class FieldSegmenter(nn.Module):
    """From RGB between 0 and 1 to a logit for each class."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(_unit(*pair, stride=2) for pair in ((3, 16), (16, 16), (16, 32), (32, 32)))
        # The field goes on under robots, so a pixel's class may depend on what lies far around it.
        self.context = nn.ModuleList(_unit(32, 32, dilation=dilation) for dilation in (2, 4))
        self.up = nn.ModuleList([_unit(32, 16), _unit(16, 16), _unit(16, 16, side=1)])
        self.head = nn.Conv2d(16, 4 * len(OUTPUT_CLASSES), 1)

    def forward(self, image: Tensor) -> Tensor:
        levels = [image]
        for unit in self.down:
            levels.append(unit(levels[-1]))
        features = levels.pop()
        for unit in self.context:
            features = features + unit(features)
        for unit in self.up:
            features = unit(levels.pop() + functional.interpolate(features, scale_factor=2))
        return functional.pixel_shuffle(self.head(features), 2)
