"""Fit one shape to a region, and measure how well it explains the region's points."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from geon_lab.primitives.solid_fitting.frame import Frame, Region, Sight
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.model import (
    FREE,
    HIGH,
    LOW,
    UPRIGHT,
    Model,
    nearest_faces,
    refine,
)
from geon_lab.primitives.solid_fitting.shapes import FITTED

LARGEST = 0.75  # metres: anything longer is furniture or architecture
GOOD_SCORE = 0.85  # no further starts are tried after one this good
EMPTY_PENALTY = 1.5  # a share of the solid that was seen through undoes this share of inliers
BULK_PENALTY = 0.05  # for each time that the solid is longer than all that was seen of it
UPRIGHT_BONUS = 0.06  # things usually stand, and noise tilts a free fit to gain a little
FLAT = 2.5  # tolerances: a solid no thicker than this is a face, seen without its body
THINNEST = 0.001  # metres between two faces, until the hidden one is inferred


class Fit(NamedTuple):
    """One explanation of a region."""

    shape: str
    faces: Model  # with only the faces that were seen
    model: Model  # the same, closed where the points end
    inliers: float  # about the share of the points that lie on it
    sight: Sight
    score: float  # the inliers less the penalties: 1 for a perfect explanation
    is_upright: bool  # whether its third axis was held square to the region's ground


def fit_shape(
    frame: Frame, region: Region, shape: str, most_starts: int | None = None
) -> Fit | None:
    """Return the best solid of one shape for a region; None if no solid of a part's size fits."""
    best = None
    for start, is_upright in islice(_starts(region, shape), most_starts):
        refined = refine(start, region.points, region.tolerance, UPRIGHT if is_upright else FREE)
        # With only a lid in view, least squares can run away from a sound upright start.
        for faces in (refined, start) if is_upright and np.isfinite(start.radius) else (refined,):
            model, inliers = closed(faces, region.points, region.tolerance)
            lengths = model.lengths.tolist()
            bulk = max(max(lengths) / region.length - 1, 0)
            score = inliers - BULK_PENALTY * bulk + UPRIGHT_BONUS * is_upright
            if all(0 < length < LARGEST for length in lengths) and not (
                best and best.score > score
            ):
                sight = frame.sight(region, model)
                score -= EMPTY_PENALTY * sight.empty
                if best is None or score > best.score:
                    best = Fit(shape, faces, model, inliers, sight, score, is_upright)
            if best and best.score > GOOD_SCORE + UPRIGHT_BONUS * best.is_upright:
                return best
    return best


def exposed_body(frame: Frame, region: Region, fit: Fit) -> float:
    """Where only a flat end is seen, return how much of a body behind it would have shown.

    A disc whose side could not be hiding is no can, but the base of a cone.
    """
    lengths = fit.model.lengths
    thinnest = int(lengths.argmin())
    for end in LOW, HIGH:
        is_open = (end, thinnest) in FITTED[fit.shape].flat_ends and np.isinf(
            fit.faces.bounds[end, thinnest]
        )
        if is_open and lengths[thinnest] < FLAT * region.tolerance:
            body = fit.model.moved_out(end, thinnest, float(np.sort(lengths)[1]))
            return frame.sight(region, body).empty
    return 0.0


def _starts(region: Region, shape: str) -> Iterator[tuple[Model, bool]]:
    known = FITTED[shape]
    if region.ground and known.standing:
        yield known.standing(region.points, region.normals, region.ground.normal), True
    for start in known.starts(region.points, region.normals):
        yield start, False


@kernel
def closed(faces: Model, points: np.ndarray, tolerance: float) -> tuple[Model, float]:
    """Close each open side where the inliers end. Return that model, and its share of inliers.

    A face too thin to show its normal still shows as points inside the open model. So it is also
    closed round those, and whichever has the more inliers is kept.
    """
    found, places, _ = nearest_faces(faces, points)
    best, most = faces, -1.0
    for depth in (tolerance, np.inf):
        low, high = np.full(3, np.inf), np.full(3, -np.inf)
        for i in range(len(points)):
            if -depth < found[i] < tolerance:
                for k in range(3):
                    low[k], high[k] = min(low[k], places[i, k]), max(high[k], places[i, k])
        if low[0] > high[0]:  # no point is on it
            low[:], high[:] = 0, 0
        model, inliers = with_ends(faces, low, high), 0.0
        for residual in nearest_faces(model, points)[0]:
            inliers += max(0.0, 1 - (residual / tolerance) ** 2) / len(points)
        if inliers > most + 1 / len(points):  # a single point is no reason for a larger solid
            best, most = model, inliers
    return best, most


@kernel
def with_ends(faces: Model, low: np.ndarray, high: np.ndarray) -> Model:
    """Put the open flat sides at ``low`` and ``high``, and bound the round side by its radius."""
    axes, origin, bounds, radius, taper, bulge = faces
    bounds = bounds.copy()
    for k in range(3):
        if np.isinf(bounds[LOW, k]):
            bounds[LOW, k] = min(low[k], bounds[HIGH, k] - THINNEST)
        if np.isinf(bounds[HIGH, k]):
            bounds[HIGH, k] = max(high[k], bounds[LOW, k] + THINNEST)
    if taper:
        bounds[HIGH, 2] = radius / taper if taper > 0 else -np.inf  # the apex
    if np.isfinite(radius):
        widest = radius - taper * bounds[LOW, 2]
        for k in range(3 if bulge else 2):
            bounds[LOW, k], bounds[HIGH, k] = -widest, widest
    return Model(axes, origin, bounds, radius, taper, bulge)
