"""Real exports, against PyTorch's own counter."""

import pytest

from evaluator.budget.onnx_count import count_model

torch = pytest.importorskip("torch")
nn, functional = torch.nn, torch.nn.functional

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


class Hourglass(nn.Module):
    """Its sizes are computed in the graph."""

    def __init__(self):
        super().__init__()
        self.down = nn.Conv2d(3, 8, 3, stride=2, padding=1)
        self.grouped = nn.Conv2d(8, 8, (3, 5), groups=4, dilation=2, padding=2)
        self.up = nn.ConvTranspose2d(8, 6, 3, stride=2, groups=2)
        self.head = nn.Conv2d(6, 2, 1)

    def forward(self, image):
        x = self.up(self.grouped(functional.max_pool2d(self.down(image), 3, 2, ceil_mode=True)))
        x = functional.interpolate(functional.pad(x, (1, 2, 0, 1)), scale_factor=1.5)
        x = functional.interpolate(x, size=(x.shape[2] + image.shape[2] // 4, x.shape[3]), mode="bilinear")
        first, second = x.chunk(2, dim=1)
        return self.head(torch.cat([second, first], 1)[:, :, ::2, 1:])


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(3, 16, 8, stride=8)
        self.attention = nn.MultiheadAttention(16, 4, batch_first=True)
        self.norm = nn.LayerNorm(16)
        self.head = nn.Linear(16, 5)

    def forward(self, image):
        tokens = self.patches(image).flatten(2).transpose(1, 2)
        tokens = self.norm(self.attention(tokens, tokens, tokens)[0])
        return self.head(torch.einsum("bnc,bnd->bcd", tokens, tokens))


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(48, 7, num_layers=2, bidirectional=True, batch_first=True)
        self.rnn = nn.RNN(14, 3, batch_first=True)

    def forward(self, image):
        return self.rnn(self.gru(image.mean(1))[0])[0]


@pytest.mark.parametrize("opset", [13, 18])
@pytest.mark.parametrize("open_axes", [{}, {0: "batch", 2: "height", 3: "width"}], ids=["fixed", "open"])
@pytest.mark.parametrize("kind", [Hourglass, Transformer, Recurrent])
def test_counts_equal_pytorchs(tmp_path, kind, open_axes, opset):
    from torch.utils.flop_counter import FlopCounterMode

    network, image, path = kind(), torch.rand(1, 3, 40, 48), tmp_path / "model.onnx"
    with FlopCounterMode(display=False) as reference:
        network(image)
    options = {"input_names": ["image"], "dynamic_axes": {"image": open_axes}, "opset_version": opset}
    torch.onnx.export(network, (image,), path, dynamo=False, **options)
    counted = count_model(path, size=(48, 40))
    assert counted.flops == reference.get_total_flops() > 0
    assert counted.parameters == pytest.approx(sum(p.numel() for p in network.parameters()), rel=0.01)
