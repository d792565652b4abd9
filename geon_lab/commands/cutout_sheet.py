"""One picture of the learned views beside their cut-outs, in which a bad one is seen at once."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from geon_lab.colors import PALETTE
from geon_lab.drawing import INK, write
from geon_lab.sensors.photographs import Photographs
from geon_lab.trajectories.angles import angle_text

ACROSS = 9  # views in a row
MOST_ROWS = 80  # beyond this, each turn shows fewer of its views
TILE, GAP, LINE, LETTERS = 96, 8, 22, 14  # pixels
DOUBTED = PALETTE[1]
KEY = "Each view is beside its cut-out. Orange marks those that would not be named rightly."


def cutout_sheet(
    views: Photographs, cutout: Callable[[int], np.ndarray | None], doubted: set[int]
) -> Image.Image:
    """Set out each turn under its name. ``cutout`` and ``doubted`` go by the views' numbers."""
    turns: dict[str, list[int]] = {}
    for k, (label, position) in enumerate(zip(views.labels, views.positions, strict=True)):
        # A mesh's positions are named "REST, from HEIGHT". One row shows a rest well enough.
        where = position.split(",")[0] if getattr(views.images[k], "rendered", 0) else position
        turns.setdefault(f"{label}: {where}" if where else label, []).append(k)
    shown = {}
    for name, own in turns.items():
        rows = (
            1 if getattr(views.images[own[0]], "rendered", 0) else max(1, MOST_ROWS // len(turns))
        )
        count = min(len(own), ACROSS * rows)
        title = name if count == len(own) else f"{name} ({count} of {len(own)} views)"
        shown[title] = [own[k * len(own) // count] for k in range(count)]

    width, n_rows = ACROSS * (2 * TILE + GAP) + GAP, [-(-len(k) // ACROSS) for k in shown.values()]
    sheet = Image.new(
        "RGB", (width, LINE * (len(shown) + 2) + (TILE + LINE) * sum(n_rows)), "white"
    )
    pen, top = ImageDraw.Draw(sheet), LINE + GAP
    write(pen, (GAP, GAP), KEY, LETTERS, color=DOUBTED, anchor="la")
    for (title, own), rows in zip(shown.items(), n_rows, strict=True):
        write(pen, (GAP, top), title, LETTERS + 2, width, anchor="la")
        for place, k in enumerate(own):
            x = GAP + place % ACROSS * (2 * TILE + GAP)
            y = top + LINE + place // ACROSS * (TILE + LINE)
            for left, pixels in [(x, views.images[k]), (x + TILE, cutout(k))]:
                if pixels is not None:
                    tile = ImageOps.pad(Image.fromarray(pixels).convert("RGBA"), (TILE, TILE))
                    sheet.paste(tile, (left, y), tile)
            if k in doubted:
                pen.rectangle((x, y, x + 2 * TILE - 1, y + TILE - 1), outline=DOUBTED, width=3)
            color = DOUBTED if k in doubted else INK
            write(pen, (x + TILE, y + TILE), angle_text(views.angles[k], 0), LETTERS, color=color)
        top += LINE + rows * (TILE + LINE)
    return sheet
