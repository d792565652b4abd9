"""Sets of pixels, held as arrays of flat indices. None of the pixels is on the image's border."""

import numpy as np

from geon_lab.primitives.solid_fitting.creases import ARM
from geon_lab.primitives.solid_fitting.kernels import kernel

_GOLDEN = (0.5 + np.arange(4096) * (np.sqrt(5) - 1) / 2) % 1


def spread(pixels: np.ndarray, count: int) -> np.ndarray:
    """Return at most ``count`` of the pixels, evenly spread. More only adds to the same ones."""
    if len(pixels) <= count:
        return pixels
    return pixels[(_GOLDEN[:count] * len(pixels)).astype(np.intp)]


@kernel
def flood(
    pixels: np.ndarray, shape: tuple[int, ...], smallest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Reorder pixels piece by piece. Return them and where each piece ends."""
    waiting, width = _mask(pixels, shape[0] * shape[1]), shape[1]
    order, ends, pieces = np.empty_like(pixels), np.zeros(len(pixels) // smallest + 1, np.intp), 0
    for seed in pixels:
        if not waiting[seed]:
            continue
        done = ends[pieces]
        order[done], waiting[seed], end = seed, False, done + 1
        while done < end:
            pixel = order[done]
            for neighbor in (pixel - 1, pixel + 1, pixel - width, pixel + width):
                if waiting[neighbor]:
                    order[end], waiting[neighbor] = neighbor, False
                    end += 1
            done += 1
        if end - ends[pieces] >= smallest:
            pieces += 1
            ends[pieces] = end
    return order, ends[: pieces + 1]


@kernel
def clear_of(creases: np.ndarray, pixels: np.ndarray, strength: float) -> np.ndarray:
    """Return those pixels that have no crease of this strength at or beside them."""
    crease, width = creases.ravel(), creases.shape[1]
    clear, count = np.empty_like(pixels), 0
    for p in pixels:
        clear[count] = p
        beside = max(crease[p - 1], crease[p + 1], crease[p - width], crease[p + width])
        count += max(crease[p], beside) < strength
    return clear[:count]


@kernel
def contact(
    depth: np.ndarray, creases: np.ndarray, pixels: np.ndarray, others: np.ndarray, focal: float
) -> tuple[int, int]:
    """Count the steps from one set to the other that are direct, and those across a groove."""
    z, crease, width = depth.ravel(), creases.ravel(), depth.shape[1]
    is_other, seam, groove = _mask(others, len(z)), 0, 0
    for pixel in pixels:
        for shift in (1, -1, width, -width):
            end, front = pixel + shift, z[pixel] * (1 - 4 / focal)
            seam += is_other[end]
            for _ in range(2 * ARM + 1):  # cross the crease, unless something stands before it
                if not (1 <= crease[end] < np.inf and z[end] > front):
                    break
                end += shift
            groove += is_other[end] and end != pixel + shift
    return seam, groove


@kernel
def outlined(creases: np.ndarray, pixels: np.ndarray) -> float:
    """Return the share of the border that has a crease close by. The frame is not one."""
    crease, (height, width) = creases.ravel(), creases.shape
    inside, border, marked = _mask(pixels, len(crease)), 1, 0
    for pixel in pixels:
        for shift in (1, -1, width, -width):
            if not inside[pixel + shift]:
                border += 1
                for beside in range(pixel + shift, pixel + (ARM + 1) * shift, shift):
                    row, column = divmod(beside, width)
                    if not (0 < row < height - 1 and 0 < column < width - 1):
                        break
                    if crease[beside] > 0.8:
                        marked += 1
                        break
    return marked / border


@kernel
def _mask(pixels: np.ndarray, size: int) -> np.ndarray:
    mask = np.zeros(size, np.bool_)
    for pixel in pixels:
        mask[pixel] = True
    return mask
