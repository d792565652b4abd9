import io
from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from geon_lab.experiments.fst.machined_parts import Look
from geon_lab.plots.trajectories import describe, plot_run, verdict
from geon_lab.simulation.parts import part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.recognizer import ViewRecognizer


@pytest.fixture(scope="module")
def table():
    return Turntable(part_mesh(12, difference=1), size=64)


@pytest.fixture(scope="module")
def recognizer(table):
    recognizer = ViewRecognizer.as_published().set_params(likelihood__sigma=0.05)
    return recognizer.fit([table.render(a) for a in range(0, 360, 15)], [r"$\broken$"] * 24)


def test_labels_stay_text_and_unknown_shows(table, recognizer):
    known = recognizer.observe(image := table.render(0))
    looks = [Look(0, image, belief, belief) for belief in (known, replace(known, known=False))]
    axes = plot_run(fig := Figure(), looks, recognizer.classes_)
    fig.savefig(io.BytesIO())
    assert [ax.get_title().split()[0] for ax in axes[1]] == [r"$\broken$", "unknown"]


def test_a_run_shows_each_view_alone_beside_the_fusion(table, recognizer):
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


def test_the_verdict_applies_each_limit_and_no_angle_is_360(table, recognizer):
    belief = replace(
        recognizer.observe(table.render(0)), angle=359.97, confidence=0.9, uncertainty=3.5
    )
    assert verdict(belief, recognizer).splitlines() == [
        r"class $\broken$: C = 0.900, in doubt",
        "angle 0.0°: U = 3.5°, settled",
    ]
    assert describe(belief).startswith(r"$\broken$ at 0.0°")
