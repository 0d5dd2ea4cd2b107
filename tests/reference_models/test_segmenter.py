import numpy as np
import pytest

from evaluator.budget.onnx_count import count_model
from evaluator.budget.profiles import BUILT_IN_PROFILES
from tests.support.command import torsobench, torsobench_json
from tests.support.masks import plain_ious, random_mask, write_mask_split

pytest.importorskip("torch")


def blocky_masks(seed, count):
    rng = np.random.default_rng(seed)
    return {f"n{number}.png": random_mask(rng, 8, 8).repeat(4, 0).repeat(4, 1) for number in range(count)}


def test_the_usual_size_is_within_the_naos_flops(tmp_path):
    from reference_models.segmentation.module import FieldSegmenter
    from reference_models.segmentation.recipe import RECIPE, USUAL_SIZE

    graph = RECIPE.export(FieldSegmenter(), {"size": "{}x{}".format(*USUAL_SIZE)})
    (tmp_path / "model.onnx").write_bytes(graph.SerializeToString())

    assert 0 < count_model(tmp_path / "model.onnx").flops <= BUILT_IN_PROFILES["nao-v6"].mflop * 1e6


@pytest.mark.slow
def test_a_short_training_beats_every_constant_answer_on_another_seed(tmp_path):
    unseen = blocky_masks(2, 12)
    train, test = (
        write_mask_split(tmp_path / "a", blocky_masks(1, 32)),
        write_mask_split(tmp_path / "b", unseen),
    )
    options = "--split", train, "--output", tmp_path / "model"
    assert (
        "multiples of 16" in torsobench("baseline", "train", "segmenter", *options, "--size", "40x32").stderr
    )

    torsobench_json("baseline", "train", "segmenter", *options, "--size", "32x32", "--steps", 60)
    card = torsobench_json("baseline", "run", tmp_path / "model", "--split", test, "--profile", "none")

    for value in range(3):
        constant = plain_ious(unseen, dict.fromkeys(unseen, np.full((32, 32), value)))
        assert (
            card["summary"]["pooled_iou"]
            > 0.3 + (constant["field", "pooled_iou"] + constant["lines", "pooled_iou"]) / 2
        )
