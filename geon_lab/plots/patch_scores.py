"""Pictures of a patch classifier's scores and errors."""

from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm, to_rgb
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch, Rectangle

from geon_lab.experiments.dissertation.patch_trials import ScoredImage
from geon_lab.plots.style import PAGE_WIDTH, shape_color
from geon_lab.primitives.regions import paint

LARGEST_SHARE = 60  # percent of all patches; the background's cell comes close to it


def plot_answers(ax: Axes, scored: ScoredImage, names: np.ndarray | None = None) -> Axes:
    """Colour each patch by its answer, or by other `names` such as ``scored.truth``."""
    classes, position = np.unique(scored.answers() if names is None else names, return_inverse=True)
    colors = np.array([to_rgb(shape_color(name)) for name in classes])[position]
    _plot_at_centers(ax, scored, colors)
    return ax


def add_class_key(fig: Figure, classes: Iterable[str]) -> None:
    """Put a key to the classes' colours under a figure."""
    handles = [Patch(color=shape_color(name), label=name) for name in classes]
    key = fig.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    plt.setp(key.get_texts(), parse_math=False)


def plot_scores(axes: Sequence[Axes], scored: ScoredImage) -> AxesImage:
    """Show each class's scores and then the winning label; return one image for a colour bar."""
    for ax, scores in zip(axes[:-1], scored.scores.T, strict=True):
        picture = _plot_at_centers(ax, scored, scores, cmap="Greys", vmin=0, vmax=1)
    right = np.mean(scored.answers() == scored.truth)
    plot_answers(axes[-1], scored).set_xlabel(f"{right:.1%} right", labelpad=2)
    return picture


def score_sheet(images: Sequence[ScoredImage]) -> tuple[Figure, pd.DataFrame]:
    """Draw a row for each image: its depth, scores and winning label. Return the scores too."""
    classes, shapes = images[0].classes, [scored.example.image.shape for scored in images]
    heights = [rows / columns for rows, columns in shapes]
    size = PAGE_WIDTH, 0.5 + 0.25 * len(images) + 0.95 * sum(heights)
    fig, axes = plt.subplots(
        len(images), len(classes) + 2, figsize=size, height_ratios=heights, squeeze=False
    )
    for row, scored in zip(axes, images, strict=True):
        row[0].imshow(scored.example.image.depth)
        row[0].set(
            xticks=[], yticks=[], xlabel="{1} × {0} pixels".format(*scored.example.image.shape)
        )
        row[0].set_ylabel(", ".join(scored.example.shapes.values()), parse_math=False)
        picture = plot_scores(row[1:], scored)
    for ax, title in zip(axes[0], ["range image", *classes, "winning label"], strict=True):
        ax.set_title(title, parse_math=False)
    fig.colorbar(picture, ax=axes, label="score", shrink=0.6, pad=0.02)
    add_class_key(fig, classes)
    tables = [score_table(scored) for scored in images]
    return fig, pd.concat(tables, keys=range(1, len(images) + 1), names=["image"])


def score_table(scored: ScoredImage) -> pd.DataFrame:
    """Each patch's scores and true class, indexed by its row and column."""
    index = pd.MultiIndex.from_arrays(scored.centers.T, names=["row", "column"])
    return pd.DataFrame(scored.scores, index, scored.classes).assign(truth=scored.truth)


def confusion_sheet(published: pd.DataFrame, ours: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    """Draw the published confusion matrix beside ours, on one scale. Return the counts too."""
    fig, axes = plt.subplots(1, 2, figsize=(PAGE_WIDTH, 3.3))
    matrices = {"published": published, "ours": ours}
    for ax, (name, matrix) in zip(axes, matrices.items(), strict=True):
        plot_confusion(ax, matrix).set_title(f"{name}: {matrix.to_numpy().sum():,} patches")
    ticks = [0, 1, 5, 10, 20, 40, LARGEST_SHARE]
    fig.colorbar(ax.images[0], ax=axes, label="share of all patches (%)", ticks=ticks, pad=0.02)
    counts = pd.concat({name: matrix.stack() for name, matrix in matrices.items()})
    return fig, counts.rename_axis(["source", "output", "target"]).to_frame("patches")


def plot_confusion(ax: Axes, matrix: pd.DataFrame) -> Axes:
    """Draw counts and shares of all patches, with precision and recall in the margins."""
    counts, n = matrix.to_numpy(), len(matrix)
    shares = np.pad(100 * counts / counts.sum(), (0, 1), constant_values=np.nan)
    # The square root lets an error of 1% show beside a background of 57%.
    ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, LARGEST_SHARE), aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        text, dark = f"{count:,}\n{shares[row, column]:.1f}%", shares[row, column] > 25
        ax.text(column, row, text, ha="center", va="center", color="white" if dark else "black")
    margins = [(n, k, counts[k, k], counts[k].sum()) for k in range(n)]
    margins += [(k, n, counts[k, k], counts[:, k].sum()) for k in range(n)]
    for x, y, right, total in [*margins, (n, n, counts.trace(), counts.sum())]:
        text = f"{right / total:.1%}" if total else "–"
        ax.text(x, y, text, ha="center", va="center", weight="bold" if x == y else "normal")
    ax.axhline(n - 0.5, color="black", lw=0.6)
    ax.axvline(n - 0.5, color="black", lw=0.6)
    labels: dict[str, Any] = {"parse_math": False, "size": 6.5}
    ax.set_xticks(range(n + 1), [*matrix.columns, "precision"], **labels)
    ax.set_yticks(range(n + 1), [*matrix.index, "recall"], rotation=90, va="center", **labels)
    ax.set(xlabel="target class", ylabel="output class")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _plot_at_centers(ax: Axes, scored: ScoredImage, values: np.ndarray, **style: Any) -> AxesImage:
    """Show each patch's value round its centre. The border, where no patch fits, stays blank."""
    picture = ax.imshow(paint(scored.centers, values, scored.example.image.shape), **style)
    top, left = scored.centers.min(axis=0) - 0.5
    height, width = np.ptp(scored.centers, axis=0) + 1
    frame = Rectangle((left, top), width, height, fill=False, edgecolor="0.7", linewidth=0.8)
    picture.set_clip_path(ax.add_patch(frame))
    ax.set(xticks=[], yticks=[], frame_on=False)
    return picture
