"""Run the small networks that ship with the package."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np


def run_network(path: Path, maps: np.ndarray) -> list[np.ndarray]:
    """Return each output of the network in an ONNX file, for one (channels, H, W) input."""
    session = _session(path)
    return [output[0] for output in session.run(None, {session.get_inputs()[0].name: maps[None]})]


@cache
def _session(path: Path) -> Any:
    import onnxruntime  # the published methods do without it

    onnxruntime.disable_telemetry_events()  # in case a program loaded it before this package
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the same answer on every run, and no idle threads spinning
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
