"""Pictures of networks and of what they learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from geon_lab.plots.style import PALETTE

MOST_UNITS = 10  # drawn in the largest layer


def plot_layers(ax: Axes, layers: Sequence[tuple[str, int]], links: Sequence[str]) -> Axes:
    """Draw fully connected layers, given each one's name and size, and a label for their links.

    Layer k stands at x = k, with its units 1 apart round y = 0. A larger layer is taller.
    """
    largest, top = max(size for _, size in layers), MOST_UNITS / 2
    heights = [_unit_heights(size, largest) for _, size in layers]
    for x, ((name, size), ys) in enumerate(zip(layers, heights, strict=True)):
        ax.scatter(np.full(len(ys), x), ys, s=45, c="white", edgecolors=PALETTE[0], zorder=3)
        if size > len(ys):
            ax.text(x, 0, "⋮", ha="center", va="center", fontsize=11)
        ax.text(x, -top - 0.9, f"{name}\n{size} units", ha="center", va="top")
    for x, label in enumerate(links):
        lines = [[(x, a), (x + 1, b)] for a in heights[x] for b in heights[x + 1]]
        ax.add_collection(LineCollection(lines, colors="0.7", linewidths=0.4))
        ax.text(x + 0.5, top, label, ha="center")
    ax.set(xlim=(-0.4, len(layers) - 0.6), ylim=(-top - 3, top + 1.2))
    ax.set_axis_off()
    return ax


def plot_window(ax: Axes, corner: Sequence[int], size: int, **style: Any) -> Rectangle:
    """Outline a square of pixels, given the row and column of its top left one."""
    outline = Rectangle((corner[1] - 0.5, corner[0] - 0.5), size, size, fill=False, clip_on=False)
    outline.set(**({"edgecolor": "black", "linewidth": 1.5} | style))
    ax.add_patch(outline)
    return outline


def plot_tiles(ax: Axes, tiles: np.ndarray, columns: int, **style: Any) -> AxesImage:
    """Show square images, (n, side, side), in rows with a gap between them."""
    rows, side = -(-len(tiles) // columns), tiles.shape[1] + 1
    sheet = np.full((rows * columns, side, side), np.nan)
    sheet[: len(tiles), :-1, :-1] = tiles
    sheet = sheet.reshape(rows, columns, side, side).swapaxes(1, 2).reshape(rows * side, -1)
    ax.set_axis_off()
    return ax.imshow(sheet[:-1, :-1], **style)


def _unit_heights(size: int, largest: int) -> np.ndarray:
    if size <= MOST_UNITS / 2 + 1:
        return np.arange(size)[::-1] - (size - 1) / 2
    upper = np.arange(1, 1 + max(2, round(MOST_UNITS / 2 * (size / largest) ** 0.66)))
    return np.concatenate([upper, -upper])
