"""Measure a frame's noise at two scales: its grain, and its ripple at the scale of the parts."""

import numpy as np

from geon_lab.primitives.solid_fitting.kernels import kernel

MEDIAN_SIZE = 0.6745  # the median of |x| for a standard normal x
MOST_ROUNDS = 5  # of smoothing; more would flatten a small can
IN_LINE = 7.0  # σ: three pixels that bend by more than this, and a pitch, straddle an edge
RIPPLE_ARM = 4  # pixels, about a centimetre: a stereo camera's errors are alike over less
STEEPEST = 0.06  # of the depth: a larger step over that arm has left the surface
SAME_RANGE = 0.25  # of the depth: noise is taken from the pixels about as far away as the part


def smoothed(depth: np.ndarray, focal: float) -> np.ndarray:
    """Return the depth with its grain averaged away, and its slopes and edges kept."""
    # A second difference ignores slope; for independent errors its variance is (1 + 4 + 1) σ².
    bends = (depth[::5, :-2:3] + depth[::5, 2::3]) / depth[::5, 1:-1:3] - 2
    grain = _median_size(bends) / np.sqrt(6)  # σ / z
    # Grain that is large beside the spacing of the pixels, z / focal, needs more rounds.
    for _ in range(min(int(2 + grain * focal), MOST_ROUNDS)):
        depth = _smooth_once(depth, IN_LINE * grain + 1 / focal)
    return depth


class Ripple:
    """The noise that smoothing leaves. Call it with a depth for σ there, in metres."""

    def __init__(self, depth: np.ndarray) -> None:
        errors, depths = [], []
        for lines in depth[::6, ::RIPPLE_ARM], depth.T[::6, ::RIPPLE_ARM]:
            steps = np.diff(lines)
            steps[np.abs(steps) > STEEPEST * lines[:, 1:]] = np.nan
            # A third difference ignores curvature too; its variance is (1 + 9 + 9 + 1) σ².
            errors.append(np.diff(steps, 2) / np.sqrt(20))
            depths.append(lines[:, 1:-2])
        self._errors, self._depths = np.append(*errors), np.append(*depths)

    def __call__(self, depth: float) -> float:
        return _median_size(self._errors[np.abs(self._depths - depth) < SAME_RANGE * depth])


def _median_size(errors: np.ndarray) -> float:
    """Estimate σ in a way that edges, which are few, cannot upset."""
    sizes = np.abs(errors[np.isfinite(errors)])
    middle = len(sizes) // 2
    return float(np.partition(sizes, middle)[middle]) / MEDIAN_SIZE if len(sizes) else 0.0


@kernel
def _smooth_once(depth: np.ndarray, largest_bend: float) -> np.ndarray:
    """Average each pixel with its neighbours, across and then down, where the three are in line.

    Taking both neighbours or neither keeps slopes unbiased and edges sharp.
    """
    z, limit = depth.ravel(), np.float32(largest_bend)
    for shift in (1, depth.shape[1]):
        result = z.copy()
        before, here, after, out = z[: -2 * shift], z[shift:-shift], z[2 * shift :], result[shift:]
        for i in range(len(here)):
            bend = before[i] + after[i] - here[i] - here[i]
            out[i] = here[i] + (bend / np.float32(3) if abs(bend) < limit * here[i] else 0)
        z = result
    return z.reshape(depth.shape)
