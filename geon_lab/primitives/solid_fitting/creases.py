"""Measure an image's noise, smooth it away, and find the concave creases that remain."""

import numpy as np

from geon_lab.primitives.solid_fitting.kernels import kernel

TILE = 12  # side of the squares in which noise is measured, in pixels
ARM = 3  # a crease is judged from this many pixels to either side


@kernel
def local_noise(depth: np.ndarray) -> tuple[np.ndarray, float]:
    """Return σ at each pixel, from the median second difference in its tile, and the usual σ/z."""
    height, width = depth.shape
    tiles = np.zeros((height // TILE + 1, width // TILE + 1), np.float32)
    bends, medians, filled = np.empty(TILE * TILE), np.zeros(tiles.size), 0
    for i in range(tiles.shape[0]):
        for j in range(tiles.shape[1]):
            # Tiles at the border move inwards, so that they are as full as the others.
            top, left = max(1, min(i * TILE, height - TILE)), max(1, min(j * TILE, width - TILE))
            count = 0
            for r in range(top, min(top + TILE, height - 1), 2):
                for c in range(left, min(left + TILE, width - 1), 2):
                    down = abs((depth[r - 1, c] + depth[r + 1, c]) / depth[r, c] - 2)
                    across = abs((depth[r, c - 1] + depth[r, c + 1]) / depth[r, c] - 2)
                    if down + across < 0.5:
                        bends[count] = down + across
                        count += 1
            if count > 8:
                # For white noise the median of that sum is 3.7 σ.
                tiles[i, j] = medians[filled] = _median(bends[:count]) / 3.7
                filled += 1
    typical = _median(medians[:filled]) if filled else 0.0
    noise = np.empty_like(depth)
    for row in range(height):
        for j in range(tiles.shape[1]):
            relative = np.float32(max(tiles[row // TILE, j], 0.5 * typical))
            for column in range(j * TILE, min((j + 1) * TILE, width)):
                noise[row, column] = relative * depth[row, column]
    return noise, typical


@kernel
def smooth(depth: np.ndarray, noise: np.ndarray, sigmas: float, focal: float) -> np.ndarray:
    """Average each pixel with its neighbours, across and then down, where the three are in line.

    Taking both neighbours or neither keeps slopes unbiased and edges sharp.
    """
    z, sigma = depth.ravel(), noise.ravel()
    limit, pitch = np.float32(sigmas), np.float32(1 / focal)
    for shift in (1, depth.shape[1]):
        smoothed = z.copy()
        before, here, after = z[: -2 * shift], z[shift:-shift], z[2 * shift :]
        scatter, out = sigma[shift:-shift], smoothed[shift:-shift]
        for i in range(len(here)):
            bend = before[i] + after[i] - here[i] - here[i]
            in_line = abs(bend) < limit * scatter[i] + pitch * here[i]
            out[i] = here[i] + (bend / np.float32(3) if in_line else np.float32(0))
        z = smoothed
    return z.reshape(depth.shape)


@kernel
def share_left(depth: np.ndarray, noise: np.ndarray) -> float:
    """Measure how much noise smoothing has left: more, if neighbouring pixels err together."""
    z, sigma, width = depth.ravel(), noise.ravel(), depth.shape[1]
    ratios, count = np.empty(len(z) // 20 + 2), 0
    for shift in (ARM, ARM * width):
        for i in range(shift, len(z) - 2 * shift, 41):
            # A third difference ignores slope and curvature; its median size is 3.0 σ.
            third = abs(z[i + 2 * shift] - 3 * z[i + shift] + 3 * z[i] - z[i - shift]) / 3.0
            if third < 6 * sigma[i]:
                ratios[count] = third / (6 * sigma[i])
                count += 1
    return 6 * _median(ratios[:count]) if count else 1.0


@kernel
def find_creases(depth: np.ndarray, noise: np.ndarray, focal: float) -> np.ndarray:
    """Score how far each pixel lies behind the chord between its neighbours; 1 is significant.

    Objects meet at concavities (Biederman's rule), and the far side of a depth jump is one too.
    """
    z, sigma, width = depth.ravel(), noise.ravel(), depth.shape[1]
    crease = np.where(np.isnan(z), np.float32(np.inf), np.float32(0))
    sharp = crease
    for is_long in (False, True):  # short arms find the jumps, and long ones the creases
        for direction, length in ((1, 1.0), (width, 1.0), (width - 1, 1.41), (width + 1, 1.41)):
            arm = (ARM if length == 1 else ARM - 1) if is_long else 1
            shift, reach = arm * direction, np.float32(arm * length / focal)
            least = np.float32(0.4 if is_long else 1.6) * reach
            before, here, after = z[: -2 * shift], z[shift:-shift], z[2 * shift :]
            scatter, out = sigma[shift:-shift], crease[shift:-shift]
            passed = [sharp[shift + k * direction :] for k in (-1, 1, 1 - arm, arm - 1)]
            left, right, far_left, far_right = passed
            for i in range(len(here)):
                a, b = here[i] - before[i], here[i] - after[i]
                needed = max(np.float32(7) * scatter[i], least * here[i])
                score = (a + b) / (needed + np.float32(0.1) * abs(a - b))
                if is_long:  # it must not reach across a jump, or slivers would be cut away
                    if max(left[i], right[i], far_left[i], far_right[i]) > np.float32(2.5):
                        score = np.float32(0)
                elif min(abs(a), abs(b)) > np.float32(8) * reach * here[i] + needed:
                    score = np.float32(3)  # a mixed pixel, far from both its neighbours
                out[i] = score if score > out[i] else out[i]
        sharp = crease.copy()
    for shift in (1, width):  # beside a hole there is no chord, so look for a plain jump
        near, far, out = z[:-shift], z[shift:], crease[shift:]
        for i in range(len(out)):
            jump = abs(far[i] - near[i]) > np.float32(10 / focal) * near[i] + np.float32(0.02)
            out[i] = max(out[i], np.float32(2 if jump else 0))
    creases = crease.reshape(depth.shape)
    creases[0], creases[-1], creases[:, 0], creases[:, -1] = np.inf, np.inf, np.inf, np.inf
    return creases


@kernel
def _median(values: np.ndarray) -> float:
    """Find the median of values below 1 by bisection, which beats sorting on short arrays."""
    low, high = 1e-5, 1.0
    for _ in range(8):
        middle, below = np.sqrt(low * high), 0
        for i in range(len(values)):
            below += values[i] < middle
        low, high = (middle, high) if 2 * below < len(values) else (low, middle)
    return np.sqrt(low * high)
