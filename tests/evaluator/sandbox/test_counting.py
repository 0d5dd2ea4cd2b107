from evaluator.sandbox.counting import count_files, declared_cost
from evaluator.sandbox.processes import start_locally
from tests.support.onnx_models import model_from_text, save


def test_a_declared_network_of_absurd_size_shows_nothing_and_breaks_nothing(tmp_path):
    """A model picks its calls on hidden frames, where a fault of ours would be a free signal."""
    shape = ",".join(["1", *[str(2**60)] * 20])
    text = f"g (float[{shape}] x) => (float[{shape}] y) {{ y = MatMul(x, x) }}"
    [count] = count_files(start_locally, [save(model_from_text(text), tmp_path / "huge.onnx")])
    declared = declared_cost({"huge.onnx": count}, {"huge.onnx": 1}, frames=3)
    assert declared.cost.flops is None
    assert "larger than any machine" in declared.notice
