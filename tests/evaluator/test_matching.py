from types import SimpleNamespace

import numpy as np
import pytest

from evaluator.matching import best_first, cells_of

SCORES = {
    "tied": [0.1, 0.5, 0.9],
    "closer than single precision": 0.5 + np.arange(40) * 1e-15,
    "both zeros, and what rounds to them": [0.0, -0.0, 1e-300, -1e-300, 5e-324],
    "past single precision's range": [1e300, 2e300, -1e300, -2e300, 3.0, -3.0],
    "logits": np.linspace(-20, 20, 500),
}


@pytest.mark.parametrize("scores", SCORES.values(), ids=SCORES)
@pytest.mark.parametrize("count", [0, 1, 255, 256, 3000])
def test_predictions_are_ranked_as_by_a_plain_stable_sort(scores, count):
    rng = np.random.default_rng(count)
    predictions = SimpleNamespace(
        image_rows=rng.choice([0, 3, 99_999], count).astype(np.int32),
        class_rows=rng.choice([0, 2, 5], count).astype(np.int32),
        scores=rng.choice(scores, count),
    )
    ranked = best_first(predictions, cells_of(predictions, 6), limit=count)
    expected = np.lexsort((predictions.image_rows, -predictions.scores, predictions.class_rows))
    assert ranked.tolist() == expected.tolist()
