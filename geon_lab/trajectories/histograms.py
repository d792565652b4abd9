"""The default features: histograms of edges, texture and colour over parts of the object.

A turn about the vertical moves every point sideways and leaves its height alone. Histograms over
horizontal bands therefore change little and name the object; those over a grid tell its angle.
"""

import functools
from typing import Self

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator, TransformerMixin

from geon_lab.trajectories.framing import DARKEST, cut_frames

SIDE = 64  # the object is stretched to this square, which hides most foreshortening
TILES = 16  # votes are counted in 16 × 16 tiles, and the tiles are pooled into cells
TILE_OF_PIXEL = np.kron(np.arange(TILES**2).reshape(TILES, -1), np.ones((SIDE // TILES,) * 2, int))
NOISE = 0.022  # smaller differences of brightness are the sensor's, and count as flat
NEIGHBORS = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]  # clockwise

# Of the 256 local binary patterns, the 58 with one bright arc get a bin each; the rest share one.
_one_arc = np.array([(p ^ (p >> 1 | p << 7 & 255)).bit_count() <= 2 for p in range(256)])
PATTERN_BIN = np.where(_one_arc, np.cumsum(_one_arc) - 1, 58)


class FixedFeatures(TransformerMixin, BaseEstimator):
    """A transformer with nothing to learn, which scikit-learn therefore takes as fitted."""

    def fit(self, frames: np.ndarray, labels: object = None) -> Self:
        """Do nothing, and return self."""
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class HistogramFeatures(FixedFeatures):
    """Describe framed objects by fixed histograms; nothing is learned.

    Each parameter is the weight of one kind of histogram in the squared distance between views.

    Parameters
    ----------
    direction : float
        The directions of edges, in a 5 × 5 grid.
    contrast : float
        Their strength, in a 3 × 3 grid and in 8 bands.
    texture : float
        Local binary patterns, in 8 bands.
    color : float
        Opponent colours, in 4 bands.
    brightness : float
        Grey levels, in a 4 × 4 grid.
    """

    def __init__(
        self,
        direction: float = 0.5,
        contrast: float = 1.0,
        texture: float = 1.0,
        color: float = 1.5,
        brightness: float = 0.2,
    ) -> None:
        self.direction = direction
        self.contrast = contrast
        self.texture = texture
        self.color = color
        self.brightness = brightness

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Count the histograms.

        Parameters
        ----------
        frames : ndarray
            The rows of `frame_objects`.

        Returns
        -------
        ndarray, shape (n_frames, 1752)
        """
        return np.array([self._describe(frame) for frame in cut_frames(frames)], "float32")

    def _describe(self, frame: np.ndarray) -> np.ndarray:
        picture = Image.fromarray(frame)
        picture = picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box=picture.getbbox())
        planes = np.moveaxis(np.asarray(picture), 2, 0).astype(np.float32, order="C")
        brightest = planes.max(axis=0)
        inside = brightest >= min(DARKEST / 2, float(brightest.max()))
        # Dividing by the highlights takes out the exposure.
        red, green, blue = planes / (1 + np.sort(brightest[inside])[int(0.97 * inside.sum())])
        gray = (red + green + blue) / 3

        padded = np.pad(gray, 1)
        around = [padded[row : row + SIDE, column : column + SIDE] for row, column in NEIGHBORS]
        dx, dy = around[3] - around[7], around[5] - around[1]
        slope = np.maximum(np.sqrt(dx**2 + dy**2) - NOISE, 0)
        pattern = sum((pixel > gray + NOISE) * np.uint8(1 << k) for k, pixel in enumerate(around))

        directions = _vote(inside * np.sqrt(slope), (np.arctan2(dy, dx) / np.pi * 8 + 8, 17))
        directions[:, 0] += directions[:, 16]  # −180° is 180°
        contrasts = _vote(inside, (1.85 * np.log2(1 + slope / NOISE), 12))
        patterns = _count(inside, PATTERN_BIN[pattern], 59)
        # Opponent colours; tanh gives pale colours more bins than vivid ones.
        red_green = np.tanh(1.2 * (red - green) / (gray + 0.15))
        yellow_blue = np.tanh(0.7 * (red + green - 2 * blue) / (gray + 0.15))
        colors = _vote(inside, (5 + 5 * red_green, 11), (5 + 5 * yellow_blue, 11))
        grays = _vote(inside, (11 * gray, 12))
        return np.concatenate(
            [
                _pool(directions[:, :16], 5, 5, self.direction),
                _pool(contrasts, 3, 3, self.contrast),
                _pool(contrasts, 8, 1, self.contrast),
                _pool(patterns, 8, 1, self.texture),
                _pool(colors, 4, 1, self.color),
                _pool(grays, 4, 4, self.brightness),
            ]
        )


def _count(weight: np.ndarray, bin_of_pixel: np.ndarray, n_bins: int) -> np.ndarray:
    """Add each pixel's weight to one bin of its tile: (tiles, bins)."""
    slots = TILE_OF_PIXEL * n_bins + bin_of_pixel
    return np.bincount(slots.ravel(), weight.ravel(), TILES**2 * n_bins).reshape(-1, n_bins)


def _vote(weight: np.ndarray, *axes: tuple[np.ndarray, int]) -> np.ndarray:
    """Like `_count`, sharing each vote between the nearest bins along each (position, n) axis."""
    weights, bins, n_bins = weight[None], np.zeros((1, SIDE, SIDE), int), 1
    for position, n in axes:
        position = np.minimum(position, n - 1.001)
        below = np.trunc(position)
        share = position - below
        weights = np.concatenate([weights * (1 - share), weights * share])
        bins = bins * n + below.astype(int)
        bins, n_bins = np.concatenate([bins, bins + 1]), n_bins * n
    return _count(weights, bins, n_bins)


def _pool(tiles: np.ndarray, rows: int, columns: int, weight: float) -> np.ndarray:
    cells = (_cells_from_tiles(rows, columns) @ tiles).ravel()
    # Square roots make the Euclidean distance Hellinger's, which full bins cannot dominate.
    return np.sqrt(weight * cells / (cells.sum() + 1e-9))


@functools.cache
def _cells_from_tiles(rows: int, columns: int) -> np.ndarray:
    """Return overlapping tent-shaped cells, so that features change smoothly as things move."""
    middles = (np.arange(TILES) + 0.5) / TILES
    tents = [
        np.maximum(0, 1 - np.abs(np.clip(n * middles - 0.5, 0, n - 1) - np.arange(n)[:, None]))
        for n in (rows, columns)
    ]
    return np.kron(*tents)
