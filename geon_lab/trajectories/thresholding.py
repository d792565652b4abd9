"""The paper's cut-out: a threshold against a plain background."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import ndimage
from sklearn.base import BaseEstimator

SMALLEST_OBJECT = 12  # pixels
EMPTY = "the image is empty: nothing stands out from its background"


class ThresholdCutout(BaseEstimator):
    """Keep what differs from the colour of the picture's border; nothing is learned."""

    def partial_fit(self, pictures: Sequence[np.ndarray], labels: np.ndarray) -> Self:
        """Do nothing, and return self."""
        return self

    def mask(self, picture: np.ndarray) -> np.ndarray:
        """Find the object."""
        planes = np.moveaxis(picture[..., :3], 2, 0).astype(np.int16, order="C")
        border = border_of(planes)
        background = np.sort(border)[:, border.shape[1] // 2, None]
        unevenness = np.sort(np.abs(border - background).max(axis=0))[border.shape[1] // 2]
        contrast = np.abs(planes - background[..., None]).max(axis=0)
        # Shadows and uneven light grow with the brightness of the background.
        threshold = 14 + 0.05 * background.max() + 3 * unevenness
        mask = contrast > int(min(threshold, max(14, contrast.max() / 2)))
        inside = mask[box_of(mask)] if mask.any() else mask  # a view: the rest costs nothing
        regions, _ = ndimage.label(inside)
        areas = np.bincount(regions.ravel())
        areas[0] = 0
        if areas.max() < SMALLEST_OBJECT:
            raise ValueError(EMPTY)
        solid = (areas > 0.05 * areas.max()).take(regions)  # specks go
        inside[:] = filled(solid)  # a hole is a patch of the object that matches the background
        return mask


def filled(mask: np.ndarray) -> np.ndarray:
    """As `ndimage.binary_fill_holes` does, in a third of the time."""
    gaps, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return gaps[1:-1, 1:-1] != gaps[0, 0]


def border_of(planes: np.ndarray) -> np.ndarray:
    """Return the pixels round the edge of (channels, height, width) planes, a row a channel."""
    return np.hstack([planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1]])


def box_of(mask: np.ndarray) -> tuple[slice, slice]:
    """Return the rows and the columns that a mask reaches."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
