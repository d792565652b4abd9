"""Pictures of views and of beliefs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from geon_lab.experiments.fst.machined_parts import Look
from geon_lab.trajectories.angles import angle_text
from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.recognizer import ViewRecognizer


def show_view(ax: Axes, image: np.ndarray, title: str = "") -> Axes:
    """Show an image. The title is taken literally, as it may hold a reader's label."""
    ax.imshow(image, cmap="gray", vmin=0, vmax=255, interpolation="antialiased")
    ax.set_title(title, parse_math=False)
    ax.set_axis_off()
    return ax


def angle_axis(ax: Axes, label: str = "aspect angle (°)") -> Axes:
    """Make the x axis one full turn."""
    ax.set(xlim=(0, 360), xticks=range(0, 361, 90), xlabel=label)
    return ax


def plot_posterior(ax: Axes, belief: Belief, classes: np.ndarray, most: int = 3) -> Axes:
    """Plot p(class, angle) for the likeliest classes, with each one's total in the legend."""
    order = np.argsort(belief.angles)
    totals = belief.posterior.sum(axis=1)
    per_degree = len(order) / 360
    likeliest = [k for k in np.argsort(-totals)[:most] if totals[k] >= min(0.005, totals.max())]
    lines = [
        ax.plot(belief.angles[order], per_degree * belief.posterior[k, order], dashes, lw=1)[0]
        for k, dashes in zip(likeliest, ["-", "--", ":"] * most, strict=False)
    ]
    names = [f"{classes[k]}: {totals[k]:.2f}" for k in likeliest]
    title = None if belief.known else "unknown; nearest:"
    legend = ax.legend(lines, names, title=title, loc="upper center", handlelength=1.2)
    for text in legend.get_texts():
        text.set_parse_math(False)
    ax.set(
        ylabel="probability per degree",
        ylim=(0, ax.get_ylim()[1] * (1 + 0.4 * (len(lines) + bool(title)))),
    )
    return angle_axis(ax)


def describe(belief: Belief) -> str:
    """Return a belief in two short lines."""
    if not belief.known:
        return f"unknown\n(nearest: {belief.label})"
    return (
        f"{belief.label} at {angle_text(belief.angle)}\n"
        f"C = {belief.confidence:.2f}, U = {belief.uncertainty:.1f}°"
    )


def verdict(belief: Belief, recognizer: ViewRecognizer) -> str:
    """Return the outcome of the paper's two tests, a line each."""
    words = {True: "settled", False: "in doubt"}
    sure = words[belief.confidence >= recognizer.min_confidence]
    placed = words[belief.uncertainty <= recognizer.max_uncertainty]
    return (
        f"class {belief.label}: C = {belief.confidence:.3f}, {sure}\n"
        f"angle {angle_text(belief.angle)}: U = {belief.uncertainty:.1f}°, {placed}"
    )


def plot_run(fig: Figure | SubFigure, looks: Sequence[Look], classes: np.ndarray) -> np.ndarray:
    """Give each look a column: its photograph, its own posterior, and that of all views so far."""
    rows = ["this view alone", "all views so far"][: looks[-1].belief.looks]
    axes = fig.subplots(1 + len(rows), len(looks), squeeze=False)
    for (top, *below), look in zip(axes.T, looks, strict=True):
        turned = look.belief.turned
        how = f"turned {turned[-1] - turned[-2]:+.1f}°\nto" if len(turned) > 1 else "starts\nat"
        show_view(top, look.image, f"{how} {angle_text(look.angle)}")
        for ax, belief, row in zip(below, (look.alone, look.belief), rows, strict=False):
            plot_posterior(ax, belief, classes).set_title(describe(belief), parse_math=False)
            ax.plot(look.angle, 0, "k^", clip_on=False)
            ax.set_ylabel(f"{row}\n(probability per degree)" if look is looks[0] else "")
            ax.xaxis.label.set_visible(ax is below[-1])
    return axes
