"""The one way into ONNX Runtime."""

import os
from collections.abc import Callable

import numpy as np


def start(graph: bytes) -> Callable[..., list[np.ndarray]]:
    """Return the graph as a function of its named inputs.

    Any number of threads may call it. They share its weights, and each works alone.
    """
    # ONNX Runtime would otherwise report its use to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for each length of clip.
    options.log_severity_level = 4  # Errors are raised as well, so they need not be printed.
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    return lambda **inputs: session.run(None, inputs)
