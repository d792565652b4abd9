"""Histograms of an object's surface that depend little on its outline, or on the light.

The object is placed by its centre and spread, which a spur on the outline hardly moves. Its rim,
where the background seeps in, is left out. Brightness and colour are compared as ratios, which a
stronger or a warmer lamp leaves alone. A turn leaves every point's height alone, so histograms over
horizontal bands name the object, and those over a grid tell its angle.
"""

import numpy as np
from PIL import Image
from scipy import ndimage

from geon_lab.trajectories.framing import FRAME, object_pixels
from geon_lab.trajectories.light_proof import voting
from geon_lab.trajectories.light_proof.voting import NOISE, SIDE, pool

REACH = 2.1  # standard deviations from the centre to the square's edge; a disc ends at 2
RIM = 2  # pixels of the frame
HIGHLIGHTS = 0.97  # the quantile of brightness that stands for the exposure
BANDS = 10
N_BINS, COLOR_BINS = 1701, slice(964, 1621)  # of the histograms, set end to end


def surface_histograms(
    frame: np.ndarray,
    direction: float,
    contrast: float,
    texture: float,
    color: float,
    brightness: float,
) -> dict[str, np.ndarray]:
    """Count a framed object's histograms, by name; each kind has a weight in squared distances."""
    colors, cover = _colors_and_cover(frame)
    inside = cover >= cover.max() / 2
    colors /= 1 + _highlights(colors.max(axis=0)[inside])
    gray = colors.mean(axis=0)
    relative_gray = gray / (_highlights(gray[inside]) + 1e-3)
    log_gray = np.log(relative_gray + 0.15)  # the offset keeps the noise in the shadows down

    dx, dy = voting.slopes(gray * cover)  # these alone see the outline
    steepness = np.maximum(np.sqrt(dx**2 + dy**2) - NOISE, 0)
    directions = voting.direction_votes(np.sqrt(steepness), dx, dy, 12)
    dx, dy = voting.slopes(log_gray)
    octaves = np.log2(np.maximum(np.sqrt(dx**2 + dy**2) / NOISE, 1))
    contrasts = voting.votes(eroded(cover > 0.3, 1), 1.6 * octaves, 10)
    # Patterns are read after smoothing, so that a softer lens finds the same ones.
    smooth, share = ndimage.gaussian_filter([log_gray * cover, cover], 1.2, axes=(1, 2))
    patterns = voting.pattern_votes(cover, np.pad(smooth / (share + 1e-3), 2, "edge"), NOISE)
    # A lamp's colour adds one number to a log ratio everywhere, which the mean takes out again.
    red, green, blue = np.log(colors + 0.08)
    ratios = 2 * (red - green), 1.5 * ((red + green) / 2 - blue)
    row, column = (3 + 3 * np.tanh(ratio - np.vdot(ratio, cover) / cover.sum()) for ratio in ratios)
    return {
        "directions, in a grid": pool(directions, 5, 5, direction / 2),
        "directions": pool(directions, BANDS, 1, direction / 2),
        "contrast, in a grid": pool(contrasts, 3, 3, contrast / 2),
        "contrast": pool(contrasts, BANDS, 1, contrast / 2),
        "texture": pool(patterns, 6, 1, texture),
        "colour": pool(voting.color_votes(cover, *colors), 3, 1, color * 2 / 3),
        "relative colour": pool(voting.paired_votes(cover, row, column, 7, 7), 6, 1, color / 3),
        "brightness": pool(voting.votes(cover, 7 * relative_gray, 8), BANDS, 1, brightness),
    }


def moments(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre of a frame's mask and its standard deviations, across and down."""
    places = np.arange(FRAME) + 0.5
    profiles = np.array([mask.sum(axis=0), mask.sum(axis=1)]) / mask.sum()
    center = profiles @ places
    return center, np.sqrt(profiles @ places**2 - center**2 + 1)


def stretched(picture: Image.Image, center: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Stretch what lies within reach of the centre to the square; beyond the picture is 0."""
    corners = np.concatenate([center - reach, center + reach])
    origin, end = np.floor(corners[:2]), np.ceil(corners[2:])
    box = (*corners - np.tile(origin, 2),)
    square = picture.crop((*origin, *end)).resize((SIDE, SIDE), Image.Resampling.BILINEAR, box)
    return np.asarray(square, np.float32)


def _colors_and_cover(frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the object's three colours in the square, and how much of each pixel it covers."""
    mask = object_pixels(frame)
    center, spread = moments(mask)
    core = eroded(mask, RIM)
    mask = core if core.sum() > mask.sum() / 4 else mask  # a thin object is all rim
    picture = Image.fromarray(frame)
    picture.putalpha(Image.fromarray(mask))
    # Colours are multiplied by the cover before they are resampled, so that no black seeps in.
    planes = np.moveaxis(stretched(picture.convert("RGBa"), center, REACH * spread), 2, 0).copy()
    cover = np.maximum(planes[3], 1e-3) / 255
    return planes[:3] / np.maximum(cover, 0.05), cover


def eroded(mask: np.ndarray, pixels: int) -> np.ndarray:
    """As `ndimage.binary_erosion` does, in a tenth of the time."""
    for _ in range(pixels):
        inner = (
            mask[1:-1, 1:-1] & mask[:-2, 1:-1] & mask[2:, 1:-1] & mask[1:-1, :-2] & mask[1:-1, 2:]
        )
        mask = np.zeros_like(mask)
        mask[1:-1, 1:-1] = inner
    return mask


def _highlights(values: np.ndarray) -> float:
    return float(np.sort(values)[int(HIGHLIGHTS * len(values))])
