"""Shape primitives in range images, and active recognition with feature space trajectories.

Lengths are metres and angles are degrees. The camera frame has x right, y down and z forward.
A pixel without a return is NaN.
"""

import os

import lazy_loader

__version__ = "0.4.0"

# ONNX Runtime (see its Privacy.md) and Hugging Face's client report on their use, unless these are
# set before they load. Every route into the package passes here, and workers inherit them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

# The names in `__init__.pyi` load on first use, so `import geon_lab` and `--help` are instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
