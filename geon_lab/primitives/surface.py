"""A range image made ready for geometry: small, smooth, and marked where objects meet.

Nothing here knows the sensor. Its focal length and noise are measured from the image itself.
A set of pixels is an array of flat indices into the working grid.
"""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from geon_lab.geometry.range_image import RangeImage

TILE = 12  # side of the squares in which noise is measured, in pixels
ARM = 3  # a crease is judged from this many pixels to either side

kernel = numba.njit(cache=True, error_model="numpy")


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
        noise, typical = _local_noise(raw)
        depth, focal = raw, focal / step
        # Noise that is large beside the spacing of the pixels needs more rounds.
        for done in range(min(int(1.9 + 1.2 * typical * focal), 5)):
            depth = _smooth(depth, noise, 5.0 if done else 8.0, focal)
        noise *= _share_left(depth, noise)
        return cls(step, focal, rays, raw, depth, noise, _creases(depth, noise, focal))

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
        order, ends = _flood(pixels, *self.depth.shape, smallest)
        pieces = [order[start:end] for start, end in zip(ends[:-1], ends[1:], strict=True)]
        return sorted(pieces, key=len, reverse=True)

    def clear_of(self, pixels: np.ndarray, crease: float) -> np.ndarray:
        """Return those pixels that have no crease of this strength at or beside them."""
        return _clear_of(self.crease, pixels, crease)

    def contact(self, pixels: np.ndarray, others: np.ndarray) -> tuple[int, int]:
        """Measure the border of two sets of pixels: where it is seamless, and where a groove."""
        return _contact(self.depth, self.crease, pixels, others, self.focal)

    def outlined(self, pixels: np.ndarray) -> float:
        """Return the share of a set's border that is a crease, a jump or a hole."""
        return _outlined(self.crease, pixels)

    def enlarge(self, labels: np.ndarray, image: RangeImage) -> np.ndarray:
        """Carry labels from the working grid back to the image's own pixels."""
        if self.step == 1:
            return labels
        return _enlarge(labels, self.depth, np.asarray(image.depth, np.float32), self.step)


def spread(pixels: np.ndarray, count: int) -> np.ndarray:
    """Return at most ``count`` of the pixels, evenly spread. More only adds to the same ones."""
    if len(pixels) <= count:
        return pixels
    return pixels[(_GOLDEN[:count] * len(pixels)).astype(np.intp)]


_GOLDEN = (0.5 + np.arange(4096) * (np.sqrt(5) - 1) / 2) % 1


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
def solve(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve small normal equations in place. LAPACK's overhead would exceed the arithmetic."""
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            if j != i:
                factor = matrix[j, i] / matrix[i, i]
                for k in range(i, len(matrix)):
                    matrix[j, k] -= factor * matrix[i, k]
                for k in range(right.shape[1]):
                    right[j, k] -= factor * right[i, k]
    for i in range(len(matrix)):
        for k in range(right.shape[1]):
            right[i, k] /= matrix[i, i]
    return right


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
def _local_noise(depth: np.ndarray) -> tuple[np.ndarray, float]:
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
def _median(values: np.ndarray) -> float:
    """Find the median of values below 1 by bisection, which beats sorting on short arrays."""
    low, high = 1e-5, 1.0
    for _ in range(8):
        middle, below = np.sqrt(low * high), 0
        for i in range(len(values)):
            below += values[i] < middle
        low, high = (middle, high) if 2 * below < len(values) else (low, middle)
    return np.sqrt(low * high)


@kernel
def _smooth(depth: np.ndarray, noise: np.ndarray, sigmas: float, focal: float) -> np.ndarray:
    """Average each pixel with its two neighbours, across and then down, where the three are in line.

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
def _share_left(depth: np.ndarray, noise: np.ndarray) -> float:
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
def _creases(depth: np.ndarray, noise: np.ndarray, focal: float) -> np.ndarray:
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
            near = [sharp[shift + k * direction :] for k in (-1, 1, 1 - arm, arm - 1)]
            left, right, far_left, far_right = near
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
def _clear_of(creases: np.ndarray, pixels: np.ndarray, strength: float) -> np.ndarray:
    crease, width = creases.ravel(), creases.shape[1]
    clear, count = np.empty_like(pixels), 0
    for p in pixels:
        clear[count] = p
        beside = max(crease[p - 1], crease[p + 1], crease[p - width], crease[p + width])
        count += max(crease[p], beside) < strength
    return clear[:count]


@kernel
def _mask(pixels: np.ndarray, size: int) -> np.ndarray:
    mask = np.zeros(size, np.bool_)
    for pixel in pixels:
        mask[pixel] = True
    return mask


@kernel
def _contact(
    depth: np.ndarray, creases: np.ndarray, pixels: np.ndarray, others: np.ndarray, focal: float
) -> tuple[int, int]:
    z, crease, width = depth.ravel(), creases.ravel(), depth.shape[1]
    is_other, seam, groove = _mask(others, len(z)), 0, 0
    for pixel in pixels:
        for shift in (1, -1, width, -width):
            end, front = pixel + shift, z[pixel] * (1 - 4 / focal)
            seam += is_other[end]
            for _ in range(2 * ARM + 1):  # cross the crease, unless something stands before it
                if not (1 <= crease[end] < np.inf and z[end] > front):
                    break
                end += shift
            groove += is_other[end] and end != pixel + shift
    return seam, groove


@kernel
def _outlined(creases: np.ndarray, pixels: np.ndarray) -> float:
    crease, (height, width) = creases.ravel(), creases.shape
    inside, border, marked = _mask(pixels, len(crease)), 1, 0
    for pixel in pixels:
        for shift in (1, -1, width, -width):
            if not inside[pixel + shift]:
                border += 1
                for beside in range(pixel + shift, pixel + (ARM + 1) * shift, shift):
                    row, column = divmod(beside, width)
                    if not (0 < row < height - 1 and 0 < column < width - 1):
                        break
                    if crease[beside] > 0.8:
                        marked += 1
                        break
    return marked / border


@kernel
def _flood(
    pixels: np.ndarray, height: int, width: int, smallest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Reorder pixels, none on the border, piece by piece. Return them and where each piece ends."""
    waiting = _mask(pixels, height * width)
    order, ends, pieces = np.empty_like(pixels), np.zeros(len(pixels) // smallest + 1, np.intp), 0
    for seed in pixels:
        if not waiting[seed]:
            continue
        done = ends[pieces]
        order[done], waiting[seed], end = seed, False, done + 1
        while done < end:
            pixel = order[done]
            for neighbor in (pixel - 1, pixel + 1, pixel - width, pixel + width):
                if waiting[neighbor]:
                    order[end], waiting[neighbor] = neighbor, False
                    end += 1
            done += 1
        if end - ends[pieces] >= smallest:
            pieces += 1
            ends[pieces] = end
    return order, ends[: pieces + 1]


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
