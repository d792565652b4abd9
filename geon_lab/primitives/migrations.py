"""How this folder's stages are rebuilt from a file of format 1, where they have changed since."""

from typing import Any

from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.storage import Migration


def _autoencoder(parameters: dict[str, Any], learned: dict[str, Any]) -> SmoothmaxAutoencoder:
    """In format 1 patches were not centred, and every window had a bias of its own."""
    network = SmoothmaxAutoencoder(**parameters, center=0.0, shared_bias=False)
    network.__dict__.update(learned)
    return network


FROM_FORMAT_1: dict[str, Migration] = {"SmoothmaxAutoencoder": _autoencoder}
