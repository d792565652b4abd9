"""Fit one shape to a cloud of points, and measure how well it explains them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from geon_lab.geometry.planes import Plane
from geon_lab.geometry.poses import transformed
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.model import (
    FREE,
    HIGH,
    LOW,
    UPRIGHT,
    Model,
    nearest_faces,
    open_bounds,
    refine,
)
from geon_lab.primitives.solid_fitting.shapes import FITTED, add_faces
from geon_lab.primitives.solid_fitting.views import Sight, View, sight

LARGEST = 1.0  # metres: anything longer is furniture or architecture
GOOD_SCORE = 0.85  # no further starts are tried after one this good
EMPTY_PENALTY = 1.5  # a share of the solid that was seen through undoes this share of inliers
BULK_PENALTY = 0.05  # for each time that the solid is longer than all that was seen of it
UPRIGHT_BONUS = 0.06  # things usually stand, and noise tilts a free fit to gain a little
UPRIGHT_SHARE = 0.8  # of a poor free fit's score, at which the upright one is taken
APART = 4.0  # tolerances between two pieces that leave a gap
FLAT = 2.5  # tolerances: a solid no thicker than this is a face, seen without its body
THINNEST = 0.001  # metres between two faces, until the hidden one is inferred


@dataclass(frozen=True, eq=False)
class Cloud:
    """The few points that stand for a thing, from one view or several. Any first few are spread."""

    points: np.ndarray
    normals: np.ndarray  # each faces the camera that saw it
    length: float  # metres: the diagonal of the box round the points
    pitch: float  # metres between pixels
    tolerance: float  # metres from a surface within which a point is an inlier
    ground: Plane | None  # what it may stand on

    def moved(self, pose: np.ndarray) -> "Cloud":
        """Take the cloud from a camera's frame to the world's."""
        points, normals = transformed(self.points, pose), self.normals @ pose[:3, :3].T
        ground = self.ground.moved(pose) if self.ground else None
        return Cloud(points, normals, self.length, self.pitch, self.tolerance, ground)

    def sight(self, views: Sequence[View], model: Model) -> Sight:
        """Say what the cameras saw where the thing's solid would be."""
        return sight(views, model, self.pitch, self.tolerance)


class Fit(NamedTuple):
    """One explanation of a cloud."""

    shape: str
    faces: Model  # with only the faces that were seen
    model: Model  # the same, closed where the points end
    inliers: float  # about the share of the points that lie on it
    sight: Sight
    score: float  # the inliers less the penalties: 1 for a perfect explanation
    is_upright: bool  # whether its third axis was held square to the cloud's ground


def fit_shape(
    views: Sequence[View],
    cloud: Cloud,
    shape: str,
    most_starts: int | None = None,
    earlier: Fit | None = None,
) -> Fit | None:
    """Return the best solid of one shape, or None if no solid of a part's size fits.

    An ``earlier`` fit, to some of the points, is the first start.
    """
    best = None
    for start, is_upright in islice(_starts(cloud, shape, earlier), most_starts):
        refined = refine(start, cloud.points, cloud.tolerance, UPRIGHT if is_upright else FREE)
        variants = [refined]
        if is_upright and np.isfinite(start.radius):
            # With only a lid in view, least squares can run away from a sound upright start. And
            # the floor of a cup is no lid.
            has_lid = np.isfinite(refined.bounds[HIGH, 2])
            variants += [start, refined._replace(bounds=open_bounds())] if has_lid else [start]
        for faces in variants:
            model, inliers = closed(faces, cloud.points, cloud.tolerance)
            lengths = model.lengths.tolist()
            bulk = max(max(lengths) / cloud.length - 1, 0)
            score = inliers - BULK_PENALTY * bulk + UPRIGHT_BONUS * is_upright
            if all(0 < length < LARGEST for length in lengths) and not (
                best and best.score > score
            ):
                seen = cloud.sight(views, model)
                score -= EMPTY_PENALTY * seen.empty
                if best is None or score > best.score:
                    best = Fit(shape, faces, model, inliers, seen, score, is_upright)
            if best and best.score > GOOD_SCORE + UPRIGHT_BONUS * best.is_upright:
                return best
    return best


def stood_up(views: Sequence[View], cloud: Cloud, fit: Fit) -> Fit:
    """Prefer the upright solid to a leaning one that fits poorly too.

    A camera rounds off the rim and the inside of a mug, and a free fit then leans to follow them.
    """
    if fit.is_upright or fit.inliers > GOOD_SCORE:
        return fit
    upright = fit_shape(views, cloud, fit.shape, most_starts=1)
    is_close = upright and upright.is_upright and upright.score > UPRIGHT_SHARE * fit.score
    return upright if upright and is_close else fit


def ways_apart(fit: Fit, a: Cloud, b: Cloud, least: float = 0.0) -> int:
    """Count the axes of a solid along which two pieces of it have a gap of over ``least`` metres.

    Something may hide a thing's middle, but pieces apart in two ways are two things, such as legs.
    """
    first, second = fit.model.local(a.points), fit.model.local(b.points)
    gaps = np.maximum(first.min(0) - second.max(0), second.min(0) - first.max(0))
    return int(np.count_nonzero(gaps > max(least, APART * a.tolerance)))


def exposed_body(views: Sequence[View], cloud: Cloud, fit: Fit) -> float:
    """Where only a flat end is seen, return how much of a body behind it would have shown.

    A disc whose side could not be hiding is no can, but the base of a cone.
    """
    lengths = fit.model.lengths
    thinnest = int(lengths.argmin())
    for end in LOW, HIGH:
        is_open = (end, thinnest) in FITTED[fit.shape].flat_ends and np.isinf(
            fit.faces.bounds[end, thinnest]
        )
        if is_open and lengths[thinnest] < FLAT * cloud.tolerance:
            body = fit.model.moved_out(end, thinnest, float(np.sort(lengths)[1]))
            return cloud.sight(views, body).empty
    return 0.0


def _starts(cloud: Cloud, shape: str, earlier: Fit | None) -> Iterator[tuple[Model, bool]]:
    known = FITTED[shape]
    if earlier:
        start = earlier.faces._replace(bounds=open_bounds())
        for axis in {axis for _, axis in known.flat_ends}:
            add_faces(start, axis, cloud.points, cloud.normals)
        yield start, earlier.is_upright
    if cloud.ground and known.standing:
        yield known.standing(cloud.points, cloud.normals, cloud.ground.normal), True
    for start in known.starts(cloud.points, cloud.normals):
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
