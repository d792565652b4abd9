"""A range image made ready for geometry: small and smooth, with its rays at every pixel.

Nothing here knows the sensor. Its focal length and noise are measured from the image itself.
A set of pixels is an array of flat indices into the working grid.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.solid_fitting.kernels import kernel, solve

DEPTH_JUMP = 0.03  # of the depth: neighbouring pixels that differ by more are on two surfaces
PINHOLE_POINTS = 40  # enough to fit a pinhole's six numbers
CHORD = 3  # pixels to either side over which a normal is taken: about a centimetre
GOLDEN = (0.5 + np.arange(4096) * (np.sqrt(5) - 1) / 2) % 1  # each falls in the widest gap so far

# A camera that reports whole pixels of disparity sees a slope as terraces, evenly spaced in 1 / z.
COARSE_STEP = 0.01  # 1/m: over three times a Kinect's. The segmenter copes with finer terraces.
LOWEST_TERRACE = 0.003  # metres: lower ones may be just the millimetres in which depth is stored
FEWEST_ON_TERRACE = 4  # samples that equal a neighbour; in noise, one or two do so by chance
TERRACE_ARMS = (1, 2, 4, 8, 4, 2, 1)  # pixels: together they span a wide terrace

MEDIAN_SIZE = 0.6745  # the median of |x| for a standard normal x
MOST_ROUNDS = 5  # of smoothing; more would flatten a small can
IN_LINE = 7.0  # σ: three pixels that bend by more than this, and a pitch, straddle an edge
RIPPLE_ARM = 4  # pixels, about a centimetre: a stereo camera's errors are alike over less
STEEPEST = 0.06  # of the depth: a larger step over that arm has left the surface
SAME_RANGE = 0.25  # of the depth: noise is taken from the pixels about as far away as the part


@dataclass(frozen=True, eq=False)
class Surface:
    """The working grid: each pixel stands for ``step`` × ``step`` pixels of the image."""

    step: int
    focal: float  # in working pixels
    rays: np.ndarray  # (h, w, 2): x / z and y / z, also where nothing returned
    raw: np.ndarray  # (h, w): z in metres, as measured
    depth: np.ndarray  # the same, smoothed

    @classmethod
    def from_image(cls, image: RangeImage, max_pixels: int) -> Self:
        """Shrink an image to at most ``max_pixels`` pixels, and smooth it."""
        points = np.ascontiguousarray(image.points, dtype=np.float32)
        step = working_step(image, max_pixels)
        pinhole, focal = ray_map(points)
        rays, raw = _shrink(points, step, pinhole)
        raw = _without_pinholes(raw)
        return cls(step, focal / step, rays, raw, smoothed(raw, focal / step))

    def points(self, pixels: np.ndarray, smooth: bool = True) -> np.ndarray:
        """Return the points, (n, 3)."""
        return _points(self.rays, self.depth if smooth else self.raw, pixels)

    def normals(self, pixels: np.ndarray, segments: np.ndarray, chord: int = CHORD) -> np.ndarray:
        """Return unit normals that face the camera, (n, 3), each from within its own segment."""
        return _normals(self.rays, self.depth, segments, pixels, chord)

    def enlarge(self, labels: np.ndarray, image: RangeImage) -> np.ndarray:
        """Carry labels from the working grid back to the image's own pixels."""
        if self.step == 1:
            return labels * (image.depth > 0)
        return _enlarge(labels, self.depth, np.asarray(image.depth, np.float32), self.step)


def spread(pixels: np.ndarray, count: int) -> np.ndarray:
    """Return at most ``count`` (up to 4,096) of the pixels, so that any first few are spread."""
    if len(pixels) <= count:
        return pixels[np.argsort(GOLDEN[: len(pixels)])]
    return pixels[(GOLDEN[:count] * len(pixels)).astype(np.intp)]


def working_step(image: RangeImage, max_pixels: int) -> int:
    """Return the side of the blocks that bring an image down to at most ``max_pixels`` pixels."""
    return int(np.ceil(np.sqrt(image.depth.size / max_pixels)))


@kernel
def ray_map(points: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit a pinhole: (x/z, y/z) = (row, column, 1) @ map. Return the map and the focal length."""
    height, width, _ = points.shape
    normal, right, stride = np.eye(3) * 1e-9, np.zeros((3, 2)), max(1, min(height, width) // 12)
    while stride and normal[2, 2] < PINHOLE_POINTS:  # look more closely if few pixels have a return
        for row in range(0, height, stride):
            for column in range(0, width, stride):
                x, y, z = points[row, column, 0], points[row, column, 1], points[row, column, 2]
                if z > 0:
                    place = (float(row), float(column), 1.0)
                    for i in range(3):
                        right[i, 0] += place[i] * x / z
                        right[i, 1] += place[i] * y / z
                        for j in range(3):
                            normal[i, j] += place[i] * place[j]
        stride //= 2
    pinhole = solve(normal, right)
    pixel_area = abs(pinhole[0, 0] * pinhole[1, 1] - pinhole[0, 1] * pinhole[1, 0])
    return pinhole, 1 / np.sqrt(max(pixel_area, 1e-10))


@kernel
def _shrink(points: np.ndarray, step: int, pinhole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average each block, leaving out what lies across a depth jump from its middle pixel."""
    height, width = points.shape[0] // step, points.shape[1] // step
    rays, depth = np.empty((height, width, 2), np.float32), np.empty((height, width), np.float32)
    for row in range(height):
        for column in range(width):
            middle = points[row * step + step // 2, column * step + step // 2, 2]
            x = y = z = count = np.float32(0)
            for r in range(row * step, (row + 1) * step):
                for c in range(column * step, (column + 1) * step):
                    if not middle > 0:
                        middle = points[r, c, 2]
                    if abs(points[r, c, 2] - middle) < np.float32(DEPTH_JUMP) * middle:
                        x, y, z = x + points[r, c, 0], y + points[r, c, 1], z + points[r, c, 2]
                        count += np.float32(1)
            depth[row, column] = z / count  # NaN if nothing returned
            if count:
                rays[row, column, 0], rays[row, column, 1] = x / z, y / z
            else:
                for k in range(2):
                    along = pinhole[0, k] * (row + 0.5) + pinhole[1, k] * (column + 0.5)
                    rays[row, column, k] = along * step + pinhole[2, k]
    return rays, depth


@kernel
def _without_pinholes(depth: np.ndarray) -> np.ndarray:
    """Bridge holes one pixel wide. Depth that is registered to a finer image has many."""
    z = depth.ravel().copy()
    for shift in (1, depth.shape[1]):
        for i in range(shift, len(z) - shift):
            if np.isnan(z[i]) and abs(z[i - shift] / z[i + shift] - 1) < DEPTH_JUMP:
                z[i] = (z[i - shift] + z[i + shift]) / 2
    return z.reshape(depth.shape)


@kernel
def _points(rays: np.ndarray, depth: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    ray, z, points = rays.reshape(-1, 2), depth.ravel(), np.empty((len(pixels), 3))
    for i, pixel in enumerate(pixels):
        points[i, 0], points[i, 1] = ray[pixel, 0] * z[pixel], ray[pixel, 1] * z[pixel]
        points[i, 2] = z[pixel]
    return points


@kernel
def _normals(
    rays: np.ndarray, depth: np.ndarray, segments: np.ndarray, pixels: np.ndarray, chord: int
) -> np.ndarray:
    """Cross two chords, each as long as ``chord`` allows before an outline or a jump stops it."""
    height, width = depth.shape
    ends = np.empty(4 * len(pixels), np.intp)
    for i, pixel in enumerate(pixels):
        for k, (down, across) in enumerate(((0, 1), (0, -1), (1, 0), (-1, 0))):
            r, c = divmod(pixel, width)
            for _ in range(chord):
                row, column = r + down, c + across
                if not (0 <= row < height and 0 <= column < width):
                    break
                is_smooth = abs(depth[row, column] / depth[r, c] - 1) < DEPTH_JUMP
                if is_smooth and segments[row, column] == segments[r, c]:
                    r, c = row, column
            ends[4 * i + k] = r * width + c
    p, normals = _points(rays, depth, ends), np.empty((len(pixels), 3))
    for i in range(len(pixels)):
        j, length, facing = 4 * i, 0.0, 0.0
        for k in range(3):
            a, b = (k + 1) % 3, (k + 2) % 3
            normals[i, k] = (p[j, a] - p[j + 1, a]) * (p[j + 2, b] - p[j + 3, b])
            normals[i, k] -= (p[j, b] - p[j + 1, b]) * (p[j + 2, a] - p[j + 3, a])
            length += normals[i, k] ** 2
            facing += normals[i, k] * p[j, k]
        for k in range(3):
            unit = normals[i, k] / np.sqrt(length) * (-1 if facing > 0 else 1)
            normals[i, k] = unit if length else -1.0 * (k == 2)
    return normals


@kernel
def _enlarge(labels: np.ndarray, depth: np.ndarray, full: np.ndarray, step: int) -> np.ndarray:
    """Give each pixel its block's label or, at an outline, that of the block nearest in depth."""
    enlarged = np.zeros(full.shape, labels.dtype)
    height, width = labels.shape
    for row in range(height):
        above, below = max(row - 1, 0), min(row + 1, height - 1)
        for column in range(width):
            own, left, right = labels[row, column], max(column - 1, 0), min(column + 1, width - 1)
            inside = labels[above, column] == own == labels[below, column]
            inside &= labels[row, left] == own == labels[row, right]
            if inside and own == 0:
                continue
            for r in range(row * step, (row + 1) * step):
                for c in range(column * step, (column + 1) * step):
                    label = own
                    gap = abs(full[r, c] - depth[row, column]) - DEPTH_JUMP / 3 * full[r, c]
                    if not inside and gap > 0:
                        for i, j in ((above, column), (below, column), (row, left), (row, right)):
                            other = abs(full[r, c] - depth[i, j])
                            if other < gap:
                                label, gap = labels[i, j], other
                    enlarged[r, c] = label if full[r, c] > 0 else 0
    return enlarged


def without_terraces(image: RangeImage) -> RangeImage:
    """Turn the terraces of whole-pixel disparity back into slopes; leave any other image alone."""
    # To 0.1 mm, since a level that has been through arithmetic differs in its last bits.
    here, beside = image.depth[:-1:5, :-1:5].round(4), image.depth[1::5, 1::5].round(4)
    levels, counts = np.unique(here[(here == beside) & (here > 0)], return_counts=True)
    levels = levels[counts >= FEWEST_ON_TERRACE]
    if len(gaps := -np.diff(1 / levels)) < 3:
        return image
    step = np.median(gaps)
    is_even = np.mean(np.abs(gaps / step - 1) < 1 / 3) > 1 / 2
    if not (is_even and step > COARSE_STEP and np.median(np.diff(levels)) > LOWEST_TERRACE):
        return image
    disparity = 1 / image.depth
    for arm, lines in product(TERRACE_ARMS, (disparity, disparity.T)):
        # Rounding bends a plane by a step or so; a larger bend is an edge, and is kept.
        bend = lines[: -2 * arm] + lines[2 * arm :] - 2 * lines[arm:-arm]
        lines[arm:-arm] += np.where(np.abs(bend) < 1.5 * step, bend / 3, 0)
    change = np.clip(disparity - 1 / image.depth, -step / 2, step / 2)  # as far as rounding goes
    return RangeImage(image.points / (1 + change * image.depth)[..., None])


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
        is_known = np.isfinite(sizes := np.abs(np.append(*errors)))
        order = np.argsort(sizes[is_known])
        self._sizes, self._depths = sizes[is_known][order], np.append(*depths)[is_known][order]

    def __call__(self, depth: float) -> float:
        (alike,) = (np.abs(self._depths - depth) < SAME_RANGE * depth).nonzero()
        return float(self._sizes[alike[len(alike) // 2]]) / MEDIAN_SIZE if len(alike) else 0.0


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
