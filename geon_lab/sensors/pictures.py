"""Read one photograph, as a camera or a phone saved it."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageFile, ImageOps
from pillow_heif import register_heif_opener

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif"}
LARGEST_SIDE = 1024  # pixels; a phone's photographs would otherwise fill the memory
DRAFT_SIDE = 1000  # so a phone's 4,032 pixels decode straight to 1,008, and need no resizing
OTHER_BYTE_ORDER = {"RGB;16B": "RGB;16L", "RGB;16L": "RGB;16B", "RGB;16N": "RGB;16B"}

register_heif_opener()  # an iPhone's usual format


class Photograph(np.ndarray):
    """An image that knows its ``source``, so that an error about it can name the file."""

    source: str | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from a photograph is a plain array or number."""
        return array[()] if return_scalar else np.asarray(array)


def with_source(pixels: np.ndarray, source: str) -> Photograph:
    """Mark an image with where it came from."""
    photograph = pixels.view(Photograph)
    photograph.source = source
    return photograph


def is_picture(path: Path) -> bool:
    """Tell by its name whether `read_photograph` is meant for a file."""
    return path.suffix.lower() in SUFFIXES


def read_photograph(path: str | Path) -> np.ndarray:
    """Read one photograph, upright and at most 1,024 pixels a side.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    ndarray of uint8
        Grey or RGB, or RGBA if it has transparency.
    """
    with Path(path).open("rb") as file:
        try:
            opened = Image.open(file)
            if opened.format in ("JPEG", "MPO"):  # they decode faster at a half, quarter or eighth
                width, height = (-(-side * DRAFT_SIDE // max(opened.size)) for side in opened.size)
                opened.draft(None, (width, height))
            picture = _upright_in_eight_bits(opened, file)
            if picture.has_transparency_data:
                picture = picture.convert("RGBA")
            elif picture.mode != "L":
                picture = picture.convert("RGB")
            picture.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
        except Image.UnidentifiedImageError as error:
            raise ValueError(f"{path}: it is not a PNG, JPEG or HEIC picture") from error
        except (OSError, SyntaxError, EOFError, ValueError, Image.DecompressionBombError) as error:
            raise ValueError(f"{path}: the picture cannot be read: {error}".strip()) from error
    return with_source(np.asarray(picture), str(path))


def _upright_in_eight_bits(picture: ImageFile.ImageFile, file: BinaryIO) -> Image.Image:
    """Scale 16-bit pixels by the bits in use: cameras store 10, 12 or 14 in them."""
    low_bytes = [_with_low_bytes(tile) for tile in picture.tile]
    deep_color = low_bytes != picture.tile
    upright = ImageOps.exif_transpose(picture)
    if not (deep_color or upright.mode.startswith("I")):
        return upright
    pixels = np.asarray(upright, np.int64)
    if deep_color:
        (again := Image.open(file)).tile = low_bytes
        pixels = 256 * pixels + np.asarray(ImageOps.exif_transpose(again))
    bits = max(8, int(pixels.max()).bit_length())
    return Image.fromarray((pixels.clip(0) >> (bits + bits % 2 - 8)).astype(np.uint8))


def _with_low_bytes(tile: Any) -> Any:
    """Pillow keeps the high bytes of 16-bit colour; told the other byte order, it keeps the low."""
    layout, *rest = tile.args if isinstance(tile.args, tuple) and tile.args else [tile.args]
    if other := OTHER_BYTE_ORDER.get(layout):
        return tile._replace(args=(other, *rest) if rest else other)
    return tile
