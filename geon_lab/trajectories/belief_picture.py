"""Draw why the recogniser believes what it does. Sizes are in pixels, twice those on a screen."""

from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from geon_lab.colors import PALETTE
from geon_lab.drawing import FAINT_INK, INK, write
from geon_lab.trajectories.angles import angle_text

if TYPE_CHECKING:
    from geon_lab.trajectories.belief import Belief

WIDTH, HEIGHT = 1440, 410
MARGIN, TOP, TILE = 16, 100, 224  # the tiles and the graph share their top and their height
LETTERS = 21
BEST, RIVAL = PALETTE[:2]


def draw_belief(belief: "Belief") -> Image.Image:
    """Set the cut-out, the two likeliest objects' learned views and the posterior side by side."""
    picture = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen = ImageDraw.Draw(picture)
    write(pen, (MARGIN, MARGIN), str(belief), 26, WIDTH - 2 * MARGIN, anchor="la")

    tiles = [("cut-out", belief.cutout, f"look {belief.looks}", "", INK)]
    rivals = [] if belief.rival_row is None else [("rival", belief.rival_row, RIVAL)]
    candidates = [("nearest learned view", belief.row, BEST), *rivals]
    for title, row, color in candidates:
        label = belief.labels[[row]].tolist()[0]
        angle = (
            belief.angle if row == belief.row else belief.angles[belief.log_evidence[row].argmax()]
        )
        learned_angle, view = belief.album.nearest(label, angle) or (angle, None)
        caption = f"at {angle_text(learned_angle, 0)}, p = {belief.posterior[row].sum():.3f}"
        tiles.append((title, view, str(label), caption, color))

    left = MARGIN
    for title, view, name, caption, color in tiles:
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
    _draw_posterior(pen, belief, [(row, color) for _, row, color in candidates], left + 2 * MARGIN)
    return picture


def _draw_posterior(
    pen: ImageDraw.ImageDraw, belief: "Belief", curves: list[tuple[int, str]], left: int
) -> None:
    """Plot p(object, angle) on one scale, so that the area under a curve is that object's p."""
    width, bottom = WIDTH - 2 * MARGIN - left, TOP + TILE
    order = np.argsort(belief.angles)
    x = left + width * belief.angles[order] / 360
    write(pen, (left + width / 2, TOP - 32), "posterior p(object, angle)", LETTERS)
    for tick in range(0, 360, 45):
        at = left + width * tick / 360
        pen.line((at, TOP, at, bottom + 6), "#E4E4E4", 2)
        write(pen, (at, bottom + 10), f"{tick}°", LETTERS)
    write(pen, (left + width / 2, bottom + 42), "angle in this view", LETTERS)
    highest = max(belief.posterior[row].max() for row, _ in curves)
    for row, color in reversed(curves):
        y = bottom - TILE * belief.posterior[row, order] / highest
        pen.line(np.c_[x, y].ravel().tolist(), color, 3 if color == BEST else 7, "curve")
