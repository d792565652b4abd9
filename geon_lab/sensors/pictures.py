"""Read one photograph, as a camera or a phone saved it."""

import threading
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageFile, ImageOps

from geon_lab.errors import InputError

FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP", "PPM")
MOST_PIXELS = 250_000_000  # a phone's largest sensor has 200 million
LARGEST_SIDE = 1024  # pixels; a phone's photographs would otherwise fill the memory
DRAFT_SIDE = 1000  # so a phone's 4,032 pixels decode straight to 1,008, and need no resizing
OTHER_BYTE_ORDER = {"RGB;16B": "RGB;16L", "RGB;16L": "RGB;16B", "RGB;16N": "RGB;16B"}

register_heif_opener()  # an iPhone's usual format
SUFFIXES = {suffix for suffix, kind in Image.registered_extensions().items() if kind in FORMATS}
_PILLOWS_LIMIT = threading.Lock()


class Photograph(np.ndarray):
    """An image that carries what its file and its turn say about it, for `ViewRecognizer.fit`."""

    source: str | None = None  # so that an error can name the file
    position: str | None = None
    rendered: bool = False
    angle_doubt: float = 0.0  # the expected error of its angle, in degrees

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


def read_photograph(path: str | Path) -> Photograph:
    """Read one photograph, upright and at most 1,024 pixels a side.

    Parameters
    ----------
    path : str or Path
        A JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP or PPM file of at most 250 megapixels.

    Returns
    -------
    ndarray of uint8
        Grey or RGB; or RGBA, if its transparency marks out an object.

    Raises
    ------
    InputError
        If the file is damaged, too large or no picture.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Image.new("RGB", (2048, 1536), "teal").save(f"{folder}/mug.jpg")
    ...     read_photograph(f"{folder}/mug.jpg").shape
    (768, 1024, 3)
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            picture = _upright_in_eight_bits(_opened(file), file)
            mode = "L" if picture.mode in ("1", "L") else "RGB"
            mode = "RGBA" if picture.has_transparency_data else mode
            picture = picture if picture.mode == mode else picture.convert(mode)
            picture.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
        except Image.UnidentifiedImageError as error:
            raise InputError(f"{path}: it is not a PNG, JPEG or HEIC picture") from error
        except (OSError, SyntaxError, EOFError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: the picture cannot be read: {error}".strip()) from error
    pixels = np.asarray(picture)
    return with_source(_without_corners(pixels) if mode == "RGBA" else pixels, str(path))


def _opened(file: BinaryIO) -> ImageFile.ImageFile:
    """Open a picture under our limit on size. Pillow's is lower, and is global to the process."""
    with _PILLOWS_LIMIT:
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            picture = Image.open(file, formats=[kind for kind in FORMATS if kind in Image.OPEN])
            if (pixels := picture.width * picture.height) > MOST_PIXELS:
                raise ValueError(f"it has {pixels:,} pixels, and the limit is {MOST_PIXELS:,}")
            width, height = (-(-side * DRAFT_SIDE // max(picture.size)) for side in picture.size)
            if picture.format in ("JPEG", "MPO"):  # they decode faster at a half, quarter or eighth
                picture.draft(None, (width, height))
            elif usual and pixels > usual:  # a TIFF is checked again as it loads
                picture.load()
        finally:
            Image.MAX_IMAGE_PIXELS = usual
    return picture


def _without_corners(pixels: np.ndarray) -> np.ndarray:
    """Fill the transparent corners that straightening leaves, for they are no object's mask.

    What is opaque is then a tilted rectangle that reaches every side of the picture.
    """
    clear = pixels[..., 3] < 250
    if not clear.any():
        return pixels[..., :3]
    if clear.mean() > 0.5 or any(c[:3].all() or c[-3:].all() for c in (clear, clear.T)):
        return pixels
    from scipy import ndimage  # slow to load, and seldom needed

    down, across = np.gradient(ndimage.gaussian_filter(pixels[..., 3].astype(float), 2))
    # Four times an edge's direction is the same on all the sides of a rectangle.
    slope = across + 1j * down
    square = np.sum(np.abs(slope) * np.exp(4j * np.angle(slope))) / (np.abs(slope).sum() + 1e-9)
    if abs(square) < 0.9 or abs(np.angle(square, deg=True)) / 4 < 0.5:
        return pixels
    rim = ndimage.binary_dilation(clear)  # its colours are mixed with the void
    rows, columns = ndimage.distance_transform_edt(rim, return_indices=True)[1]
    return pixels[rows, columns, :3]


def _upright_in_eight_bits(picture: ImageFile.ImageFile, file: BinaryIO) -> Image.Image:
    """Scale 16-bit pixels by the bits in use: cameras store 10, 12 or 14 in them."""
    low_bytes = [_with_low_bytes(tile) for tile in picture.tile]
    deep_color = low_bytes != picture.tile
    ImageOps.exif_transpose(picture, in_place=True)
    if not (deep_color or picture.mode.startswith("I")):
        return picture
    pixels = np.asarray(picture, np.int64)
    if deep_color:
        (again := _opened(file)).tile = low_bytes
        pixels = 256 * pixels + np.asarray(ImageOps.exif_transpose(again))
    bits = max(8, int(pixels.max()).bit_length())
    return Image.fromarray((pixels.clip(0) >> (bits + bits % 2 - 8)).astype(np.uint8))


def _with_low_bytes(tile: Any) -> Any:
    """Pillow keeps the high bytes of 16-bit colour; told the other byte order, it keeps the low."""
    layout, *rest = tile.args if isinstance(tile.args, tuple) and tile.args else [tile.args]
    if other := OTHER_BYTE_ORDER.get(layout):
        return tile._replace(args=(other, *rest) if rest else other)
    return tile
