"""Imitate what another day does to a framed object: other light, another lens, a worse outline.

Each change takes colours from 0 to 1, the object's mask, and an amount of about ±1.
"""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from geon_lab.trajectories.framing import DARKEST, FRAME, object_pixels

# What an amount of 1 does. Each is a change that a home sees between noon and evening, or that a
# phone's automatic settings make between two photographs.
WARMTH = np.array([0.22, 0, -0.32])  # log gains of red, green and blue
TINT = 0.05  # the spread of each log gain about that line
GREEN = np.array([-0.07, 0.11, -0.07])  # the same as WARMTH, for a fluorescent tube
SATURATION = 0.3  # log gain of each colour's departure from grey
GAMMA = 0.38  # log of the exponent
SLOPE = 0.5  # log gain from the middle to the edge
EXPOSURE = 0.35  # log gain
GRAIN = 0.015  # of full scale
ROLL = 7  # degrees
BLUR = 1.4  # pixels
LOST_SHADOW = 0.15  # of the highlights: what is darker may be taken for background

Changed = tuple[np.ndarray, np.ndarray]


def changed_frame(frame: np.ndarray, kind: int, rng: Generator) -> np.ndarray:
    """Return a copy of a framed object as it might look on another day.

    ``kind`` counts through the changes, over and over; each round reverses their direction.
    """
    rounds, which = divmod(kind, len(CHANGES))
    amount = (-1) ** rounds * rng.uniform(0.5, 1.25)
    colors, mask = CHANGES[which](frame / np.float32(255), object_pixels(frame), amount, rng)
    return _bytes(colors).clip(DARKEST) * mask[..., None] if mask.any() else frame


def _white_balance(colors: np.ndarray, mask: np.ndarray, amount: float, rng: Generator) -> Changed:
    # Colours pass through several bins on the way, so the copies must try the whole range.
    log_gains = np.sign(amount) * rng.uniform(0.25, 1.6) * WARMTH + rng.normal(0, TINT, 3)
    return colors * np.exp(log_gains, dtype=np.float32), mask


def _green_cast(colors: np.ndarray, mask: np.ndarray, amount: float, rng: Generator) -> Changed:
    return colors * np.exp(amount * GREEN, dtype=np.float32), mask


def _saturation(colors: np.ndarray, mask: np.ndarray, amount: float, rng: Generator) -> Changed:
    gray = colors.mean(axis=2, keepdims=True)
    return gray + float(np.exp(SATURATION * amount)) * (colors - gray), mask


def _gamma(colors: np.ndarray, mask: np.ndarray, amount: float, rng: Generator) -> Changed:
    return colors ** float(np.exp(GAMMA * amount)), mask


def _slanting_light(colors: np.ndarray, mask: np.ndarray, amount: float, rng: Generator) -> Changed:
    bearing, ramp = rng.uniform(0, 2 * np.pi), np.linspace(-1, 1, FRAME)
    along = np.cos(bearing) * ramp + np.sin(bearing) * ramp[:, None]
    return colors * np.exp(SLOPE * amount * along, dtype=np.float32)[..., None], mask


def _exposure(colors: np.ndarray, mask: np.ndarray, amount: float, rng: Generator) -> Changed:
    grain = GRAIN * rng.standard_normal(colors.shape, np.float32)
    return colors * float(np.exp(EXPOSURE * amount)) + grain, mask


def _roll(colors: np.ndarray, mask: np.ndarray, amount: float, rng: Generator) -> Changed:
    picture = Image.fromarray(_bytes(colors))
    rolled = picture.rotate(ROLL * amount, Image.Resampling.BILINEAR, expand=True)
    rolled = rolled.crop(rolled.getbbox())
    rolled.thumbnail(picture.size)
    picture = Image.new("RGB", picture.size)
    picture.paste(rolled, ((FRAME - rolled.width) // 2, (FRAME - rolled.height) // 2))
    return np.asarray(picture) / np.float32(255), object_pixels(np.asarray(picture))


def _soft_focus(colors: np.ndarray, mask: np.ndarray, amount: float, rng: Generator) -> Changed:
    layers = np.dstack([colors, mask.astype(np.float32)])
    layers = ndimage.gaussian_filter(layers, BLUR * abs(amount), axes=(0, 1))
    colors = layers[..., :3] / (layers[..., 3:] + 1e-3)  # no black seeps in
    picture = Image.fromarray(_bytes(colors))
    picture.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(20, 70)))
    return np.asarray(Image.open(file)) / np.float32(255), mask


def _worse_outline(colors: np.ndarray, mask: np.ndarray, amount: float, rng: Generator) -> Changed:
    brightness = ndimage.gaussian_filter(colors.max(axis=2), 1)
    lit = brightness > LOST_SHADOW * abs(amount) * np.quantile(brightness[mask], 0.9)
    kept = ndimage.binary_fill_holes(mask & lit) & mask
    return colors, ndimage.binary_erosion(kept, iterations=1 + (amount > 0))


def _bytes(colors: np.ndarray) -> np.ndarray:
    return (255 * colors + 0.5).clip(0, 255).astype(np.uint8)


# Those that move the features in the most ways come more than once.
CHANGES = (
    *(_white_balance, _gamma, _slanting_light, _green_cast),
    *(_white_balance, _roll, _soft_focus, _saturation),
    *(_white_balance, _exposure, _worse_outline, _slanting_light),
)
