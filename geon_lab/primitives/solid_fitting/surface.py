"""A range image made ready for geometry: small, smooth, and marked where objects meet.

Nothing here knows the sensor. Its focal length and noise are measured from the image itself.
A set of pixels is an array of flat indices into the working grid.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.solid_fitting.creases import find_creases, local_noise, share_left, smooth
from geon_lab.primitives.solid_fitting.kernels import kernel, solve
from geon_lab.primitives.solid_fitting.pixel_sets import clear_of, contact, flood, outlined


@dataclass(frozen=True, eq=False)
class Surface:
    """The working grid: each pixel stands for ``step`` × ``step`` pixels of the image."""

    step: int
    focal: float  # in working pixels
    rays: np.ndarray  # (h, w, 2): x/z and y/z, also where nothing returned
    raw: np.ndarray  # (h, w): z as measured
    depth: np.ndarray  # (h, w): smoothed z
    noise: np.ndarray  # (h, w): σ of that z
    crease: np.ndarray  # (h, w): 1 or more at a depth jump, a concave crease or a hole

    @classmethod
    def from_image(cls, image: RangeImage, max_pixels: int) -> Self:
        """Shrink an image to at most ``max_pixels`` pixels, smooth it and find its creases."""
        points = np.ascontiguousarray(image.points, dtype=np.float32)
        step = int(np.ceil(np.sqrt(image.depth.size / max_pixels)))
        pinhole, focal = ray_map(points)
        rays, raw = _shrink(points, step, pinhole)
        noise, typical = local_noise(raw)
        depth, focal = raw, focal / step
        # Noise that is large beside the spacing of the pixels needs more rounds.
        for done in range(min(int(1.9 + 1.2 * typical * focal), 5)):
            depth = smooth(depth, noise, 5.0 if done else 8.0, focal)
        noise *= share_left(depth, noise)
        return cls(step, focal, rays, raw, depth, noise, find_creases(depth, noise, focal))

    def points(self, pixels: np.ndarray, smoothed: bool = True) -> np.ndarray:
        """Return the points, (n, 3)."""
        return _points(self.rays, self.depth if smoothed else self.raw, pixels)

    def normals(self, pixels: np.ndarray) -> np.ndarray:
        """Return unit normals that face the camera, (n, 3)."""
        return _normals(self.rays, self.depth, self.crease, pixels)

    def regions(self, smallest: int) -> list[np.ndarray]:
        """Return the regions that the creases enclose, largest first."""
        return self.pieces(np.flatnonzero(self.crease < 1), smallest)

    def pieces(self, pixels: np.ndarray, smallest: int) -> list[np.ndarray]:
        """Return the connected pieces of a set of pixels, largest first."""
        order, ends = flood(pixels, self.depth.shape, smallest)
        pieces = [order[start:end] for start, end in pairwise(ends)]
        return sorted(pieces, key=len, reverse=True)

    def clear_of(self, pixels: np.ndarray, crease: float) -> np.ndarray:
        """Return those pixels that have no crease of this strength at or beside them."""
        return clear_of(self.crease, pixels, crease)

    def contact(self, pixels: np.ndarray, others: np.ndarray) -> tuple[int, int]:
        """Measure the border of two sets of pixels: where it is seamless, and where a groove."""
        return contact(self.depth, self.crease, pixels, others, self.focal)

    def outlined(self, pixels: np.ndarray) -> float:
        """Return the share of a set's border that is a crease, a jump or a hole."""
        return outlined(self.crease, pixels)

    def enlarge(self, labels: np.ndarray, image: RangeImage) -> np.ndarray:
        """Carry labels from the working grid back to the image's own pixels."""
        if self.step == 1:
            return labels
        return _enlarge(labels, self.depth, np.asarray(image.depth, np.float32), self.step)


@kernel
def ray_map(points: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit a pinhole: (x/z, y/z) = (row, column, 1) @ map. Return the map and the focal length."""
    height, width, _ = points.shape
    normal, right, stride = np.eye(3) * 1e-9, np.zeros((3, 2)), max(1, min(height, width) // 12)
    while stride and normal[2, 2] < 40:  # look more closely if few pixels have a return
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
                    if abs(points[r, c, 2] - middle) < np.float32(0.03) * middle:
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
def _points(rays: np.ndarray, depth: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    ray, z, points = rays.reshape(-1, 2), depth.ravel(), np.empty((len(pixels), 3))
    for i, pixel in enumerate(pixels):
        points[i, 0], points[i, 1] = ray[pixel, 0] * z[pixel], ray[pixel, 1] * z[pixel]
        points[i, 2] = z[pixel]
    return points


@kernel
def _normals(
    rays: np.ndarray, depth: np.ndarray, crease: np.ndarray, pixels: np.ndarray
) -> np.ndarray:
    """Cross two chords, each reaching two pixels to either side unless a crease stops it."""
    cut, width = crease.ravel(), depth.shape[1]
    ends = np.empty(4 * len(pixels), np.intp)
    for i, pixel in enumerate(pixels):
        for k, shift in enumerate((1, -1, width, -width)):
            end = pixel
            for _ in range(2):
                if 0 <= end + shift < len(cut) and cut[end + shift] < 1:
                    end += shift
            ends[4 * i + k] = end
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
    for row in range(1, labels.shape[0] - 1):
        for column in range(1, labels.shape[1] - 1):
            own = labels[row, column]
            inside = labels[row - 1, column] == own == labels[row + 1, column]
            inside &= labels[row, column - 1] == own == labels[row, column + 1]
            if inside and own == 0:
                continue
            for r in range(row * step, (row + 1) * step):
                for c in range(column * step, (column + 1) * step):
                    label, gap = own, abs(full[r, c] - depth[row, column]) - 0.01 * full[r, c]
                    if not inside and gap > 0:
                        for i, j in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                            other = abs(full[r, c] - depth[row + i, column + j])
                            if other < gap:
                                label, gap = labels[row + i, column + j], other
                    enlarged[r, c] = label if full[r, c] > 0 else 0
    return enlarged
