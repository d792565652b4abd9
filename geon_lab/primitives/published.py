"""The dissertation's choice of stages.

docs/dissertation.md explains the settings, and benchmarks/published_settings.py chooses them.
"""

from sklearn.base import BaseEstimator

from geon_lab.networks.classifier import PatchClassifier
from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.primitives.patches import ScaledPatches
from geon_lab.primitives.regions import RegionGrowing
from geon_lab.primitives.smoothing import KernelSmoother


def published_stages() -> dict[str, BaseEstimator]:
    """Fresh, unfitted stages, by their names in `PrimitiveRecognizer`."""
    return {
        "patches": ScaledPatches(),
        "features": SmoothmaxAutoencoder(max_patches=3000, random_state=0),
        "classifier": PatchClassifier(max_iter=70, random_state=0),
        "smoother": KernelSmoother(),
        "grouping": RegionGrowing(),
    }
