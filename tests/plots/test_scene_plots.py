import io

import numpy as np
import pytest

import geon_lab as gl
from geon_lab.plots.scenes import overview
from geon_lab.primitives.scene_model import Part

BALL = gl.Sphere(np.array([0, 0, 1.0]), 0.05)


@pytest.mark.parametrize(
    ("depth", "parts", "shown"),
    [
        (np.nan, [], "no parts"),
        (1.0, [Part(1, "sphere", 0.9, BALL)], "1 sphere 0.90"),
        (1.0, [Part(1, r"$\broken$", 0.5)], r"1 $\broken$ 0.50"),
        (1.0, [Part(k, "sphere", 0.9, BALL) for k in range(1, 21)], "and 9 more"),
    ],
)
def test_the_overview_names_what_was_found(depth, parts, shown):
    image = gl.RangeImage.from_depth(np.full((12, 16), depth), gl.Camera(20, 20, 8, 6))
    fig = overview(image, gl.SceneModel(np.full(image.shape, len(parts)), parts))
    fig.savefig(io.BytesIO(), dpi=30)
    assert shown in [text.get_text() for text in fig.findobj(lambda a: hasattr(a, "get_text"))]
