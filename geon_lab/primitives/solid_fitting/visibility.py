"""Could a solid be there? Strew points through it, and ask what the camera saw towards each."""

from typing import NamedTuple

import numpy as np

from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.model import HIGH, LOW, Model, nearest_faces

# Points spread evenly through the unit cube: multiples of the powers of the root of x⁴ = x + 1.
PROBES = (0.5 + np.arange(160)[:, None] / 1.22074408460576 ** np.arange(1, 4)) % 1
LENS_STEPS = 3  # corrections that take a pinhole's pixel to that of a real, distorting lens


class Sight(NamedTuple):
    """The shares of a volume that the camera saw through, could not see, or saw hidden.

    ``empty`` space speaks against a solid. ``unknown`` is towards a hole or outside the frame, and
    ``occluded`` behind something else. The rest is behind the thing's own pixels.
    """

    empty: float
    unknown: float
    occluded: float


@kernel
def sight_of(
    model: Model,
    margin: float,
    tolerance: float,
    is_own: np.ndarray,
    segments: np.ndarray,
    rays: np.ndarray,
    depth: np.ndarray,
    focal: float,
) -> Sight:
    """Look into a closed model, but for a ``margin`` inside its outline, which is never exact."""
    inset = np.minimum(margin, (model.bounds[HIGH] - model.bounds[LOW]) / 3)
    low, high = model.bounds[LOW] + inset, model.bounds[HIGH] - inset
    probes = (low + PROBES * (high - low)) @ model.axes.T + model.origin
    height, width = depth.shape
    count, empty, unknown, occluded = 1e-9, 0, 0, 0
    for i, outside in enumerate(nearest_faces(model, probes)[0]):
        if outside > 1e-9 - inset.min():
            continue
        a, b, z = probes[i, 0] / probes[i, 2], probes[i, 1] / probes[i, 2], probes[i, 2]
        r, c, row, column = height // 2, width // 2, 0.0, 0.0
        for _ in range(LENS_STEPS):
            row, column = r + focal * (b - rays[r, c, 1]), c + focal * (a - rays[r, c, 0])
            r, c = round(min(max(row, 0), height - 1)), round(min(max(column, 0), width - 1))
        count += 1
        if z <= 0 or abs(row - r) + abs(column - c) > 1 or np.isnan(depth[r, c]):
            unknown += 1
        elif not is_own[segments[r, c]]:  # one can see into a cup, and it is still a cylinder
            empty += depth[r, c] > z + tolerance
            occluded += depth[r, c] < z - tolerance
    return Sight(empty / count, unknown / count, occluded / count)
