"""Sets of pixels, held as arrays of flat indices into the working grid."""

import numpy as np

from geon_lab.primitives.solid_fitting.kernels import kernel

_GOLDEN = (0.5 + np.arange(4096) * (np.sqrt(5) - 1) / 2) % 1
OUTLINE_ARM = 3  # pixels beyond an outline at which the neighbour is looked at, past any blur
STEP = 3.0  # pitches: a neighbour nearer or farther by more is another surface


def spread(pixels: np.ndarray, count: int) -> np.ndarray:
    """Return at most ``count`` of the pixels, evenly spread. More only adds to the same ones.

    Parameters
    ----------
    pixels : ndarray, shape (n,)
    count : int
        At most 4,096.

    Returns
    -------
    ndarray
    """
    if len(pixels) <= count:
        return pixels[np.argsort(_GOLDEN[: len(pixels)])]
    return pixels[(_GOLDEN[:count] * len(pixels)).astype(np.intp)]


@kernel
def survey(
    pixels: np.ndarray, is_own: np.ndarray, segments: np.ndarray, depth: np.ndarray, focal: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pixels that are not on the outline, and what lies beyond the outline.

    That is five shares: the image's border, a hole, something nearer, something farther, and a
    surface that runs on. Only the last two show where the thing really ends.
    """
    height, width = depth.shape
    inner, count, beyond = np.empty_like(pixels), 0, np.full(5, 1e-9)
    for pixel in pixels:
        r, c = divmod(pixel, width)
        is_inner = True
        for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
            i, j = r + down, c + across
            if 0 <= i < height and 0 <= j < width and is_own[segments[i, j]]:
                continue
            is_inner, i, j = False, r + OUTLINE_ARM * down, c + OUTLINE_ARM * across
            if not (0 <= i < height and 0 <= j < width):
                beyond[0] += 1
            elif not is_own[segments[i, j]]:
                step = (depth[i, j] / depth[r, c] - 1) * focal
                beyond[1 if np.isnan(step) else 2 if step < -STEP else 3 if step > STEP else 4] += 1
        inner[count] = pixel
        count += is_inner
    return inner[:count], beyond / beyond.sum()
