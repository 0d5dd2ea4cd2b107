import numpy as np
import onnx
import pytest

from evaluator.budget.onnx_count import count_model
from tests.support.class_folders import KICK, READY, write_gestures
from tests.support.command import torsobench, torsobench_json

torch = pytest.importorskip("torch")

from reference_models.gesture.examples import Examples  # noqa: E402
from reference_models.gesture.recipe import KICK as KICK_RECIPE  # noqa: E402
from reference_models.gesture.recipe import READY as READY_RECIPE  # noqa: E402

CHANNELS = [8, 16, 16, 32, 32, 32, 32, 32, 32, 32, 32, 32, 16, 16]
HEIGHTS = [128, 128, 64, 64, 32, 32, 32, 16, 16, 16, 8, 8, 8, 4]


@pytest.mark.parametrize(
    ("recipe", "size", "widths", "features", "classes"),
    [
        (KICK_RECIPE, 256, HEIGHTS, 264, 3),
        (READY_RECIPE, 200, [100, 100, 50, 50, 25, 25, 25, 13, 13, 13, 7, 7, 7, 3], 200, 2),
    ],
    ids=["kick", "ready"],
)
def test_the_layers_have_the_published_shapes(recipe, size, widths, features, classes):
    network, values, shapes = recipe.build({}), torch.zeros(1, 3, 256, size), []
    for layer in network.features[:-1]:
        values = layer(values)
        shapes.append(values.shape[1:])
    assert shapes == list(zip(CHANNELS, HEIGHTS, widths, strict=True))
    dense = [layer.weight.shape for layer in network.modules() if isinstance(layer, torch.nn.Linear)]
    assert dense == [(8, 1), (24, features), (classes, 24)]


@pytest.mark.parametrize(
    ("recipe", "name"), [(KICK_RECIPE, "kick_in"), (READY_RECIPE, "standby")], ids=["kick", "ready"]
)
def test_they_cost_what_b_humans_networks_cost(shared, tmp_path, recipe, name):
    graph = recipe.export(recipe.build({}), {})
    onnx.save(graph, tmp_path / "ours.onnx")
    ours = count_model(tmp_path / "ours.onnx")
    theirs = count_model(shared / f"data/models/b-human/{name}_without_softmax.onnx")
    assert ours.flops == pytest.approx(theirs.flops, rel=0.02)
    assert [*ours.inputs.values()] == [*theirs.inputs.values()]
    assert "Softmax" not in {node.op_type for node in graph.graph.node}


def test_a_mirrored_patch_swaps_left_and_right():
    patches = np.zeros((3, 64, 64, 3), np.uint8)
    patches[0, :, :20] = patches[1, :, 44:] = patches[2, :, 26:38] = 200
    examples = Examples(patches, np.array([1000, 5000, 9000]), np.arange(3), ["left", "right", "none"])
    rows = np.tile(np.arange(3), 20)
    images, distances, labels = examples.batch(rows, np.random.default_rng(0))
    brightness = images[..., 0].mean(axis=1)

    assert labels.tolist() == [0 if row[2] > 80 else 1 if row[-3] > 80 else 2 for row in brightness]
    assert {*labels[rows == 0]} == {0, 1} and {*labels[rows == 2]} == {2}
    assert distances[:3, 0].tolist() == [0, 0.5, 1]
    assert abs(images[..., 1:].mean() - 128) < 1


def test_a_short_training_gives_a_submission_for_its_own_task(tmp_path):
    split, folder = write_gestures(tmp_path / "split", KICK + READY), tmp_path / "ready"
    torsobench_json(
        "baseline", "train", "ready", "--split", split, "--output", folder, "--steps", 2, "--batch-size", 2
    )
    card = torsobench_json("baseline", "run", folder, "--split", split, "--profile", "none")
    assert ([*card["classes"]], card["budget"]["flops_basis"]) == (["ready", "none"], "counted")

    assert (
        torsobench("baseline", "export", folder / "checkpoint.pt", "--output", tmp_path / "m.zip").exit_code
        == 0
    )
    assert count_model(tmp_path / "m.zip").flops == card["budget"]["flops"]


@pytest.mark.slow
def test_the_kick_network_learns_its_few_examples(tmp_path):
    torsobench("split", "gestures", tmp_path / "split", "--count", 12, "--seed", 1, "--task", "kick")
    options = ("--split", tmp_path / "split", "--output", tmp_path / "kick", "--steps", 80, "--batch-size", 6)
    losses = torsobench_json("baseline", "train", "kick", *options)["losses"]
    assert np.mean(losses[-10:]) < 0.7 * np.log(3)
