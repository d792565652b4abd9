"""Pictures of a patch classifier's scores and errors."""

from collections.abc import Iterable, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure

from geon_lab.experiments.dissertation.patch_trials import ScoredImage
from geon_lab.plots.style import PAGE_WIDTH, PALETTE, SHAPE_COLORS
from geon_lab.primitives.regions import paint


def class_color(name: str) -> str:
    """A class's colour; a shape of the reader's own gets a spare one."""
    return SHAPE_COLORS.get(name, PALETTE[5])


def plot_depth(ax: Axes, scored: ScoredImage) -> Axes:
    """Show the range image, with a colour bar in metres."""
    picture = ax.imshow(scored.example.image.depth)
    bar = ax.figure.colorbar(picture, cax=ax.inset_axes((1.04, 0, 0.05, 1)))
    bar.set_label("depth (m)")
    ax.set(xlabel="column (pixels)", ylabel="row (pixels)")
    return ax


def plot_scores(axes: Iterable[Axes], scored: ScoredImage) -> None:
    """Show each class's scores in its own axes, from white at 0 to the class's colour at 1."""
    maps = paint(scored.centers, scored.scores, scored.example.image.shape)
    for k, (ax, name) in enumerate(zip(axes, scored.classes, strict=True)):
        colors = LinearSegmentedColormap.from_list(name, ["white", class_color(name)])
        ax.imshow(maps[..., k], cmap=colors, vmin=0, vmax=1)
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color="0.8")


def add_score_bars(axes: Iterable[Axes]) -> None:
    """Put a colour bar under each of the axes that `plot_scores` filled."""
    for ax in axes:
        below = ax.inset_axes((0.1, -0.12, 0.8, 0.06))
        ax.figure.colorbar(ax.images[0], cax=below, orientation="horizontal", label="score")


def plot_answers(ax: Axes, scored: ScoredImage, names: np.ndarray | None = None) -> Axes:
    """Colour every pixel by its nearest patch's answer, or by other class `names`."""
    classes, position = np.unique(scored.answers() if names is None else names, return_inverse=True)
    colors = np.array([to_rgb(class_color(name)) for name in classes])[position]
    ax.imshow(paint(scored.centers, colors, scored.example.image.shape))
    ax.set_axis_off()
    return ax


def score_sheet(images: Sequence[ScoredImage]) -> tuple[Figure, pd.DataFrame]:
    """A row for each image: its depth, then each class's scores. Also the plotted numbers."""
    classes, size = images[0].classes, (PAGE_WIDTH, 0.6 + 1.3 * len(images))
    fig, axes = plt.subplots(len(images), 1 + len(classes), figsize=size, squeeze=False)
    for row, scored in zip(axes, images, strict=True):
        plot_depth(row[0], scored).set_ylabel(_parts_of(scored), parse_math=False)
        row[0].set_xlabel("")
        plot_scores(row[1:], scored)
    for ax, title in zip(axes[0], ["range image", *classes], strict=True):
        ax.set_title(title, parse_math=False)
    axes[-1, 0].set_xlabel("pixels")
    add_score_bars(axes[-1, 1:])
    tables = [score_table(scored) for scored in images]
    return fig, pd.concat(tables, keys=range(1, len(images) + 1), names=["image"])


def score_table(scored: ScoredImage) -> pd.DataFrame:
    """Each patch's true class and scores, by its row and column."""
    index = pd.MultiIndex.from_arrays(scored.centers.T, names=["row", "column"])
    return pd.DataFrame(scored.scores, index, scored.classes).assign(truth=scored.truth)


def plot_confusion(ax: Axes, matrix: pd.DataFrame) -> Axes:
    """Counts and shares of all patches; the margins give each row's and column's share right."""
    counts, n = matrix.to_numpy(), len(matrix)
    shade = np.full((n + 1, n + 1), np.nan)
    shade[:n, :n] = counts / np.maximum(counts.sum(axis=0), 1)
    ax.imshow(shade, cmap="Greys", vmin=0, vmax=1, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        text, dark = f"{count:,}\n{count / counts.sum():.1%}", shade[row, column] > 0.55
        ax.text(column, row, text, ha="center", va="center", color="white" if dark else "black")
    margins = [(n, k, counts[k, k], counts[k].sum()) for k in range(n)]
    margins += [(k, n, counts[k, k], counts[:, k].sum()) for k in range(n)]
    for x, y, right, total in [*margins, (n, n, counts.trace(), counts.sum())]:
        text = f"{right / total:.1%}" if total else "–"
        ax.text(x, y, text, ha="center", va="center", weight="bold" if x == y else "normal")
    ax.axhline(n - 0.5, color="black", lw=0.6)
    ax.axvline(n - 0.5, color="black", lw=0.6)
    ax.set_xticks(range(n + 1), [*matrix.columns, "precision"], parse_math=False)
    ax.set_yticks(
        range(n + 1), [*matrix.index, "recall"], parse_math=False, rotation=90, va="center"
    )
    ax.set(xlabel="target class", ylabel="output class")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _parts_of(scored: ScoredImage) -> str:
    return ", ".join(scored.example.shapes.values())
