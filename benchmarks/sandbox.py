"""How true the sandbox's clock is. Needs an engine with the runner image, and a quiet machine.

python -m benchmarks.sandbox
"""

import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.timing import print_target
from evaluator.budget.calibration import time_probe
from evaluator.budget.onnx_count import count_model
from evaluator.budget.profiles import BUILT_IN_PROFILES
from evaluator.sandbox.conversation import converse
from evaluator.sandbox.fitting import fit
from evaluator.sandbox.frame_protocol import Setup
from evaluator.sandbox.model import Model
from evaluator.sandbox.model_side import Frame, Frames
from evaluator.sandbox.onnx_runner.answering import load_model
from evaluator.sandbox.onnx_runner.session import open_session
from evaluator.sandbox.processes import Launch
from evaluator.sandbox.sandbox import Sandbox
from evaluator.sandbox.settings import Settings
from evaluator.sandbox.transport import NoRecorder
from evaluator.sandbox.workspaces import hold_cores

PROFILE = BUILT_IN_PROFILES["nao-v6"]
FRAME_COUNT = 1570
NETWORKS = Path(__file__).resolve().parents[2] / "shared/data/models/dutch-nao-team"
PUBLISHED_MS = {"robot_detection.onnx": 19, "ball_classifier_939params_2024-10.onnx": 0.35}
"""On a NAO V6, from the Dutch Nao Team's 2025 paper."""

_LAYERS = ((16, 2), (32, 2), (32, 1), (32, 1), (64, 2), (40, 1))
_SETTINGS = 'classes = ["ball"]\noutput = "ultralytics"\ncolour = "rgb"\nscale = 255\nresize = "stretch"'


def write_detector(path: Path) -> Path:
    """About 90 MFLOP of random weights, with a few boxes in each frame."""
    random = np.random.default_rng(0)
    nodes, weights, source, depth = [], {}, "image", 3
    for layer, (channels, stride) in enumerate(_LAYERS):
        weights[f"k{layer}"] = random.normal(0, (2 / (9 * depth)) ** 0.5, (channels, depth, 3, 3))
        nodes.append(
            helper.make_node("Conv", [source, f"k{layer}"], [f"c{layer}"], strides=[stride] * 2, pads=[1] * 4)
        )
        source, depth = f"r{layer}", channels
        nodes.append(helper.make_node("Relu", [f"c{layer}"], [source]))
    weights["head"] = random.normal(0, 0.1, (5, depth, 1, 1))
    weights["ranges"] = np.tile(np.array([160, 128, 30, 30, 1.0])[:, None], 320)
    weights["ranges"][4, 5:] = 0
    nodes += [
        helper.make_node("Conv", [source, "head"], ["raw"]),
        helper.make_node("Sigmoid", ["raw"], ["fractions"]),
        helper.make_node("Constant", [], ["shape"], value_ints=[1, 5, 320]),
        helper.make_node("Reshape", ["fractions", "shape"], ["rows"]),
        helper.make_node("Mul", ["rows", "ranges"], ["output"]),
    ]
    graph = helper.make_graph(
        nodes,
        "detector",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, (1, 3, 128, 160))],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, (1, 5, 320))],
        [numpy_helper.from_array(value.astype(np.float32), name) for name, value in weights.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"torsobench": _SETTINGS})
    onnx.save(model, path)
    return path


def noise_frames() -> Frames:
    images = np.random.default_rng(0).integers(0, 256, (16, 480, 640, 3), np.uint8)
    return Frames(
        track="detection",
        classes=["ball"],
        inputs=[],
        rows=range(FRAME_COUNT),
        load=lambda row: Frame(images[row % len(images)], {}),
        new_recorder=NoRecorder,
    )


def median_ms(work: Callable[[], object], rounds: int = FRAME_COUNT) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1e3


def _echo(requests: int, answers: int, size: int) -> None:
    with open(requests, "rb") as pipe:
        while pipe.read(size):
            os.write(answers, b"{}\n")


def bare_pipe_ms(frame: bytes) -> float:
    (requests, to_child), (from_child, answers) = os.pipe(), os.pipe()
    child = multiprocessing.get_context("fork").Process(target=_echo, args=(requests, answers, len(frame)))
    child.start()
    try:
        return median_ms(lambda: (os.write(to_child, frame), os.read(from_child, 16)))
    finally:
        child.kill()


def print_transport(model: Model, frames: Frames) -> None:
    pixels = frames.load(0).image
    assert pixels is not None
    pipe = bare_pipe_ms(pixels.tobytes())
    with hold_cores(model.settings.folder, None, 1) as cores:
        # The copy into the mapped file is outside the clock, but it is a cost, and the pipe pays its own.
        copy = median_ms(partial(np.copyto, pixels.copy(), pixels))
        launch = Launch(model.settings.limits, cores)
        idle = converse(model.start_idle_model, model.workspace, launch, frames, camera=PROFILE.camera)
    trip = statistics.median(idle.seconds) * 1e3
    print(f"\nA 640×480 RGB frame: bare pipe {pipe:.3f} ms, sandbox {trip:.3f} ms and {copy:.3f} ms to copy")
    print_target("The sandbox's cost over the pipe's", (trip + copy) / pipe, at_most=0.5)


def print_latency(model: Model, path: Path, frames: Frames) -> None:
    wanted, answer = load_model(path, Setup("detection", ["ball"], [], None, 1))
    image = frames.load(0).image
    assert image is not None
    pixels, _ = fit(image, PROFILE.camera, wanted)
    reported, direct = [], []
    for _ in range(5):
        result = model.run(frames, PROFILE, path.with_name("unused"), key=b"", onnx_only=True)
        reported.append(result.measurement.median_ms)
        with hold_cores(model.settings.folder, None, 1):
            direct.append(median_ms(lambda: answer(pixels, {})))
    print(f"\nA detector of {count_model(path).flops / 1e6:.0f} MFLOP, the medians of five runs")
    for title, medians in (("reported", reported), ("in-process", direct)):
        print(f"  {title:<12}" + "  ".join(f"{median:.3f}" for median in medians) + " ms")
    error = statistics.median(reported) / statistics.median(direct) - 1
    print_target("Reported against in-process", abs(error) * 100, at_most=15, unit="%")
    print_target(
        "Slowest run against quickest", (max(reported) / min(reported) - 1) * 100, at_most=5, unit="%"
    )


def print_estimates(settings: Settings) -> None:
    """The published times are of the networks alone, so these are timed without the sandbox."""
    if not NETWORKS.is_dir():
        print(f"\nNo estimates: {NETWORKS} is absent.")
        return
    assert PROFILE.robot_probe_ms
    for name, published in PUBLISHED_MS.items():
        session = open_session((NETWORKS / name).read_bytes())
        shapes = count_model(NETWORKS / name).inputs
        feeds = {
            one.name: np.ones(shapes[one.name], np.uint8 if "uint8" in one.type else np.float32)
            for one in session.get_inputs()
        }
        with hold_cores(settings.folder, None, 1) as cores:
            here = median_ms(partial(session.run, None, feeds))
            estimate = here * PROFILE.robot_probe_ms / time_probe(cores[0])
        print(f"\n{name}: {here:.3f} ms here, estimated {estimate:.3g} ms, published {published} ms")
        print_target("The estimate is off by", max(estimate / published, published / estimate), at_most=2)


def main() -> None:
    sandbox, frames = Sandbox.proven(Settings.from_environment()), noise_frames()
    with tempfile.TemporaryDirectory() as folder:
        path = write_detector(Path(folder) / "detector.onnx")
        with sandbox.prepare(path, path.name) as model:
            print_transport(model, frames)
            print_latency(model, path, frames)
    print_estimates(sandbox.settings)


if __name__ == "__main__":
    main()
