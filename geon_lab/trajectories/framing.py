"""Cut the object out of a photograph and scale it to fill a square frame."""

from collections.abc import Iterable

import numpy as np
from PIL import Image
from scipy import ndimage

FRAME = 128  # pixels a side
WORKING_SIZE = 512  # larger photographs are shrunk to about this first
DARKEST = 16  # no object pixel is darker, so that a black object still shows in its black frame
SMALLEST_OBJECT = 12  # pixels


def frame_objects(images: Iterable[np.ndarray], uncut: bool = False) -> np.ndarray:
    """Frame each image and flatten it, as the features stage receives it.

    Parameters
    ----------
    images : iterable of ndarray
        Each shows one object on a plain background.
    uncut : bool
        As for `frame_object`.

    Returns
    -------
    ndarray of uint8
        A row an image, of 128 × 128 × 3 values, or twice that with ``uncut``.
    """
    rows = []
    for number, image in enumerate(images):
        try:
            rows.append(frame_object(image, uncut).ravel())
        except ValueError as error:
            raise ValueError(f"{image_name(image, number)}: {error}") from error
    if not rows:
        raise ValueError("there are no images")
    return np.array(rows)


def image_name(image: np.ndarray, number: int) -> str:
    """Say which image is at fault: its file if `read_photograph` read it, or else its number."""
    return getattr(image, "source", None) or f"image {number}"


def frame_object(image: np.ndarray, uncut: bool = False) -> np.ndarray:
    """Put the object on black, centred and scaled until it fills the width or the height.

    Parameters
    ----------
    image : ndarray
        Grey, RGB or RGBA, from 0 to 255 or from 0 to 1.
    uncut : bool
        Add a second frame: a wider square, with its background.

    Returns
    -------
    ndarray of uint8, shape (128, 128, 3) or (2, 128, 128, 3)
    """
    pixels = _rgb(image)
    if (shrink := max(pixels.shape) // WORKING_SIZE) > 1:
        pixels = np.asarray(Image.fromarray(pixels).reduce(shrink))
    mask = object_mask(pixels)
    box = _box(mask)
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


def object_mask(pixels: np.ndarray) -> np.ndarray:
    """Threshold an RGB image against the plain background that its border shows."""
    planes = np.moveaxis(pixels, 2, 0).astype(np.int16, order="C")
    border = np.hstack([planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1]])
    background = np.sort(border)[:, border.shape[1] // 2, None]
    unevenness = np.sort(np.abs(border - background).max(axis=0))[border.shape[1] // 2]
    contrast = np.abs(planes - background[..., None]).max(axis=0)
    # Shadows and uneven light grow with the brightness of the background.
    threshold = 14 + 0.05 * background.max() + 3 * unevenness
    mask = contrast > int(min(threshold, max(14, contrast.max() / 2)))
    inside = mask[_box(mask)] if mask.any() else mask  # a view: the rest of the image costs nothing
    regions, _ = ndimage.label(inside)
    areas = np.bincount(regions.ravel())
    areas[0] = 0
    if areas.max() < SMALLEST_OBJECT:
        raise ValueError("the image is empty: nothing stands out from its background")
    solid = (areas > 0.05 * areas.max()).take(regions)  # specks go
    # What the outside cannot reach is a patch of the object that happens to match the background.
    # `ndimage.binary_fill_holes` finds the same, but takes three times as long.
    gaps, _ = ndimage.label(np.pad(~solid, 1, constant_values=True))
    inside[:] = gaps[1:-1, 1:-1] != gaps[0, 0]
    return mask


def cut_frames(rows: np.ndarray) -> np.ndarray:
    """Return the (n, 128, 128, 3) objects on black from the rows of `frame_objects`."""
    return rows.reshape(len(rows), -1, FRAME, FRAME, 3)[:, 0]


def _box(mask: np.ndarray) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def _rgb(image: np.ndarray) -> np.ndarray:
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
    if pixels.shape[2] == 4:  # transparent pixels are background
        return (np.maximum(pixels[..., :3], DARKEST) * (pixels[..., 3:] / 255)).astype(np.uint8)
    return pixels if pixels.shape[2] == 3 else np.dstack([pixels] * 3)
