"""One picture of the learned cut-outs, in which a bad one is seen at a glance."""

from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from geon_lab.colors import PALETTE
from geon_lab.drawing import INK, write
from geon_lab.sensors.names import natural_order
from geon_lab.trajectories.angles import angle_text

if TYPE_CHECKING:
    from geon_lab.trajectories.album import Album

ACROSS = 18  # views in a row
MOST_ROWS = 80  # beyond this, each object shows fewer of its views
TILE, GAP, LINE, LETTERS = 80, 4, 22, 14  # pixels
DOUBTED = PALETTE[1]
KEY = "An orange frame marks a view that was not named rightly when it was left out."


def cutout_sheet(album: "Album", doubted: set[tuple[str, float]]) -> Image.Image:
    """Set out each object's views under its label, and mark the (label, angle) in ``doubted``."""
    labels = sorted(album.pages or {}, key=natural_order)
    most = ACROSS * max(1, MOST_ROWS // len(labels))
    angles = {label: album.angles(label) for label in labels}
    n_rows = {label: -(-min(len(own), most) // ACROSS) for label, own in angles.items()}
    width = ACROSS * (TILE + GAP) + GAP
    height = LINE * (len(labels) + 2) + (TILE + LINE) * sum(n_rows.values())
    sheet = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(sheet)
    write(pen, (GAP, GAP), KEY, LETTERS, color=DOUBTED, anchor="la")

    top = LINE + GAP
    for label, own in angles.items():
        shown = own[np.linspace(0, len(own), min(len(own), most), endpoint=False, dtype=int)]
        title = label if len(shown) == len(own) else f"{label} ({len(shown)} of {len(own)} views)"
        write(pen, (GAP, top), title, LETTERS + 2, width, anchor="la")
        for k, angle in enumerate(shown):
            x, y = GAP + k % ACROSS * (TILE + GAP), top + LINE + k // ACROSS * (TILE + LINE)
            if found := album.nearest(label, angle):
                view = Image.fromarray(found[1]).resize((TILE, TILE), Image.Resampling.BILINEAR)
                sheet.paste(view, (x, y))
            if marked := (label, angle) in doubted:
                pen.rectangle((x, y, x + TILE - 1, y + TILE - 1), outline=DOUBTED, width=3)
            color = DOUBTED if marked else INK
            write(pen, (x + TILE / 2, y + TILE), angle_text(angle, 0), LETTERS, color=color)
        top += LINE + n_rows[label] * (TILE + LINE)
    return sheet
