import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage

import geon_lab as gl
from geon_lab.plots.scenes import overview, plot_parts, plot_solids, plot_surface
from geon_lab.primitives.scene_model import Part
from geon_lab.simulation.noise import SR4000Model
from geon_lab.simulation.scenes import simulate, wall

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


def true_scene(*solids, distance=1.3):
    truth = simulate(solids, [wall(distance)], SR4000Model(noise=0, mixed_pixels=False))
    parts = [Part(k, solid.shape, 1.0, solid) for k, solid in enumerate(solids, start=1)]
    return truth.image, gl.SceneModel(truth.part_map, parts)


@pytest.mark.parametrize("window", [np.s_[:, :], np.s_[60:, 80:], np.s_[::2, ::2]])
def test_an_outline_follows_its_part_through_a_bending_lens(window):
    image, scene = true_scene(gl.Sphere(np.array([0.22, 0.16, 0.8]), 0.05))
    scene = replace(scene, part_map=scene.part_map[window])
    ax = plot_parts(Figure().subplots(), image.crop(*window), scene)
    (outline,) = ax.findobj(LineCollection)
    columns, rows = np.concatenate(outline.get_segments()).T
    mask = scene.part_map > 0
    signed = ndimage.distance_transform_edt(mask) - ndimage.distance_transform_edt(~mask)
    assert np.abs(ndimage.map_coordinates(signed, [rows, columns], order=1)).max() < 1.5
    assert np.ptp(columns) == pytest.approx(mask.any(axis=0).sum(), abs=1.5)


def test_a_far_solid_does_not_shrink_the_view():
    image, scene = true_scene(BALL, gl.Sphere(np.array([0.8, 0, 4.0]), 0.1), distance=4.5)
    ax = plot_solids(Figure().add_subplot(), image, scene)
    assert max(np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim())) < 0.2
    assert any("1 far away" in text.get_text() for text in ax.texts)


def test_the_surface_is_lit_from_the_upper_left():
    image, scene = true_scene(BALL)
    ax = Figure().subplots()
    plot_surface(ax, image)
    brightness = ax.images[0].get_array().mean(axis=-1)
    assert scene.part_map[66, 82] == scene.part_map[77, 93] == 1  # equally far, opposite slopes
    assert brightness[66, 82] > brightness[77, 93] + 0.15


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (1000, 3)])
def test_a_sliver_of_an_image_has_an_overview(shape):
    image = gl.RangeImage.from_depth(np.ones(shape), gl.Camera(500, 500, 0, 0))
    fig = overview(image, gl.SceneModel(np.ones(shape, int), [Part(1, "sphere", 0.9, BALL)]))
    fig.savefig(io.BytesIO(), dpi=30)
    assert fig.axes[0].images[0].get_array().min() < 1


def painted(image, scene, **view):
    """The pixels of a 3-D view, without the parts' numbers."""
    fig = Figure(figsize=(3, 3), dpi=60)
    ax = plot_solids(fig.add_subplot(), image, scene, **view)
    for text in ax.texts:
        text.set_visible(False)
    fig.savefig(png := io.BytesIO(), dpi=60)
    return ax, np.asarray(Image.open(png))[..., :3].astype(int)


def test_points_show_on_the_front_of_a_solid_and_not_through_it():
    image, scene = true_scene(BALL)
    front, back = (painted(image, scene, turn=turn, tilt=0)[0] for turn in (0, 180))
    counts = [len(ax.findobj(PathCollection)[0].get_offsets()) for ax in (front, back)]
    assert counts[0] == np.count_nonzero(scene.part_map)
    assert counts[1] < 0.02 * counts[0]


@pytest.mark.parametrize("turn", [0, 180])
def test_a_small_solid_shows_on_a_long_one_wherever_its_centre_is(turn):
    slab = gl.Box(np.array([0, 0.02, 1.0]), np.array([0.3, 0.04, 0.6]))
    image, scene = true_scene(slab, gl.Cone(np.array([0, -0.03, 1.2]), 0.05, 0.06, -np.eye(3)[1]))
    nothing = gl.RangeImage(np.full_like(image.points, np.nan))
    pixels = painted(nothing, scene, turn=turn, tilt=60)[1]
    assert np.sum(pixels[..., 0] > pixels[..., 2] + 50) > 100  # the cone is the only red


def test_a_bounding_box_does_not_hide_its_points():
    image, scene = true_scene(BALL)
    boxed = replace(scene, parts=[Part(1, "torus", 1.0, gl.Box(BALL.center, np.full(3, 0.12)))])
    (dots,) = painted(image, boxed, turn=180, tilt=0)[0].findobj(PathCollection)
    assert len(dots.get_offsets()) == np.count_nonzero(scene.part_map)


def test_3d_axes_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match="leave out projection"):
        plot_solids(Figure().add_subplot(projection="3d"), *true_scene(BALL))
