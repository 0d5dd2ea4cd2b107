"""The probe: a fixed network whose time says how quick a core is, here and on a robot."""

import functools
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from evaluator.sandbox.onnx_runner.session import open_session

PROBE_INPUT = (1, 3, 128, 128)
_CHANNELS_AND_STRIDES = ((8, 2), (16, 2), (16, 1), (32, 2))

MAX_DRIFT = 0.15
_ROUNDS, _ROUND_SECONDS = 7, 0.02


@functools.cache
def probe_network() -> bytes:
    """The ONNX file."""
    random = np.random.default_rng(0)
    nodes, weights, source, depth = [], [], "image", PROBE_INPUT[1]
    for layer, (channels, stride) in enumerate(_CHANNELS_AND_STRIDES):
        kernel = random.normal(0, (2 / (9 * depth)) ** 0.5, (channels, depth, 3, 3)).astype(np.float32)
        weights.append(numpy_helper.from_array(kernel, f"kernel{layer}"))
        inputs = [source, f"kernel{layer}"]
        source, depth = f"relu{layer}", channels
        nodes.append(helper.make_node("Conv", inputs, [f"conv{layer}"], strides=[stride] * 2, pads=[1] * 4))
        nodes.append(helper.make_node("Relu", [f"conv{layer}"], [source]))
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, PROBE_INPUT)
    features = helper.make_tensor_value_info(source, TensorProto.FLOAT, (1, depth, 16, 16))
    graph = helper.make_graph(nodes, "probe", [image], [features], weights)
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 11)])
    return bytes(model.SerializeToString())


def time_probe(core: int | None) -> float:
    """The probe's milliseconds on one core, or wherever the system puts it. Takes about 0.15 s."""
    # Affinity belongs to a thread, so a thread of its own leaves the caller's alone.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_time_here, core).result()


def drifted(before: float, after: float) -> bool:
    """Whether the machine's speed changed so much during a run that it should be repeated."""
    return max(before, after) > min(before, after) * (1 + MAX_DRIFT)


def _time_here(core: int | None) -> float:
    if core is not None and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {core})
    feeds = {"image": np.random.default_rng(0).random(PROBE_INPUT, np.float32)}
    run = functools.partial(open_session(probe_network()).run, None, feeds)
    return statistics.median(_median_ms(run) for _ in range(_ROUNDS))


def _median_ms(run: Callable[[], object]) -> float:
    times = [time.perf_counter()]
    while times[-1] - times[0] < _ROUND_SECONDS or len(times) < 6:
        run()
        times.append(time.perf_counter())
    return float(np.median(np.diff(times))) * 1000
