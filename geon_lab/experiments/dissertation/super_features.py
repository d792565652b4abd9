"""Two measurements of super-features: whether they slide, and whether one is a spheroid."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from geon_lab.experiments.dissertation.patch_data import Example
from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.primitives.patches import ScaledPatches, extract_patches, grid_centers

ACTIVE_FIT = 0.2  # below this a feature is not answering, and its best window means little
EDGE_COVER = (0.1, 0.9)  # a patch holds an edge if its share of object lies between these
EDGE_STRIDE = 3  # pixels between the patches tried; a denser grid only repeats them
DOME_MARK = 0.5  # from this `dome_score` up, a feature is called a dome


def best_windows(network: SmoothmaxAutoencoder, patches: np.ndarray) -> tuple[np.ndarray, ...]:
    """Find where each patch fits each super-feature best.

    Returns the winning windows' activations, (n, super-features), and their rows and columns,
    (n, super-features, 2).
    """
    side = network.feature_size - network.patch_size + 1
    fits = network.hidden_activations(patches).reshape(len(patches), -1, side**2)
    return fits.max(axis=2), np.stack(np.divmod(fits.argmax(axis=2), side), axis=-1)


def shift_test(
    network: SmoothmaxAutoencoder, stage: ScaledPatches, examples: Iterable[Example]
) -> pd.Series:
    """Move patches one pixel across an object's outline, and watch the winning windows.

    Returns the share that make exactly the same move ("follows"), and none ("stays"). Every
    super-feature but the first counts, wherever it is active before and after the move.
    """
    before, after, steps, size = [], [], [], stage.patch_size
    for image, part_map, _ in examples:
        centers = grid_centers(image.shape, size, EDGE_STRIDE)
        cover = extract_patches(part_map > 0, centers, size).mean(axis=1)
        centers = centers[(cover > EDGE_COVER[0]) & (cover < EDGE_COVER[1])]
        before.append(stage.extract(image, centers))
        # Step down or right, whichever depth changes more along: that is across the edge.
        squares = before[-1].reshape(-1, size, size)
        change = [np.abs(np.diff(squares, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2)]
        steps.append(np.eye(2, dtype=int)[np.argmax(change, axis=0)])
        after.append(stage.extract(image, centers + steps[-1]))
    fits, corners = best_windows(network, np.concatenate(before))
    new_fits, new_corners = best_windows(network, np.concatenate(after))
    counted = np.minimum(fits, new_fits) > ACTIVE_FIT
    counted[:, 0] = False
    moves = new_corners - corners
    follows, stays = (moves == np.concatenate(steps)[:, None]).all(axis=2), ~moves.any(axis=2)
    return pd.DataFrame({"follows": follows[counted], "stays": stays[counted]}).mean()


def dome_score(weights: np.ndarray) -> float:
    """How much better a dome describes a square of weights than anything flat does, from 0 to 1.

    The score is 1 − (the best dome's squared error) / (the best flat shape's), and either may
    point up or down. So noise, a ramp, a flat square and a flat disc all score about 0.
    """
    side, centered = len(weights), weights - weights.mean()
    domes, flats = (np.square(shapes @ centered.ravel()).max() for shapes in _templates(side))
    # A rectangle is a run of rows by a run of columns. With n of the N pixels, and the sum S
    # of the centred weights in it, it explains S² / (n (1 − n / N)).
    first, last = np.triu_indices(side)
    runs = 1.0 * ((first[:, None] <= np.arange(side)) & (np.arange(side) <= last[:, None]))
    n = np.outer(runs.sum(axis=1), runs.sum(axis=1))
    rectangles = (runs @ centered @ runs.T) ** 2 / np.maximum(n * (1 - n / side**2), 0.5)
    flat = max(flats, rectangles.max())
    return float((domes - flat) / (np.square(centered).sum() - flat)) if domes > flat else 0.0


@cache
def _templates(side: int) -> list[np.ndarray]:
    """Unit vectors: paraboloids and hemispheres near the middle, and then discs and ramps."""
    pixels = np.argwhere(np.ones((side, side))) - (side - 1) / 2
    places = np.argwhere(np.ones((2 * (side // 4) + 1,) * 2)) - side // 4
    distance2 = cdist(places, pixels, "sqeuclidean")
    caps = np.vstack([np.maximum(r**2 - distance2, 0) for r in np.arange(side / 4, side / 2**0.5)])
    families = np.vstack([caps, np.sqrt(caps)]), np.vstack([caps > 0, places @ pixels.T])
    return [normalize(shapes - shapes.mean(axis=1, keepdims=True)) for shapes in families]
