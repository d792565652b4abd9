"""Draw why the recogniser believes what it does. Sizes are in pixels, twice those on a screen."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from geon_lab.colors import PALETTE
from geon_lab.drawing import FAINT_INK, INK, write

WIDTH, HEIGHT = 1440, 410
MARGIN, TOP, TILE = 16, 100, 224  # the tiles and the graph share their top and their height
LETTERS = 21
BEST, RIVAL = PALETTE[:2]


class Tile(NamedTuple):
    """A small picture with its lettering and, for a learned object, its posterior over angle."""

    title: str
    view: np.ndarray | None
    name: str
    caption: str = ""
    curve: np.ndarray = np.zeros(0)


def draw_belief(headline: str, tiles: list[Tile], angles: np.ndarray) -> Image.Image:
    """Set the cut-out, the two likeliest objects' learned views and the posterior side by side."""
    picture = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen = ImageDraw.Draw(picture)
    write(pen, (MARGIN, MARGIN), headline, 26, WIDTH - 2 * MARGIN, anchor="la")
    left = MARGIN
    for (title, view, name, caption, _), color in zip(tiles, (INK, BEST, RIVAL), strict=False):
        middle = left + TILE / 2
        write(pen, (middle, TOP - 32), title, LETTERS, TILE)
        if view is None:
            write(pen, (middle, TOP + TILE / 2), "no picture kept", LETTERS, TILE, FAINT_INK, "mm")
        else:
            picture.paste(Image.fromarray(view).resize((TILE, TILE)), (left, TOP))
        pen.rectangle((left, TOP, left + TILE, TOP + TILE), outline=color, width=4)
        write(pen, (middle, TOP + TILE + 10), name, LETTERS, TILE, color)
        write(pen, (middle, TOP + TILE + 42), caption, LETTERS, TILE, color)
        left += TILE + MARGIN
    _draw_posterior(pen, angles, [tile.curve for tile in tiles[1:]], left + 2 * MARGIN)
    return picture


def _draw_posterior(
    pen: ImageDraw.ImageDraw, angles: np.ndarray, curves: list[np.ndarray], left: int
) -> None:
    """Plot p(object, angle) on one scale, so that the area under a curve is that object's p."""
    width, bottom = WIDTH - 2 * MARGIN - left, TOP + TILE
    order = np.argsort(angles)
    x = left + width * angles[order] / 360
    write(pen, (left + width / 2, TOP - 32), "posterior p(object, angle)", LETTERS)
    for tick in range(0, 360, 45):
        at = left + width * tick / 360
        pen.line((at, TOP, at, bottom + 6), "#E4E4E4", 2)
        write(pen, (at, bottom + 10), f"{tick}°", LETTERS)
    write(pen, (left + width / 2, bottom + 42), "angle in this view", LETTERS)
    highest = max(curve.max() for curve in curves)
    for curve, color in reversed(list(zip(curves, (BEST, RIVAL), strict=False))):
        y = bottom - TILE * curve[order] / highest
        pen.line(np.c_[x, y].ravel().tolist(), color, 3 if color == BEST else 7, "curve")
