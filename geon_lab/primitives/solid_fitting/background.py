"""Tell tables, floors and walls from parts."""

from collections.abc import Mapping

import numpy as np

from geon_lab.primitives.solid_fitting import distance
from geon_lab.primitives.solid_fitting.fitting import LARGEST, Sample, best_fit
from geon_lab.primitives.solid_fitting.guesses import plane, principal_axes
from geon_lab.primitives.solid_fitting.surface import Surface

FLAT = 1.5  # tolerances within which a point is on a plane


def lies_on(flat: np.ndarray, sample: Sample) -> np.ndarray:
    """Say which of a sample's points are on a plane."""
    return np.abs(sample.heights(flat)) < FLAT


def standing_out(surface: Surface, flat: np.ndarray, sample: Sample) -> np.ndarray:
    """Return the pixels that are in front of a plane by more than their own noise allows."""
    points = surface.points(sample.pixels)
    allowed = 3 * surface.noise.ravel()[sample.pixels] + 0.005 * points[:, 2]
    return sample.pixels[distance.distances(flat, points) > allowed]


def background_plane(
    surface: Surface, sample: Sample, votes: Mapping[str, float]
) -> np.ndarray | None:
    """Return a region's main plane if that is background, and None if the region may be a part.

    It is background if the classifier is sure, or if it is longer than any part. It also is if
    the classifier thinks so or it runs right across the image, and no solid has it for a side.
    """
    vote, (height, width) = votes.get("background", 0.0), surface.depth.shape
    is_small = (
        np.ptp(sample.points, axis=0).max() < 0.6 and len(sample.pixels) < height * width / 10
    )
    if vote < 0.5 and is_small:
        return None
    flat = plane(sample.points, sample.normals)
    flat = distance.refine(flat, sample.points, 2 * sample.tolerance, 5)
    points = sample.points[lies_on(flat, sample)]
    share = len(points) / len(sample.points)
    if share < 0.15:
        return flat if vote > 0.5 else None
    if vote > 0.9 or np.ptp(points @ principal_axes(points)[2]) > LARGEST + 0.1:
        return flat
    spans = np.ptp(points[:, :2] / points[:, 2:], axis=0) * surface.focal / (width, height)
    if vote < 0.5 and spans.max() < 0.9:
        return None
    fit = best_fit(surface, sample, votes) if share < 0.93 else None
    return None if fit and fit.fidelity > 0.7 else flat
