import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from geon_lab.experiments.dissertation.patch_data import Example
from geon_lab.experiments.dissertation.patch_trials import ScoredImage
from geon_lab.geometry.range_image import RangeImage
from geon_lab.plots.patch_scores import plot_answers
from geon_lab.primitives.patches import grid_centers


def test_answers_are_not_smeared_into_the_border_where_no_patch_fits():
    example = Example(RangeImage(np.ones((20, 40, 3))), np.ones((20, 40), int), {1: "box"})
    centers = grid_centers((20, 40), 10, 1)
    names, scores = np.full(len(centers), "box"), np.ones((len(centers), 1))
    canvas = FigureCanvasAgg(Figure((4, 2), dpi=100))
    ax = canvas.figure.add_axes((0, 0, 1, 1))
    plot_answers(ax, ScoredImage(example, centers, names, scores, names[:1]))
    canvas.draw()
    is_blank = (np.asarray(canvas.buffer_rgba()) == 255).all(axis=2)[5::10, 5::10]
    assert np.array_equal(np.argwhere(~is_blank), centers)
