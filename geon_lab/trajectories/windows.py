"""Windows on a picture: left, top, right and bottom, as shares of its width and height."""

import numpy as np
from PIL import Image

WHOLE = np.array([0.0, 0.0, 1.0, 1.0])


def seen_through(picture: np.ndarray, window: np.ndarray, side: int) -> np.ndarray:
    """Return what a window shows, stretched to a square of this side."""
    box = tuple(window * np.tile(picture.shape[1::-1], 2))
    square = Image.fromarray(picture).resize((side, side), Image.Resampling.BILINEAR, box, 2.0)
    return np.asarray(square)


def window_of(mask: np.ndarray, within: np.ndarray = WHOLE) -> np.ndarray:
    """Return the smallest window that holds a mask, which itself covers the window ``within``."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    corners = np.array([[columns[0], rows[0]], [columns[-1] + 1, rows[-1] + 1]]) / mask.shape[::-1]
    return (within[:2] + corners * (within[2:] - within[:2])).ravel()


def square_around(window: np.ndarray, shape: tuple[int, ...], scale: float) -> np.ndarray:
    """Return a square of ``scale`` times the window's longer side, as far as the picture goes."""
    size = np.array(shape[1::-1])
    half = scale / 2 * ((window[2:] - window[:2]) * size).max() / size
    middle = (window[:2] + window[2:]) / 2
    return np.concatenate([middle - half, middle + half]).clip(0, 1)
