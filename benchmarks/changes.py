"""Ways in which a test photograph may differ from the learned ones, applied one at a time.

Each takes a photograph of an object on a dark, plain backdrop, as COIL's are. They are simulated:
real side light also moves the highlights and the shadows on the object.
"""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from geon_lab.trajectories.thresholding import ThresholdCutout

Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]
MARGIN = 0.25  # of the picture's side, added all round where a change needs room
SKIN = (224, 172, 140)


def changed(images: list[np.ndarray], name: str, seed: int = 0) -> list[np.ndarray]:
    """Apply one change to some photographs."""
    change, rng = (CHANGES | OTHER_CHANGES)[name], np.random.default_rng(seed)
    colored = (np.asarray(Image.fromarray(image).convert("RGB")) for image in images)
    return [np.rint(change(image, rng)).clip(0, 255).astype(np.uint8) for image in colored]


def _places(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return y and x, each from −1 to 1."""
    height, width = image.shape[:2]
    return np.linspace(-1, 1, height)[:, None, None], np.linspace(-1, 1, width)[None, :, None]


def _padded(image: np.ndarray, margin: float = MARGIN) -> np.ndarray:
    pad = round(margin * len(image))
    corners = np.median(image[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0)
    wider = np.full(np.add(image.shape, [2 * pad, 2 * pad, 0]), corners, np.uint8)
    wider[pad:-pad, pad:-pad] = image
    return wider


def _gains(image: np.ndarray, rng: np.random.Generator, rgb: tuple[float, ...]) -> np.ndarray:
    return image * np.array(rgb)


def _gamma(image: np.ndarray, rng: np.random.Generator, power: float) -> np.ndarray:
    return 255 * (image / 255) ** power


def _slope(image: np.ndarray, rng: np.random.Generator, axis: int) -> np.ndarray:
    return image * (0.9 + 0.45 * rng.choice([-1, 1]) * _places(image)[axis])


def _roll(image: np.ndarray, rng: np.random.Generator, degrees: float) -> np.ndarray:
    angle = degrees * rng.choice([-1, 1])
    return ndimage.rotate(_padded(image), angle, reshape=False, order=1, mode="nearest")


def _blur_and_jpeg(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    blurred = Image.fromarray(image).filter(ImageFilter.GaussianBlur(1.2))
    blurred.save(file := io.BytesIO(), "JPEG", quality=25)
    return np.asarray(Image.open(file))


def _finger(image: np.ndarray, rng: np.random.Generator, margin: float) -> np.ndarray:
    image = _padded(image, margin) if margin else image
    y, x = _places(image)
    radius = np.hypot((x - rng.choice([-1, 1])) / 0.4, (y - rng.uniform(0, 0.7)) / 0.16)
    return np.where(radius < 1, SKIN * (1 - 0.2 * radius**2), image)


def _backdrop(image: np.ndarray, rng: np.random.Generator, kind: str) -> np.ndarray:
    """Move the object to a light backdrop; what is as dark as the old one stays behind."""
    image = _padded(image)
    mask, (y, x) = ThresholdCutout().mask(image)[..., None].astype(float), _places(image)
    backdrop = np.array([228.0, 226, 220]) + 0 * mask
    if kind == "shadow":
        backdrop *= 1 - 0.45 * ndimage.gaussian_filter(np.roll(mask, (8, 12), (0, 1)), (4, 4, 0))
    elif kind == "table":
        backdrop = np.where(y > rng.uniform(0, 0.5), [170, 140, 105], backdrop)
    elif kind == "turntable":
        backdrop *= (0.55, 0.75, 0.6)
        for drop, shade in ((0.07, 60), (0, 190)):
            backdrop = np.where(np.hypot(x / 0.92, (y - 0.55 - drop) / 0.28) < 1, shade, backdrop)
    picture = backdrop + ndimage.gaussian_filter(mask, (0.6, 0.6, 0)) * (image - backdrop)
    fading = 0.25 * (x**2 + y**2) if kind == "vignette" else 0
    return picture * (1 - fading) + rng.normal(0, 2, picture.shape)


def _faded(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return 0.7 * image + 0.3 * image.mean(axis=2, keepdims=True)


def _dim_and_noisy(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return 0.5 * image + rng.normal(0, 5, image.shape)


def _far_away(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _padded(np.asarray(Image.fromarray(image).reduce(2)), 1.0)


def _sharpened(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.asarray(Image.fromarray(image).filter(ImageFilter.UnsharpMask(2, 120, 0)))


# The main set, with which the defaults were developed.
CHANGES: dict[str, Change] = {
    "tungsten": partial(_gains, rgb=(1.2, 1.0, 0.68)),
    "daylight": partial(_gains, rgb=(0.87, 1.0, 1.18)),
    "gamma 0.7": partial(_gamma, power=0.7),
    "gamma 1.4": partial(_gamma, power=1.4),
    "side light": partial(_slope, axis=1),
    "roll of 6°": partial(_roll, degrees=6),
    "blur and JPEG": _blur_and_jpeg,
    "finger": partial(_finger, margin=MARGIN),
    "light backdrop, shadow": partial(_backdrop, kind="shadow"),
    "light backdrop, vignette": partial(_backdrop, kind="vignette"),
    "light backdrop, table": partial(_backdrop, kind="table"),
}
# A further set; docs/measurements.md says what part it had in the defaults.
OTHER_CHANGES: dict[str, Change] = {
    "fluorescent": partial(_gains, rgb=(0.92, 1.1, 0.9)),
    "overexposed": partial(_gains, rgb=(1.4, 1.4, 1.4)),
    "light from above or below": partial(_slope, axis=0),
    "faded colours": _faded,
    "dim and noisy": _dim_and_noisy,
    "far away": _far_away,
    "sharpened": _sharpened,
    "roll of 12°": partial(_roll, degrees=12),
    "finger on the object": partial(_finger, margin=0),
    "turntable on green": partial(_backdrop, kind="turntable"),
}
