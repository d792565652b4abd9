"""Pictures of networks and of what they learn."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage

from geon_lab.plots.style import PALETTE

SHOWN_UNITS = 6


def plot_layers(ax: Axes, layers: Sequence[tuple[str, int]], links: Sequence[str]) -> Axes:
    """Draw fully connected layers from their (name, size), with a label over each set of links."""
    heights = [_unit_heights(size) for _, size in layers]
    for x, ((name, size), ys) in enumerate(zip(layers, heights, strict=True)):
        plot_units(ax, x, ys)
        if size > SHOWN_UNITS:
            ax.text(x, 0, "⋮", ha="center", va="center", fontsize=11)
        ax.text(x, -3.8, f"{name}\n{size} units", ha="center", va="top")
    for x, label in enumerate(links):
        plot_links(ax, x, heights[x], heights[x + 1])
        ax.text(x + 0.5, 3.4, label, ha="center")
    ax.set(xlim=(-0.4, len(layers) - 0.6), ylim=(-5.2, 4.2))
    ax.set_axis_off()
    return ax


def plot_units(ax: Axes, x: float, heights: np.ndarray, color: str = PALETTE[0]) -> None:
    """Draw a column of units."""
    ax.scatter(np.full(len(heights), x), heights, s=70, c="white", edgecolors=color, zorder=3)


def plot_links(ax: Axes, x: float, left: np.ndarray, right: np.ndarray, color: str = "0.7") -> None:
    """Join every unit of the column at `x` to every unit of the next."""
    lines = [[(x, a), (x + 1, b)] for a in left for b in right]
    ax.add_collection(LineCollection(lines, colors=color, linewidths=0.4))


def plot_tiles(ax: Axes, tiles: np.ndarray, columns: int, **style: object) -> AxesImage:
    """Show square images, (n, side, side), in rows with a gap between them."""
    rows, side = -(-len(tiles) // columns), tiles.shape[1] + 1
    sheet = np.full((rows * columns, side, side), np.nan)
    sheet[: len(tiles), :-1, :-1] = tiles
    sheet = sheet.reshape(rows, columns, side, side).swapaxes(1, 2).reshape(rows * side, -1)
    ax.set_axis_off()
    return ax.imshow(sheet[:-1, :-1], **style)  # type: ignore[arg-type]


def _unit_heights(size: int) -> np.ndarray:
    if size > SHOWN_UNITS:
        return np.array([3, 2, 1, -1, -2, -3])
    return np.arange(size)[::-1] - (size - 1) / 2
