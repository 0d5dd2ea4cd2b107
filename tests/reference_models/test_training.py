"""The shared loop, on a problem that has nothing to do with detection."""

from dataclasses import replace

import numpy as np
import pytest

from evaluator.errors import Refused
from reference_models.plan import Plan

torch = pytest.importorskip("torch")

from reference_models import training  # noqa: E402
from reference_models.optimizer import Optimizer  # noqa: E402

PLAN = Plan(steps=30, batch_size=8, learning_rate=0.3, seed=3)
POINTS = np.random.default_rng(0).normal(size=(20, 4)).astype(np.float32)


def build():
    return torch.nn.Sequential(
        torch.nn.Linear(4, 16), torch.nn.ReLU(), torch.nn.Dropout(0.1), torch.nn.Linear(16, 1)
    )


def batch(rows, random):
    points = POINTS[rows] + random.normal(0, 0.01, (len(rows), 4)).astype(np.float32)
    return points, points[:, :1] - points[:, 1:2]


def loss(model, tensors):
    return torch.nn.functional.mse_loss(model(tensors[0]).float(), tensors[1])


TASK = training.Task(build, len(POINTS), batch, loss, {"data": "points"})


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.parameters()).tolist()


def test_learns_and_the_seed_decides_everything():
    model, trained = training.train(TASK, PLAN, device="cpu")
    assert np.mean(trained.losses[-5:]) < np.mean(trained.losses[:3]) / 5
    assert weights(training.train(TASK, PLAN, device="cpu")[0]) == weights(model)
    assert weights(training.train(TASK, replace(PLAN, seed=4), device="cpu")[0]) != weights(model)


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    calls = iter(range(12))

    def interrupted(rows, random):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return batch(rows, random)

    checkpoint = tmp_path / "checkpoint.pt"
    with pytest.raises(KeyboardInterrupt):
        training.train(replace(TASK, batch=interrupted), PLAN, device="cpu", checkpoint=checkpoint)
    model, trained = training.train(TASK, PLAN, device="cpu", checkpoint=checkpoint)
    unbroken_model, unbroken = training.train(TASK, PLAN, device="cpu")
    assert trained == (unbroken.losses, 12)
    assert weights(model) == weights(unbroken_model)

    saved = checkpoint.read_bytes()
    with pytest.raises(Refused, match="differs in: data, batch size"):
        training.train(
            replace(TASK, identity={"data": "other"}), replace(PLAN, batch_size=4), checkpoint=checkpoint
        )
    assert checkpoint.read_bytes() == saved


@pytest.mark.parametrize("feeders", [0, 3, 50])
def test_each_epoch_shows_every_example_once_however_it_is_fed(feeders):
    task = replace(TASK, batch=lambda rows, random: [rows])
    steps, batches = zip(*training._batches(task, PLAN, 0, feeders), strict=True)
    epochs = np.concatenate([rows for [rows] in batches]).reshape(-1, len(POINTS))
    assert steps == tuple(range(PLAN.steps))
    assert (np.sort(epochs) == np.arange(len(POINTS))).all()
    assert len(np.unique(epochs, axis=0)) == len(epochs)


def test_kernels_move_alike_whether_channels_come_first_or_last():
    moved = []
    for layout in (torch.contiguous_format, torch.channels_last):
        torch.manual_seed(0)
        layer = torch.nn.Conv2d(3, 4, 2).to(memory_format=layout)
        before = layer.weight.detach().clone()
        Optimizer(layer).descend(layer(torch.randn(2, 3, 5, 5)).square().mean(), 1.0)
        moved.append((layer.weight - before).detach())
    assert moved[0].abs().mean() > 0.1
    np.testing.assert_allclose(*moved, atol=0.03)


def test_refuses_what_cannot_work(tmp_path, monkeypatch):
    with pytest.raises(Refused, match="diverged at step 1"):
        training.train(replace(TASK, loss=lambda model, tensors: loss(model, tensors) / 0), PLAN)
    (tmp_path / "other.pt").write_text("not PyTorch's")
    with pytest.raises(Refused, match="not a checkpoint"):
        training.train(TASK, PLAN, checkpoint=tmp_path / "other.pt")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(Refused, match="no CUDA GPU"):
        training.train(TASK, PLAN, device="cuda")
