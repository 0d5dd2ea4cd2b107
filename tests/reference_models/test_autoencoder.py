import pytest

torch = pytest.importorskip("torch", reason="PyTorch is absent")

from reference_models.autoencoder.network import Autoencoder, Doubling  # noqa: E402


def test_it_has_the_papers_size():
    model = Autoencoder().eval()
    assert sum(parameter.numel() for parameter in model.parameters()) == 3_416_987
    mean, log_variance = model.encode(torch.rand(2, 3, 112, 128))
    assert mean.shape == log_variance.shape == (2, 300)
    assert model.decode(mean).shape == (2, 3, 112, 128)


def test_doubling_equals_repeating_the_pixels_and_then_convolving():
    torch.manual_seed(0)
    doubling, maps = Doubling(4, 5), torch.randn(2, 4, 7, 8)
    plain = doubling.layer(torch.nn.functional.interpolate(maps, scale_factor=2, mode="nearest"))
    torch.testing.assert_close(doubling(maps), plain)
