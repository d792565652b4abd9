"""The two libraries that are slow to load, and so wait until they are needed."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np


def open3d() -> Any:
    """Return the Open3D module, or say what it lacks."""
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise ImportError(
            f"Open3D did not load ({error}). Installed with pip on Linux it needs system "
            "libraries: apt-get install libusb-1.0-0 libgl1 libegl1 libgomp1"
        ) from error
    return open3d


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
