"""Draw the README's picture, docs/both_methods.png: each paper's method at work, in simulation."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import geon_lab as gl
from geon_lab.experiments.dissertation.patch_data import PatchData
from geon_lab.experiments.dissertation.patch_trials import run_trial, typical_images
from geon_lab.experiments.fst.machined_parts import published_recognizer, turntable
from geon_lab.plots.patch_scores import plot_answers
from geon_lab.plots.style import use_style
from geon_lab.plots.trajectories import plot_posterior, show_view

SOCKET, FIRST_ANGLE = 12, 95.0  # the start of the FST paper's Figure 6


def draw_patches(figure):
    published = gl.PrimitiveRecognizer.as_published()
    shown = typical_images(run_trial(PatchData(), published, 0).test)
    axes = figure.subplots(2, len(shown))
    for (above, below), scored in zip(axes.T, shown, strict=True):
        above.imshow(scored.example.image.depth)
        above.set(xticks=[], yticks=[], frame_on=False)
        smoothed = scored.smoothed(published.smoother)
        names, counts = np.unique(smoothed.answers(), return_counts=True)
        plot_answers(below, smoothed).set_xlabel(names[(counts * (names != "background")).argmax()])
    axes[0, 0].set_ylabel("depth image")
    axes[1, 0].set_ylabel("its patches, named")
    figure.suptitle("What shape is it?")


def draw_looks(figure):
    views, rng, angle = published_recognizer(), np.random.default_rng(0), FIRST_ANGLE
    photograph = turntable(SOCKET).photograph(angle, rng)
    looks = [(photograph, belief := views.observe(photograph))]
    while (turn := belief.next_turn) is not None:
        photograph = turntable(SOCKET).photograph(angle := angle + turn, rng)
        looks.append((photograph, belief := views.observe(photograph, belief, turn)))
    axes = figure.subplots(2, 2)
    for (above, below), (photograph, belief) in zip(axes.T, [looks[0], looks[-1]], strict=True):
        show_view(above, photograph, f"look {belief.looks}: ±{belief.uncertainty:.0f}°")
        plot_posterior(below, belief, views.classes_).get_legend().remove()
        below.set(yticks=[], xlabel="angle (°)", ylabel="probability")
    figure.suptitle("Which way does it face? Turn it until sure.")


if __name__ == "__main__":
    use_style()
    figure = plt.figure(figsize=(8, 3))
    left, right = figure.subfigures(1, 2, wspace=0.08)
    draw_patches(left)
    draw_looks(right)
    figure.savefig(Path(__file__).parents[1] / "both_methods.png", dpi=130)
