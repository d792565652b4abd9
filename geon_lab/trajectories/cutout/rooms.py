"""What a fixed camera teaches: whatever stays the same while the object turns is the room.

A saved recogniser may be shared, so it holds no picture of the room. It keeps a few colours for
each cell of a coarse grid, and nothing of where in the cell they lie.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage
from sklearn.base import BaseEstimator

from geon_lab.trajectories.cutout.network import SIDE
from geon_lab.trajectories.cutout.windows import WHOLE, seen_through, square_around, window_of

GRID = 24  # cells a side: too coarse to show writing or a face, or a nudge of the camera
COLORS = 8  # kept of each cell, from its darkest to its brightest
SAME_ROOM = 0.85  # the correlation of two sketches; that of two unrelated scenes is near 0
FEWEST_VIEWS = 3  # for a median to outvote one of them
MOST_VIEWS = 25  # more would only take longer
PLATE = 512  # pixels a side, of the usual picture while it is in memory
EDGE = 20  # grey levels between neighbouring pixels
STRAIGHT = 0.8  # of a row or column is on an edge: a border or a table, and no clutter
CLUTTER = 0.04  # of the pixels round the object are on edges; a table's edge alone makes 0.02
STILL = 6  # grey levels by which a pixel of the room may vary
WOBBLE = 0.25  # the weight of changes that a nudge could explain; a plain can shows no others
MOVING = 0.45  # of the peak change; a turntable's grain stays below it
MARGIN = 2.0  # the window's side over that of the region that moves


class Room(BaseEstimator):
    """Where a fixed camera sees objects turn (``window_``), and what it usually sees.

    ``usual_`` holds the colours of the views' median, and ``variation_`` how far the views usually
    lie from it. In a file of format 3 they are one colour for each pixel of the plate.
    """

    def fit(self, turns: Sequence[Sequence[np.ndarray]], moving: Sequence[np.ndarray]) -> Self:
        """Learn from each object's views, and the window in which that object moves."""
        pictures = [picture for turn in turns for picture in turn]
        self.sketch_ = np.mean([sketch(picture) for picture in pictures], axis=0)
        reach = np.concatenate([np.min(moving, axis=0)[:2], np.max(moving, axis=0)[2:]])
        self.window_ = square_around(reach, pictures[0].shape, MARGIN)
        sample = pictures[:: -(-len(pictures) // MOST_VIEWS)]
        views = np.array([seen_through(picture, WHOLE, PLATE) for picture in sample], np.int16)
        usual = np.sort(views, axis=0)[len(views) // 2]  # the median
        self.usual_ = usual.astype(np.uint8)
        self.variation_ = np.abs(views - usual).max(axis=3).mean(axis=0).astype(np.uint8)
        return self.illegible()

    def illegible(self) -> Self:
        """Return a room that has only the colours of each cell, if this one has a picture."""
        if self.usual_.ndim == 4:
            return self
        side = PLATE // GRID  # pixels, of a cell
        cells = seen_through(self.usual_, WHOLE, GRID * side).reshape(GRID, side, GRID, side, 3)
        cells = cells.swapaxes(1, 2).reshape(GRID, GRID, -1, 3)
        by_brightness = np.take_along_axis(cells, cells.sum(axis=3).argsort()[..., None], axis=2)
        shades = [pixels.mean(axis=2) for pixels in np.array_split(by_brightness, COLORS, axis=2)]
        room = type(self)()
        room.sketch_, room.window_ = self.sketch_, self.window_
        room.usual_ = np.array(shades, np.uint8)
        room.variation_ = seen_through(self.variation_, WHOLE, GRID)
        return room

    def behind(self, pixels: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the usual colour nearest to each pixel of a window's view, and its variation."""
        variation, *shades = (seen_through(plate, window, SIDE) for plate in self._plates)
        red, green, blue = np.moveaxis(np.abs(np.array(shades, np.int16) - pixels), 3, 0)
        nearest = np.maximum(np.maximum(red, green), blue).argmin(axis=0)
        return np.choose(nearest[..., None], shades), variation

    @cached_property
    def _plates(self) -> list[np.ndarray]:
        layers = self.variation_, *self.usual_.reshape(-1, *self.usual_.shape[-3:])
        return [seen_through(layer, WHOLE, PLATE) for layer in layers]


def sketch(picture: np.ndarray) -> np.ndarray:
    """Return a unit vector; the inner product of two is the correlation of their pictures."""
    tones = np.sqrt(seen_through(picture, WHOLE, GRID).sum(axis=2, dtype=np.float32)).ravel()
    tones -= tones.mean()
    return tones / (np.linalg.norm(tones) + 1e-6)


def moving_window(turn: Sequence[np.ndarray], beside: np.ndarray) -> np.ndarray | None:
    """Find what turns in one object's views; None unless a fixed camera looks into clutter.

    ``beside`` marks the pixels of a `SIDE` × `SIDE` view that lie beside the object.
    """
    if len(turn) < FEWEST_VIEWS:
        return None
    views = np.array([seen_through(picture, WHOLE, SIDE) for picture in turn], np.float32)
    on_edge = np.hypot(*np.gradient(views[0].mean(axis=2))) > EDGE / 2  # central differences
    on_edge &= (on_edge.mean(axis=0) < STRAIGHT) & (on_edge.mean(axis=1)[:, None] < STRAIGHT)
    if (on_edge & beside).sum() <= CLUTTER * max(beside.sum(), beside.size / 4):
        return None
    exposures = views.mean(axis=(1, 2, 3), keepdims=True) + 1
    views *= np.median(exposures) / exposures
    usual = np.median(views, axis=0)
    # A view that lies within the range of a pixel's neighbours is put down to a nudge.
    low, high = (f(usual, (3, 3, 1)) for f in (ndimage.minimum_filter, ndimage.maximum_filter))
    nudged = np.maximum(low - views, views - high).max(axis=3).clip(0)
    change = nudged + WOBBLE * np.abs(views - usual).max(axis=3)
    # The median of the views forgets a passer-by.
    change = np.median(ndimage.gaussian_filter(change, (0, 1.5, 1.5)), axis=0)
    if np.median(change[on_edge & beside]) > STILL:
        return None
    change = (change - np.median(change)).clip(0)
    bell = np.hanning(SIDE)  # the object is more likely near the middle
    peak = np.unravel_index(np.argmax(change * np.outer(bell, bell)), change.shape)
    regions, _ = ndimage.label(change >= MOVING * change[peak])
    return window_of(regions == regions[peak])
