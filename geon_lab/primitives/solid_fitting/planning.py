"""Where to look next. A doubt is some points in space, and a view is worth those that it sees."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from geon_lab.primitives.solid_fitting.bodies import Body
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.measuring import SIZE_PRECISION
from geon_lab.primitives.solid_fitting.model import residuals
from geon_lab.primitives.solid_fitting.surface import spread
from geon_lab.primitives.solid_fitting.views import View, clearance, look, probes_in

VOXEL, MOST_VOXELS = 0.01, 60_000  # metres; the voxels of a large scene are larger
MARGIN = 0.07  # metres round the things, in which a hidden one is looked for
HIDING_PLACE = 3  # voxels across: the smallest part needs this much unseen space
SMALL_PART = 1e-4  # cubic metres of unseen space that count as one doubt: a leg of a toy stool
WIDE = 0.04  # metres between limits that count as one doubt
MOST_POINTS = 600  # of that space
NEW_DIRECTION = float(np.cos(np.radians(20)))  # a look from nearer an earlier one settles nothing
WORTH_A_LOOK = 0.5  # doubts


def worth_of(
    poses: Sequence[np.ndarray],
    views: Sequence[View],
    visited: Sequence[np.ndarray],
    parts: Sequence[Body],
    doubtful: Sequence[Body],
) -> np.ndarray:
    """Return how many doubts the latest view's camera would settle from each pose."""
    things = [*parts, *doubtful]
    if not things:  # with nothing to go by, look from as far as can be from the earlier views
        alike = [max(pose[:3, 2] @ other[:3, 2] for other in visited) for pose in poses]
        return np.maximum(NEW_DIRECTION - np.array(alike), 0)
    seen = np.vstack([probes_in(thing.model, 0.0) for thing in things])
    low, span = seen.min(axis=0) - MARGIN, np.ptp(seen, axis=0) + 2 * MARGIN
    voxel = max(VOXEL, (span.prod() / MOST_VOXELS) ** (1 / 3))
    grid = low + voxel * (np.moveaxis(np.indices([*map(math.ceil, span / voxel)]), 0, -1) + 0.5)
    is_solid, is_unseen = _occupancy(grid, voxel, views, things)
    # Only a space that is large enough can hide a part.
    unseen = grid[ndimage.minimum_filter(is_unseen, HIDING_PLACE)]
    doubts = [
        (unseen[spread(np.arange(len(unseen)), MOST_POINTS)], len(unseen) * voxel**3 / SMALL_PART)
    ]
    doubts += [doubt for thing in things for doubt in _doubts(thing, voxel)]
    points = np.vstack([some for some, _ in doubts])
    weights = np.concatenate([np.full(len(some), n / max(len(some), 1)) for some, n in doubts])
    earlier = _directions(points, np.array([pose[:3, 3] for pose in visited])[:, None])
    worth = []
    for pose in poses:
        towards = _directions(points, pose[:3, 3])
        is_new = ((earlier * towards).sum(axis=2) < NEW_DIRECTION).all(axis=0)
        is_new &= look(views[-1]._replace(pose=pose), points)[1] >= 0
        is_visible = _is_in_the_open((points[is_new] - low) / voxel, towards[is_new], is_solid)
        worth.append(weights[is_new][is_visible].sum())
    return np.array(worth)


def _directions(points: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    return (eyes - points) / np.linalg.norm(eyes - points, axis=-1, keepdims=True)


def _occupancy(
    grid: np.ndarray, voxel: float, views: Sequence[View], things: Sequence[Body]
) -> tuple[np.ndarray, np.ndarray]:
    """Say which voxels would block a ray, and which others no camera has seen into."""
    points = grid.reshape(-1, 3)
    clear = clearance(views, points)
    is_solid = (clear <= 0) & (clear > -voxel)
    for thing in things:
        if thing.bounds:
            is_solid |= residuals(thing.bounds.seen, points) < 0
    grounds = [ground for thing in things if (ground := thing.cloud.ground)]
    if grounds:
        is_solid |= np.all([(points - g.point) @ g.normal < 0 for g in grounds], axis=0)
    return is_solid.reshape(grid.shape[:3]), ~(is_solid | (clear > 0)).reshape(grid.shape[:3])


def _doubts(thing: Body, voxel: float) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the points that would settle each doubt about a thing, and how much it counts."""
    # Its shape: the sides opposite those that were seen.
    cloud = thing.cloud
    far_side = 2 * thing.model.center - cloud.points[:40] - voxel * cloud.normals[:40]
    yield far_side, 2 * (1 - thing.confidence) / len(thing.sightings)
    if thing.bounds:
        # Its sizes, and so its joins: the space between the limits of each end.
        seen, _, greatest = thing.bounds
        widths = np.abs(greatest.bounds - seen.bounds)
        for end, axis in np.argwhere(widths > SIZE_PRECISION):
            between = greatest.bounds.copy()
            between[1 - end, axis] = seen.bounds[end, axis]
            yield (
                probes_in(seen._replace(bounds=between), 0.0)[:40],
                min(widths[end, axis] / WIDE, 1),
            )


@kernel
def _is_in_the_open(places: np.ndarray, directions: np.ndarray, is_solid: np.ndarray) -> np.ndarray:
    """Follow each ray, a voxel at a time, and say whether it leaves the grid."""
    is_open, (nx, ny, nz) = np.ones(len(places), np.bool_), is_solid.shape
    for i in range(len(places)):
        (x, y, z), (dx, dy, dz) = places[i] + directions[i], directions[i]
        while is_open[i] and 0 <= x < nx and 0 <= y < ny and 0 <= z < nz:
            is_open[i] = not is_solid[int(x), int(y), int(z)]
            x, y, z = x + dx, y + dy, z + dz
    return is_open
