"""How this folder's stages are rebuilt from a file of format 1, where they have changed since."""

from typing import Any

from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.primitives.solid_fitting.grouping import SolidGrouping
from geon_lab.storage import Migration

FORMER_LEAST_CONFIDENCE = 0.1  # the default of format 1


def _autoencoder(parameters: dict[str, Any], learned: dict[str, Any]) -> SmoothmaxAutoencoder:
    """In format 1 patches were not centred, and every window had a bias of its own."""
    network = SmoothmaxAutoencoder(**parameters, center=0.0, shared_bias=False)
    network.__dict__.update(learned)
    return network


def _solid_grouping(parameters: dict[str, Any], _: dict[str, Any]) -> SolidGrouping:
    # Its calibration weighed evidence that is no longer gathered; the shipped judges take over.
    kept = {name: value for name, value in parameters.items() if name != "calibration"}
    if kept["least_confidence"] == FORMER_LEAST_CONFIDENCE:
        del kept["least_confidence"]
    return SolidGrouping(**kept)


FROM_FORMAT_1: dict[str, Migration] = {
    "SmoothmaxAutoencoder": _autoencoder,
    "SolidGrouping": _solid_grouping,
}
