"""Histograms over parts of a square picture: pixels vote in tiles, and tiles are pooled in cells.

Each ``votes`` function takes every pixel's weight, and returns an array of (tiles, bins).
"""

import functools

import numpy as np

from geon_lab.compiled import compiled

SIDE = 64  # the object is stretched to this square, which hides most foreshortening
NOISE = 0.022  # smaller differences of brightness are the sensor's, and count as flat
TILE = 4  # pixels a side
TILES = SIDE // TILE
NEIGHBORS = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]  # clockwise

# Of the 256 local binary patterns, the 58 with one bright arc get a bin each; the rest share one.
_one_arc = np.array([(p ^ (p >> 1 | p << 7 & 255)).bit_count() <= 2 for p in range(256)])
PATTERN_BIN = np.where(_one_arc, np.cumsum(_one_arc) - 1, 58)


def slopes(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the differences between each pixel's neighbours, across and down; outside is 0."""
    padded = np.zeros((SIDE + 2, SIDE + 2), picture.dtype)
    padded[1:-1, 1:-1] = picture
    return padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]


def votes(weight: np.ndarray, position: np.ndarray, n_bins: int) -> np.ndarray:
    """Share each vote between the two bins nearest its position, which counts bins from 0."""
    return paired_votes(weight, np.zeros_like(position), position, 2, n_bins)[:, :n_bins]


def paired_votes(
    weight: np.ndarray, row: np.ndarray, column: np.ndarray, n_rows: int, n_columns: int
) -> np.ndarray:
    """Like `votes`, for a table of bins: each vote is shared among four."""
    maps = (np.ascontiguousarray(values, np.float32) for values in (weight, row, column))
    return _shared_votes(*maps, n_rows, n_columns)


def direction_votes(weight: np.ndarray, dx: np.ndarray, dy: np.ndarray, n_bins: int) -> np.ndarray:
    """Vote for the direction in which brightness rises."""
    counts = votes(weight, (np.arctan2(dy, dx) / np.pi + 1) * (n_bins / 2), n_bins + 1)
    counts[:, 0] += counts[:, n_bins]  # −180° is 180°
    return counts[:, :n_bins]


def pattern_votes(weight: np.ndarray, padded: np.ndarray, noise: float) -> np.ndarray:
    """Vote for local binary patterns: which neighbours, a padding's width away, are brighter."""
    step = (len(padded) - SIDE) // 2
    limit = padded[step:-step, step:-step] + noise
    around = (padded[step * row :, step * column :][:SIDE, :SIDE] for row, column in NEIGHBORS)
    pattern = sum((neighbor > limit) * np.uint8(1 << k) for k, neighbor in enumerate(around))
    return votes(weight, PATTERN_BIN.take(pattern), 60)[:, :59]


def color_votes(
    weight: np.ndarray, red: np.ndarray, green: np.ndarray, blue: np.ndarray
) -> np.ndarray:
    """Vote for opponent colours in 11 × 11 bins; tanh gives pale colours more than vivid ones."""
    gray = (red + green + blue) / 3
    red_green = np.tanh(1.2 * (red - green) / (gray + 0.15))
    yellow_blue = np.tanh(0.7 * (red + green - 2 * blue) / (gray + 0.15))
    return paired_votes(weight, 5 + 5 * red_green, 5 + 5 * yellow_blue, 11, 11)


def pool(tiles: np.ndarray, rows: int, columns: int, weight: float) -> np.ndarray:
    """Gather the votes into a grid of cells, as a vector whose squared length is ``weight``."""
    cells = (_cells_from_tiles(rows, columns) @ tiles).ravel()
    # Square roots make the Euclidean distance Hellinger's, which full bins cannot dominate.
    return np.sqrt(weight * cells / (cells.sum() + 1e-9))


@compiled()
def _shared_votes(
    weight: np.ndarray, row: np.ndarray, column: np.ndarray, n_rows: int, n_columns: int
) -> np.ndarray:
    tiles = np.zeros((TILES * TILES, n_rows * n_columns), np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            if weight[y, x] > 0:
                r = min(max(0.0, row[y, x]), n_rows - 1.001)
                c = min(max(0.0, column[y, x]), n_columns - 1.001)
                down, across = r - int(r), c - int(c)
                tile, first = y // TILE * TILES + x // TILE, int(r) * n_columns + int(c)
                for slot, share in ((first, 1 - down), (first + n_columns, down)):
                    tiles[tile, slot] += weight[y, x] * share * (1 - across)
                    tiles[tile, slot + 1] += weight[y, x] * share * across
    return tiles


@functools.cache
def _cells_from_tiles(rows: int, columns: int) -> np.ndarray:
    """Return overlapping tent-shaped cells, so that features change smoothly as things move."""
    middles = (np.arange(TILES) + 0.5) / TILES
    tents = [
        np.maximum(0, 1 - np.abs(np.clip(n * middles - 0.5, 0, n - 1) - np.arange(n)[:, None]))
        for n in (rows, columns)
    ]
    return np.kron(*tents).astype(np.float32)
