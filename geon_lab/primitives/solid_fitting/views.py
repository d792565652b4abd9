"""What cameras saw of space: wherever a camera saw something farther off, space is empty."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.model import HIGH, LOW, Model, nearest_faces

# Points spread evenly through the unit cube: multiples of the powers of the root of x⁴ = x + 1.
PROBES = (0.5 + np.arange(160)[:, None] / 1.22074408460576 ** np.arange(1, 4)) % 1
LENS_STEPS = 3  # corrections that take a pinhole's pixel to that of a real, distorting lens
UNKNOWN, OCCLUDED, BEHIND, EMPTY = range(4)  # what a view says of a probe; the greatest counts


class View(NamedTuple):
    """A camera's pose in the world, with the working grid of its `Surface`."""

    pose: np.ndarray
    rays: np.ndarray
    depth: np.ndarray
    focal: float

    @property
    def eye(self) -> np.ndarray:
        """Where the camera was."""
        return self.pose[:3, 3]


class Sight(NamedTuple):
    """The shares of a solid that some camera saw through, that none could see, or that hid.

    ``empty`` space speaks against a solid. ``unknown`` is towards a hole or outside the frame, and
    ``occluded`` behind something else. The rest is behind the solid's own surface.
    """

    empty: float
    unknown: float
    occluded: float


@kernel
def look(view: View, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how far behind each of the world's points the camera saw a surface, and the pixel.

    That clearance is in metres of depth. It is negative if the point was hidden, and NaN if the
    camera saw nothing there. The pixel is −1 for a point outside the frame.
    """
    pose, rays, depth, focal = view
    (height, width), count = depth.shape, len(points)
    clearances, pixels = np.full(count, np.nan), np.full(count, -1)
    for i in range(count):
        x = y = z = row = column = 0.0
        for k in range(3):
            offset = points[i, k] - pose[k, 3]
            x, y, z = x + offset * pose[k, 0], y + offset * pose[k, 1], z + offset * pose[k, 2]
        if not z > 0:
            continue
        r, c = height // 2, width // 2
        for _ in range(LENS_STEPS):
            row, column = r + focal * (y / z - rays[r, c, 1]), c + focal * (x / z - rays[r, c, 0])
            if abs(row - r) + abs(column - c) <= 1:
                break
            r = int(min(max(row, 0), height - 1) + 0.5)
            c = int(min(max(column, 0), width - 1) + 0.5)
        if abs(row - r) + abs(column - c) <= 1:
            clearances[i], pixels[i] = depth[r, c] - z, r * width + c
    return clearances, pixels


def clearance(views: Sequence[View], points: np.ndarray) -> np.ndarray:
    """Return the greatest of the views' clearances at each point; see `look`."""
    greatest = look(views[0], points)[0]
    for view in views[1:]:
        np.fmax(greatest, look(view, points)[0], out=greatest)
    return greatest


@kernel
def seen_points(view: View, pixels: np.ndarray) -> np.ndarray:
    """Return the world's point that each pixel shows."""
    ray, z, points = view.rays.reshape(-1, 2), view.depth.ravel(), np.empty((len(pixels), 3))
    for i, pixel in enumerate(pixels):
        for k in range(3):
            along = view.pose[k, 0] * ray[pixel, 0] + view.pose[k, 1] * ray[pixel, 1]
            points[i, k] = view.pose[k, 3] + z[pixel] * (along + view.pose[k, 2])
    return points


def sight(views: Sequence[View], model: Model, margin: float, tolerance: float) -> Sight:
    """Look into a closed model, but for a ``margin`` inside its outline, which is never exact."""
    verdicts = _verdicts(views[0], model, margin, tolerance)
    for view in views[1:]:
        np.maximum(verdicts, _verdicts(view, model, margin, tolerance), out=verdicts)
    counts, total = np.bincount(verdicts, minlength=4).tolist(), max(len(verdicts), 1)
    return Sight(counts[EMPTY] / total, counts[UNKNOWN] / total, counts[OCCLUDED] / total)


@kernel
def probes_in(model: Model, margin: float) -> np.ndarray:
    """Return points spread through a closed model, at least ``margin`` inside it if it is thick."""
    inset = np.minimum(margin, (model.bounds[HIGH] - model.bounds[LOW]) / 3)
    probes = np.empty_like(PROBES)
    for k in range(3):
        probes[:, k] = model.origin[k]
    for j in range(3):
        low, high = model.bounds[LOW, j] + inset[j], model.bounds[HIGH, j] - inset[j]
        for i in range(len(PROBES)):
            for k in range(3):
                probes[i, k] += (low + PROBES[i, j] * (high - low)) * model.axes[k, j]
    if np.isinf(model.radius):
        return probes
    return probes[nearest_faces(model, probes)[0] < 1e-9 - inset.min()]


@kernel
def _verdicts(view: View, model: Model, margin: float, tolerance: float) -> np.ndarray:
    clearances, pixels = look(view, probes_in(model, margin))
    outside = nearest_faces(model, seen_points(view, pixels))[0]
    verdicts = np.full(len(pixels), BEHIND)
    # One can see into a cup, and it is still a cylinder: there a ray that ends inside says nothing.
    may_be_cup = np.isfinite(model.radius) and not (model.taper or model.bulge)
    for i, clear in enumerate(clearances):
        if np.isnan(clear):
            verdicts[i] = UNKNOWN
        elif clear > tolerance and (outside[i] > tolerance or not may_be_cup):
            verdicts[i] = EMPTY
        elif clear < -tolerance and outside[i] > tolerance:
            verdicts[i] = OCCLUDED
    return verdicts
