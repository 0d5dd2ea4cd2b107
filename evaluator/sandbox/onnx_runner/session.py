"""onnxruntime, set up alike for submissions, the runner's own graphs and the probe."""

import os
import tempfile

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from onnxruntime import InferenceSession, SessionOptions


def open_session(
    graph: bytes, *, threads: int = 1, weights: dict[str, bytes] | None = None
) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # Spinning threads would burn CPU time between frames, and that is charged to the model.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # onnxruntime has a second file format, which the FLOP counter does not read.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    if weights:
        options.add_external_initializers_from_files_in_memory(
            list(weights), list(weights.values()), [len(data) for data in weights.values()]
        )
    # Otherwise it looks for external data in the working directory.
    with tempfile.TemporaryDirectory() as nowhere:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", nowhere)
        return InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=False)
