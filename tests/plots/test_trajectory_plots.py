import io
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from geon_lab.experiments.fst.machined_parts import Look
from geon_lab.plots.trajectories import describe, plot_run, verdict
from geon_lab.simulation.parts import part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.recognizer import ViewRecognizer


def learn(table, label):
    return ViewRecognizer().fit([table.render(a) for a in range(0, 360, 10)], [label] * 36)


def test_labels_stay_text_and_unknown_shows():
    recognizer = learn(table := Turntable(part_mesh(12, difference=1), size=100), r"$\broken$")
    images = [table.render(0), np.pad(np.tri(30, dtype=np.uint8) * 255, 5)]
    looks = [Look(0, image, *[recognizer.observe(image)] * 2) for image in images]
    axes = plot_run(fig := Figure(), looks, recognizer.classes_)
    fig.savefig(io.BytesIO())
    assert [ax.get_title().split()[0] for ax in axes[1]] == [r"$\broken$", "unknown"]


def test_a_run_shows_each_view_alone_beside_the_fusion():
    recognizer = learn(table := Turntable(part_mesh(12, difference=1), size=100), 12)
    first = recognizer.observe(front := table.render(5))
    alone, fused = (
        recognizer.observe(side := table.render(90)),
        recognizer.observe(side, first, 85),
    )
    assert alone.uncertainty > 45 > fused.uncertainty
    looks = [Look(5, front, first, first), Look(90, side, fused, alone)]
    axes = plot_run(Figure(), looks, recognizer.classes_)
    for ax, belief in zip(axes[1:, 1], (alone, fused), strict=True):
        assert f"U = {belief.uncertainty:.1f}°" in ax.get_title()


def test_the_verdict_applies_each_limit_and_no_angle_is_360():
    recognizer = learn(table := Turntable(part_mesh(12, difference=1), size=100), 12)
    belief = replace(
        recognizer.observe(table.render(0)), angle=359.97, confidence=0.9, uncertainty=3.5
    )
    assert verdict(belief, recognizer).splitlines() == [
        "class 12: C = 0.900, in doubt",
        "angle 0.0°: U = 3.5°, settled",
    ]
    assert describe(belief).startswith("12 at 0.0°")
