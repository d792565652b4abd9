"""Patches that see their surroundings, and look the same from any distance, slant and roll."""

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.surface import ray_map

# A height is squashed to a half where it is this share of its ring's radius, plus the noise.
HALF_HEIGHT, NOISE = 0.4, 0.004  # the second is in metres
LEAST_FACING = 0.35  # the cosine of the slant beyond which a ring is squashed no further
TANGENT_STEP = 0.004  # metres between the 5×5 samples that give the tangent plane
LARGEST_BEND = (0.02, 0.015)  # metres, and of the depth: samples that bend more cross an edge
PIXELS_PER_PATCH = 6  # a small part gives no more training patches than this allows


class ContextPatches(BaseEstimator):
    """Rings of samples in the tangent plane, each giving the surface's height above that plane.

    Parameters
    ----------
    inner, outer : float
        Radii of the smallest and largest ring, in metres; those between grow geometrically.
    rings, spokes : int
        Number of rings, and of samples on each.
    per_part, per_background : int
        Training patches taken from each part of an image, and from its background.
    """

    def __init__(
        self,
        inner: float = 0.006,
        outer: float = 0.4,
        rings: int = 11,
        spokes: int = 16,
        per_part: int = 60,
        per_background: int = 60,
    ) -> None:
        self.inner = inner
        self.outer = outer
        self.rings = rings
        self.spokes = spokes
        self.per_part = per_part
        self.per_background = per_background

    def sample(self, image: RangeImage, count: int = 2000) -> np.ndarray:
        """Return those of ``count`` Halton points that fall on a measured pixel."""
        from scipy.stats import qmc  # slow to load, and finding parts does not need it

        centers = (qmc.Halton(2, scramble=False).random(count) * image.shape).astype(int)
        return centers[np.isfinite(image.depth[tuple(centers.T)])]

    def training_sample(
        self, image: RangeImage, part_map: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Choose where to learn, as often on a small part as on a large one."""
        measured = np.isfinite(image.depth)
        rng = np.random.default_rng(np.count_nonzero(part_map))
        chosen = [np.empty(0, int)]
        for k in np.unique(part_map[measured]):
            pixels = np.flatnonzero(measured & (part_map == k))
            count = min(
                self.per_part if k else self.per_background, len(pixels) // PIXELS_PER_PATCH
            )
            chosen.append(rng.choice(pixels, count, replace=False))
        pixels = np.concatenate(chosen)
        return np.column_stack(np.divmod(pixels, image.shape[1])), part_map.ravel()[pixels]

    def extract(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        """Return the squashed heights, each ring's share off the frame, and the slant's cosine."""
        points = np.ascontiguousarray(image.points, dtype=np.float32)
        radii = self.inner * (self.outer / self.inner) ** (np.arange(self.rings) / (self.rings - 1))
        _, focal = ray_map(points)
        return _rings(points, np.ascontiguousarray(centers, np.int64), radii, self.spokes, focal)


@kernel
def _rings(
    points: np.ndarray, centers: np.ndarray, radii: np.ndarray, spokes: int, focal: float
) -> np.ndarray:
    height, width, _ = points.shape
    samples = len(radii) * spokes
    patches = np.zeros((len(centers), samples + len(radii) + 1), np.float32)
    turns = np.arange(spokes) * (2 * np.pi / spokes)
    cosines, sines = np.cos(turns), np.sin(turns)
    for i in range(len(centers)):
        row, column = centers[i, 0], centers[i, 1]
        if not (0 <= row < height and 0 <= column < width and points[row, column, 2] > 0):
            continue
        scale = focal / points[row, column, 2]  # pixels a metre
        origin, normal, down, across = _tangent_plane(points, row, column, scale)
        facing = -(normal @ origin) / np.sqrt(origin @ origin)
        patches[i, -1] = facing
        # The first spoke points down the slope, where a circle on the surface looks squashed.
        slope = np.hypot(down, across)
        down, across = (down / slope, across / slope) if slope > 0 else (1.0, 0.0)
        for ring in range(len(radii)):
            for spoke in range(spokes):
                u = radii[ring] * scale * cosines[spoke] * max(facing, LEAST_FACING)
                v = radii[ring] * scale * sines[spoke]
                r = int(np.rint(row + u * down - v * across))
                c = int(np.rint(column + u * across + v * down))
                if not (0 <= r < height and 0 <= c < width):
                    patches[i, samples + ring] += 1 / spokes
                    continue
                rise = 0.0
                for k in range(3):
                    rise += normal[k] * (points[r, c, k] - origin[k])
                # Squashed into (-1, 1); no return looks the same as something far behind.
                rise /= abs(rise) + HALF_HEIGHT * radii[ring] + NOISE
                patches[i, ring * spokes + spoke] = -1.0 if np.isnan(rise) else rise
    return patches


@kernel
def _tangent_plane(
    points: np.ndarray, row: int, column: int, scale: float
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Return the mean point, the normal, and the slope of z down and across the image."""
    height, width, _ = points.shape
    stride = max(1, round(TANGENT_STEP * scale))
    z = points[row, column, 2]
    origin, tangents, count = points[row, column].astype(np.float64), np.zeros((2, 3)), 1
    # Opposite pairs of samples count together or not at all, which keeps the mean centred.
    for pair in range(13, 25):
        i, j = pair // 5 - 2, pair % 5 - 2
        r0, c0 = row - i * stride, column - j * stride
        r1, c1 = row + i * stride, column + j * stride
        if min(r0, c0, r1, c1) < 0 or max(r0, r1) >= height or max(c0, c1) >= width:
            continue
        bend = abs(points[r0, c0, 2] + points[r1, c1, 2] - 2 * z)
        if bend < LARGEST_BEND[0] + LARGEST_BEND[1] * z:
            count += 2
            for k in range(3):
                origin[k] += points[r0, c0, k] + points[r1, c1, k]
                tangents[0, k] += i * (points[r1, c1, k] - points[r0, c0, k])
                tangents[1, k] += j * (points[r1, c1, k] - points[r0, c0, k])
    origin /= count
    normal = np.cross(tangents[0], tangents[1])
    if (normal * normal).sum() < 1e-12:  # too few neighbours: take it to face the camera
        normal = origin.copy()
    normal *= -np.sign((normal * origin).sum()) / np.sqrt((normal * normal).sum())
    return origin, normal, tangents[0, 2], tangents[1, 2]
