"""Pictures with lettering, for the folders and commands that do without matplotlib."""

import io
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

INK, FAINT_INK = "#000000", "#767676"


def write(
    pen: ImageDraw.ImageDraw,
    place: tuple[float, float],
    text: str,
    size: int,
    room: float = float("inf"),
    color: str = INK,
    anchor: str = "ma",
) -> None:
    """Letter one line, smaller if it is wider than ``room``; sizes and places are in pixels."""
    text = " ".join(text.split())
    size = max(1, int(size * min(1, room / max(1, _font(size).getlength(text)))))
    pen.text(place, text, color, _font(size), anchor)


def png_from_picture(picture: Image.Image) -> bytes:
    """Return the contents of a PNG file."""
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """The figures' typeface. Importing matplotlib to find it would take half a second."""
    package = find_spec("matplotlib")
    assert package and package.origin
    fonts = Path(package.origin).parent / "mpl-data/fonts/ttf"
    return ImageFont.truetype(fonts / "DejaVuSans.ttf", size)
