from importlib.metadata import version

import pytest

from evaluator.sandbox.engine import Engine
from evaluator.sandbox.failures import SandboxFault
from evaluator.sandbox.runner_image import build_runner_image


def test_a_failed_build_says_how_to_get_its_wheels(tmp_path, monkeypatch):
    monkeypatch.setattr(Engine, "connect", lambda self: "amd64")
    with pytest.raises(SandboxFault) as caught:
        build_runner_image(Engine("false"), wheels=tmp_path)
    assert f"pip download --only-binary=:all: --dest={tmp_path} " in str(caught.value)
    assert f" onnxruntime=={version('onnxruntime')}" in str(caught.value)
