"""Cut the object out of a photograph and scale it to fill a square frame."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from geon_lab.trajectories.stages import Cutout
from geon_lab.trajectories.thresholding import ThresholdCutout, box_of

FRAME = 128  # pixels a side
WORKING_SIZE = 512  # larger photographs are shrunk to about this first
DARKEST = 16  # no object pixel is darker, so that a black object still shows in its black frame


def frame_objects(
    images: Iterable[np.ndarray], uncut: bool = False, cutout: Cutout | None = None
) -> np.ndarray:
    """Return `frame_object` of each image as a row, which is what the features stage receives."""
    return frame_pictures(named_pictures(images), uncut, cutout or ThresholdCutout())


def named_pictures(images: Iterable[np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each image's name for messages, and the picture that a `Cutout` receives."""
    for number, image in enumerate(images):
        with _blaming(name := image_name(image, number)):
            picture = _working_picture(image)
        yield name, picture


def frame_pictures(
    pictures: Iterable[tuple[str, np.ndarray]], uncut: bool, cutout: Cutout
) -> np.ndarray:
    """Like `frame_objects`, for what `named_pictures` yields."""
    rows = []
    for name, picture in pictures:
        with _blaming(name):
            rows.append(_frame(picture[..., :3], cutout.mask(picture), uncut).ravel())
    if not rows:
        raise ValueError("there are no images")
    return np.array(rows)


def image_name(image: np.ndarray, number: int) -> str:
    """Say which image is at fault: its file if `read_photograph` read it, or else its number."""
    return getattr(image, "source", None) or f"image {number}"


def frame_object(
    image: np.ndarray, uncut: bool = False, cutout: Cutout | None = None
) -> np.ndarray:
    """Put the object on black, centred and scaled until it fills the width or the height.

    The frame is 128 × 128 × 3. ``uncut`` adds a second: a wider square, with its background.
    ``cutout`` finds the object; it may be a fitted recogniser's ``cutout_``.
    """
    picture = _working_picture(image)
    return _frame(picture[..., :3], (cutout or ThresholdCutout()).mask(picture), uncut)


def cut_frames(rows: np.ndarray) -> np.ndarray:
    """Return the (n, 128, 128, 3) objects on black from the rows of `frame_objects`."""
    return rows.reshape(len(rows), -1, FRAME, FRAME, 3)[:, 0]


def object_pixels(frame: np.ndarray) -> np.ndarray:
    """Return the mask of the object in a frame."""
    return np.maximum(np.maximum(frame[..., 0], frame[..., 1]), frame[..., 2]) >= DARKEST // 2


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _frame(pixels: np.ndarray, mask: np.ndarray, uncut: bool) -> np.ndarray:
    box = box_of(mask)
    cut = Image.fromarray(np.maximum(pixels[box], DARKEST) * np.dstack([mask[box]] * 3))
    # Even sizes sit exactly in the middle of the frame.
    width, height = (2 * max(1, round(side * FRAME / max(cut.size) / 2)) for side in cut.size)
    frame = np.zeros((FRAME, FRAME, 3), np.uint8)
    top, left = (FRAME - height) // 2, (FRAME - width) // 2
    scaled = np.asarray(cut.resize((width, height), Image.Resampling.BILINEAR))
    frame[top : top + height, left : left + width] = scaled
    if not uncut:
        return frame
    # The square has a margin, and stays inside the photograph as far as it can.
    side = max(*cut.size, min(round(1.5 * max(cut.size)), *mask.shape))
    for axis, span in enumerate(box):
        spare = mask.shape[axis] - side
        first = np.clip((span.start + span.stop - side) // 2, min(0, spare), max(0, spare))
        pixels = pixels.take(first + np.arange(side), axis, mode="clip")
    return np.array([frame, Image.fromarray(pixels).resize((FRAME, FRAME))])


def _working_picture(image: np.ndarray) -> np.ndarray:
    pixels = np.asarray(image)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or min(pixels.shape[:2]) < 4:
        raise ValueError(
            "an image is (height, width) or (height, width, 3), at least 4 pixels a side, "
            f"not {np.shape(image)}; pass several images as a list"
        )
    if pixels.dtype != np.uint8:
        if pixels.dtype.kind not in "biuf" or not 0 <= pixels.min() <= pixels.max() <= 255:
            raise ValueError("pixels must be finite numbers from 0 to 255, or from 0 to 1")
        pixels = np.rint(pixels * (255.0 if pixels.max() <= 1 else 1.0)).astype(np.uint8)
    if pixels.shape[2] == 4:  # transparent pixels are black background
        colors = (np.maximum(pixels[..., :3], DARKEST) * (pixels[..., 3:] / 255)).astype(np.uint8)
        return np.dstack([_shrunk(colors), _shrunk(pixels[..., 3])])
    return _shrunk(pixels if pixels.shape[2] == 3 else np.dstack([pixels] * 3))


def _shrunk(pixels: np.ndarray) -> np.ndarray:
    shrink = max(pixels.shape) // WORKING_SIZE
    return np.asarray(Image.fromarray(pixels).reduce(shrink)) if shrink > 1 else pixels
