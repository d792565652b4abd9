"""Windows on a picture: left, top, right and bottom, as shares of its width and height."""

import math

import numpy as np
from PIL import Image

from geon_lab.trajectories.thresholding import box_of

WHOLE = np.array([0.0, 0.0, 1.0, 1.0])


def seen_through(picture: np.ndarray, window: np.ndarray, side: int) -> np.ndarray:
    """Return what a window shows, stretched to a square of this side."""
    part = Image.fromarray(picture[pixels_of(window, picture.shape)])
    return np.asarray(part.resize((side, side), Image.Resampling.BILINEAR, reducing_gap=2))


def pixels_of(window: np.ndarray, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """Return the rows and the columns that a window shows; there is at least one of each."""
    left, top, right, bottom = (window * (*shape[1::-1], *shape[1::-1])).tolist()
    return np.s_[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]


def window_of(mask: np.ndarray, within: np.ndarray = WHOLE) -> np.ndarray:
    """Return the smallest window that holds a mask, which itself covers the window ``within``."""
    rows, columns = box_of(mask)
    corners = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / mask.shape[::-1]
    return (within[:2] + corners * (within[2:] - within[:2])).ravel()


def square_around(window: np.ndarray, shape: tuple[int, ...], scale: float) -> np.ndarray:
    """Return a square of ``scale`` times the window's longer side, as far as the picture goes."""
    size = np.array(shape[1::-1])
    half = scale / 2 * ((window[2:] - window[:2]) * size).max() / size
    middle = (window[:2] + window[2:]) / 2
    return np.concatenate([middle - half, middle + half]).clip(0, 1)
