"""Shape primitives in range images, and active recognition with feature space trajectories.

Lengths are metres and angles are degrees. The camera frame has x right, y down and z forward.
A pixel without a return is NaN.
"""

import os
from importlib import import_module
from typing import Any

# ONNX Runtime (see its Privacy.md) and Hugging Face's client report on their use, unless these are
# set before they load. Every route into the package passes here, and workers inherit them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

# Each name loads on first use, which keeps `import geon_lab` and `geon-lab --help` instant.
_HOMES = {
    "Box": "geometry.solids",
    "Camera": "geometry.camera",
    "Cone": "geometry.solids",
    "Cylinder": "geometry.solids",
    "FSTClassifier": "trajectories.fst",
    "PrimitiveRecognizer": "primitives.recognizer",
    "RangeImage": "geometry.range_image",
    "SR4000": "sensors.sr4000",
    "SceneModel": "primitives.scene_model",
    "SmoothmaxAutoencoder": "networks.smoothmax_autoencoder",
    "Sphere": "geometry.solids",
    "ViewRecognizer": "trajectories.recognizer",
    "find_primitives": "primitives.recognizer",
    "read_range_image": "sensors.range_files",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
