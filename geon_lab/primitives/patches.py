"""Trimming, scaling, and how patches are placed and labelled (dissertation, 6.1 and 6.4.1).

Centres are (n, 2) integer rows and columns. A patch of side 10 at row r covers rows r − 5 to r + 4.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from sklearn.base import BaseEstimator

from geon_lab.geometry.range_image import RangeImage

OBJECT_SHARE = 0.1  # a patch with less object than this is background
BACKGROUND_SHARE = 0.585  # the middle of 55–62%; the dissertation's test images had 57.6%
NO_RETURN = 1e3  # metres: a pixel that saw nothing is far
NOISE_ALLOWANCE = 0.006  # metres


def trim(
    image: RangeImage,
    part_map: np.ndarray,
    background_share: float = BACKGROUND_SHARE,
    patch_size: int = 10,
) -> tuple[RangeImage, np.ndarray]:
    """Crop an image and its part map to the parts and an even margin round them.

    The margin is the one that brings the share of background patches closest to
    `background_share`, because overall accuracy means little until that share is fixed.
    """
    if np.shape(part_map) != image.shape:
        raise ValueError(f"the image is {image.shape}, but its part map {np.shape(part_map)}")
    if not np.any(part_map):
        raise ValueError("cannot trim an image whose part map marks no part")
    marked = np.argwhere(part_map)
    first, last = marked.min(axis=0), marked.max(axis=0)
    is_background = _labels_by_corner(part_map, patch_size) == 0
    best_miss, best_crop = np.inf, np.s_[:, :]
    for margin in range(max(image.shape)):
        top, left = np.maximum(first - margin, 0)
        bottom, right = np.minimum(last + margin + 1, image.shape)
        if min(bottom - top, right - left) < patch_size:
            continue
        share = is_background[top : bottom - patch_size + 1, left : right - patch_size + 1].mean()
        if abs(share - background_share) < best_miss:
            best_miss, best_crop = abs(share - background_share), np.s_[top:bottom, left:right]
        if share > background_share:
            break
    return RangeImage(image.points[best_crop].copy()), part_map[best_crop].copy()


def scale_depth(depth: np.ndarray) -> np.ndarray:
    """Map the nearest pixel to 0 and the farthest to 1. A pixel without a return is far."""
    seen = np.isfinite(depth)
    if not seen.any():
        return np.ones(depth.shape, np.float32)
    near, far = depth[seen].min(), depth[seen].max()
    return np.where(seen, (depth - near) / (far - near or 1), 1).astype(np.float32)


def compress_depth(depth: np.ndarray, half_depth: float) -> np.ndarray:
    """Map depth to 0–1 as d / (d + half_depth), d being the metres behind the nearest surface.

    This bent scale is our own. `scale_depth` spends most of its range on the gap between an object
    and the wall. This spends it on the object, wherever the wall stands.
    """
    if not half_depth > 0:
        raise ValueError(f"half_depth must be a positive length in metres, not {half_depth}")
    depth = np.nan_to_num(depth, nan=NO_RETURN)
    # The median ignores a stray near pixel; the allowance keeps the nearest surface's own noise.
    behind = np.maximum(depth - ndimage.median_filter(depth, 3).min() + NOISE_ALLOWANCE, 0)
    return (behind / (behind + half_depth)).astype(np.float32)


def grid_centers(shape: tuple[int, ...], patch_size: int, stride: int) -> np.ndarray:
    """The centres of every `stride`-th patch that fits in an image of this shape, row by row."""
    if stride < 1:
        raise ValueError(f"stride must be at least 1 pixel, not {stride}")
    n_rows, n_columns = _n_positions(shape, patch_size)
    return np.mgrid[:n_rows:stride, :n_columns:stride].reshape(2, -1).T + patch_size // 2


def halton_centers(shape: tuple[int, ...], patch_size: int, n: int) -> np.ndarray:
    """The first `n` Halton points in bases 2 (rows) and 3 (columns); two may share a pixel."""
    from scipy.stats import qmc  # slow to load, and only this function needs it

    return _centers_from_unit_square(qmc.Halton(2, scramble=False).random(n), shape, patch_size)


def random_centers(
    shape: tuple[int, ...], patch_size: int, n: int, rng: np.random.Generator | int | None = None
) -> np.ndarray:
    """`n` independent, uniformly drawn centres; two may share a pixel."""
    return _centers_from_unit_square(np.random.default_rng(rng).random((n, 2)), shape, patch_size)


def extract_patches(values: np.ndarray, centers: np.ndarray, patch_size: int) -> np.ndarray:
    """Cut a patch from a 2-D array at each centre, and flatten each to a row."""
    rows, columns = _corners(centers, values.shape, patch_size)
    windows = sliding_window_view(values, (patch_size, patch_size))
    return windows[rows, columns].reshape(-1, patch_size**2)


def label_patches(
    part_map: np.ndarray, centers: np.ndarray, patch_size: int, object_share: float = OBJECT_SHARE
) -> np.ndarray:
    """Each patch's part id: 0 if parts cover under `object_share` of it, else its largest part."""
    rows, columns = _corners(centers, part_map.shape, patch_size)
    return _labels_by_corner(part_map, patch_size, object_share)[rows, columns]


class ScaledPatches(BaseEstimator):
    """The dissertation's patch stage: squares of an image whose depth is scaled to 0–1.

    Parameters
    ----------
    patch_size : int
        A patch's side in pixels.
    stride : int
        The spacing of the grid on which training patches are cut.
    density : float
        Halton points drawn in a test image, for each position that a patch could take.
    half_depth : float or None
        None scales depth linearly (`scale_depth`). A length in metres takes our own bent scale
        (`compress_depth`).
    empty_stride : int
        Of the training patches that hold no object at all, which are many and alike, keep one
        in this many. The dissertation keeps all, which suits images trimmed as its were.
    """

    def __init__(
        self,
        patch_size: int = 10,
        stride: int = 5,
        density: float = 0.5,
        half_depth: float | None = None,
        empty_stride: int = 1,
    ) -> None:
        self.patch_size = patch_size
        self.stride = stride
        self.density = density
        self.half_depth = half_depth
        self.empty_stride = empty_stride

    def sample(self, image: RangeImage) -> np.ndarray:
        """Halton points, each pixel at most once."""
        if not 0 < self.density <= 1:
            raise ValueError(f"density must be above 0 and at most 1, not {self.density}")
        n = int(np.ceil(self.density * np.prod(_n_positions(image.shape, self.patch_size))))
        taken = np.zeros(image.shape, bool)
        taken[*halton_centers(image.shape, self.patch_size, n).T] = True
        return np.argwhere(taken)

    def training_sample(
        self, image: RangeImage, part_map: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A grid of centres, and each patch's part by the 10% rule."""
        centers = grid_centers(image.shape, self.patch_size, self.stride)
        kept = extract_patches(part_map != 0, centers, self.patch_size).any(axis=1)
        kept[np.flatnonzero(~kept)[:: self.empty_stride]] = True
        centers = centers[kept]
        return centers, label_patches(part_map, centers, self.patch_size)

    def extract(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        """Patches of the scaled image, beyond whose edge the border pixels repeat."""
        margin = self.patch_size // 2
        padded = np.pad(self.scale(image), (margin, self.patch_size - 1 - margin), mode="edge")
        return extract_patches(padded, np.asarray(centers) + margin, self.patch_size)

    def scale(self, image: RangeImage) -> np.ndarray:
        """The whole image's depth, from 0 (near) to 1 (far)."""
        if self.half_depth is None:
            return scale_depth(image.depth)
        return compress_depth(image.depth, self.half_depth)


def _n_positions(shape: tuple[int, ...], patch_size: int) -> np.ndarray:
    if not 1 <= patch_size <= min(shape[:2]):
        raise ValueError(f"a patch of side {patch_size} does not fit an image of shape {shape}")
    return np.array(shape[:2]) - patch_size + 1


def _centers_from_unit_square(
    points: np.ndarray, shape: tuple[int, ...], patch_size: int
) -> np.ndarray:
    return (points * _n_positions(shape, patch_size)).astype(int) + patch_size // 2


def _corners(centers: np.ndarray, shape: tuple[int, ...], patch_size: int) -> np.ndarray:
    corners = np.asarray(centers) - patch_size // 2
    if ((corners < 0) | (corners >= _n_positions(shape, patch_size))).any():
        raise ValueError(f"a patch of side {patch_size} reaches outside the {shape} image")
    return corners.T


def _labels_by_corner(
    part_map: np.ndarray, patch_size: int, object_share: float = OBJECT_SHARE
) -> np.ndarray:
    """The label of every patch that fits, indexed by its top left pixel."""
    n_rows, n_columns = _n_positions(part_map.shape, patch_size)
    labels, largest, total = np.zeros((3, n_rows, n_columns), int)
    for part in np.unique(part_map[part_map != 0]):
        inside = (part_map == part).astype(float)
        share = ndimage.uniform_filter(inside, patch_size, origin=-(patch_size // 2))
        count = np.rint(share[:n_rows, :n_columns] * patch_size**2).astype(int)
        labels[count > largest] = part
        largest = np.maximum(largest, count)
        total += count
    return np.where(total / patch_size**2 >= object_share, labels, 0)
