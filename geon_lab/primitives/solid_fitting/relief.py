"""What the segmenter is shown: the shape of the surface round each pixel, whatever the camera."""

import numpy as np

from geon_lab.primitives.solid_fitting.kernels import kernel

CHANNELS = 8
NEAR, WIDE = 3, 12  # radii, in pixels, of the windows that a pixel is compared with
TYPICAL_PITCH = 0.003  # metres between pixels: a Kinect at 0.8 m, at half its resolution


@kernel
def relief_maps(depth: np.ndarray, rays: np.ndarray, focal: float) -> np.ndarray:
    """Return (`CHANNELS`, H, W) numbers of about −1 to 1; all are 0 where nothing returned.

    They are the scale, the step to the right and the step down, the normal, and how far the pixel
    stands out from a near and a wide window. All are taken from the disparity 1 / z, because a
    plane is linear in it, and measured in pitches, the distance between neighbouring pixels.
    """
    height, width = depth.shape
    disparity = np.full((height + 2, width + 2), np.nan, np.float32)
    disparity[1:-1, 1:-1] = 1 / depth
    sums = np.zeros(
        (height + 1, width + 1, 2)
    )  # of disparity and of returns, above and to the left
    for r in range(height):
        total = count = 0.0
        for c in range(width):
            if depth[r, c] > 0:
                total, count = total + disparity[r + 1, c + 1], count + 1
            sums[r + 1, c + 1, 0] = sums[r, c + 1, 0] + total
            sums[r + 1, c + 1, 1] = sums[r, c + 1, 1] + count
    maps = np.zeros((CHANNELS, height, width), np.float32)
    for r in range(height):
        for c in range(width):
            if not depth[r, c] > 0:
                continue
            here, pitches = disparity[r + 1, c + 1], focal * depth[r, c]  # Δz / pitch = f·z·Δ(1/z)
            right, left = disparity[r + 1, c + 2] - here, here - disparity[r + 1, c]
            below, above = disparity[r + 2, c + 1] - here, here - disparity[r, c + 1]
            # On a plane 1/z = n · (x/z, y/z, 1), so its slopes give n up to a factor.
            nx, ny = pitches * _slope(left, right), pitches * _slope(above, below)
            nz = 1 - nx * rays[r, c, 0] - ny * rays[r, c, 1]
            length = np.sqrt(nx * nx + ny * ny + nz * nz)
            maps[0, r, c] = 2 / (1 + depth[r, c] / focal / TYPICAL_PITCH) + 0.25
            maps[1, r, c], maps[2, r, c] = _squash(pitches * right, 4), _squash(pitches * below, 4)
            maps[3, r, c], maps[4, r, c], maps[5, r, c] = nx / length, ny / length, nz / length
            maps[6, r, c] = _squash(pitches * (here - _window_mean(sums, r, c, NEAR)), 1.5)
            maps[7, r, c] = _squash(pitches * (here - _window_mean(sums, r, c, WIDE)), 5)
    return maps


@kernel
def _slope(before: float, after: float) -> float:
    """The mean of the steps to either side, of those that exist."""
    if np.isnan(before):
        return 0.0 if np.isnan(after) else after
    return before if np.isnan(after) else (before + after) / 2


@kernel
def _squash(value: float, half: float) -> float:
    return 0.0 if np.isnan(value) else 2 * value / (abs(value) + half)


@kernel
def _window_mean(sums: np.ndarray, r: int, c: int, radius: int) -> float:
    top, bottom = max(r - radius, 0), min(r + radius + 1, sums.shape[0] - 1)
    left, right = max(c - radius, 0), min(c + radius + 1, sums.shape[1] - 1)
    total = (
        sums[bottom, right, 0] - sums[top, right, 0] - sums[bottom, left, 0] + sums[top, left, 0]
    )
    count = (
        sums[bottom, right, 1] - sums[top, right, 1] - sums[bottom, left, 1] + sums[top, left, 1]
    )
    return total / count
