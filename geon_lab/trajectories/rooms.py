"""What a fixed camera teaches: whatever stays the same while the object turns is the room."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import ndimage
from sklearn.base import BaseEstimator

from geon_lab.trajectories.cutout_network import SIDE
from geon_lab.trajectories.windows import WHOLE, seen_through, square_around, window_of

SKETCH = 24  # pixels a side: so coarse that a nudge of the camera hardly changes it
SAME_ROOM = 0.85  # the correlation of two sketches; that of two unrelated scenes is near 0
FEWEST_VIEWS = 3  # for a median to outvote one of them
MOST_VIEWS = 25  # more would only take longer
PLATE = 512  # pixels a side, of the usual picture
EDGE = 20  # grey levels between neighbouring pixels
CLUTTER = 0.04  # of the pixels round the object are on edges; a table's edge alone makes 0.02
STILL = 6  # grey levels by which a pixel of the room may vary
WOBBLE = 0.25  # the weight of changes that a nudge could explain; a plain can shows no others
MOVING = 0.45  # of the peak change; a turntable's grain stays below it
MARGIN = 2.0  # the window's side over that of the region that moves


class Room(BaseEstimator):
    """Where a fixed camera sees objects turn, and what it usually sees.

    Attributes
    ----------
    sketch_ : ndarray
        The whole scene, as `sketch` gives it.
    window_ : ndarray
        The window that holds the objects.
    usual_, variation_ : ndarray of uint8
        The median picture, and how far the views usually lie from it.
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
        return self


def sketch(picture: np.ndarray) -> np.ndarray:
    """Return a unit vector; the inner product of two is the correlation of their pictures."""
    tones = np.sqrt(seen_through(picture, WHOLE, SKETCH).sum(axis=2, dtype=np.float32)).ravel()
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
