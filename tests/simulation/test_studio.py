import numpy as np

from geon_lab.simulation.studio import toy_photographs
from geon_lab.simulation.toys import TOYS


def shoot(toy, angle, **options):
    return toy_photographs([angle], np.random.default_rng(0), [toy], **options).images[0]


def test_every_toy_is_whole_in_the_picture():
    images, labels, angles = toy_photographs([0, -90], np.random.default_rng(0))
    assert labels[::2].tolist() == list(TOYS) and angles[:2].tolist() == [0, 270]
    for image in images:
        bright = image.max(axis=2) > 40
        assert bright.mean() > 0.05 and bright.sum() == bright[3:-3, 3:-3].sum()


def test_the_mugs_differ_from_one_side_only():
    assert np.array_equal(shoot("mug", 10), shoot("mug with badge", 10))
    assert (shoot("mug", 180) != shoot("mug with badge", 180)).any(axis=2).sum() > 500


def test_the_light_and_the_backdrop_change():
    red, _, blue = shoot("snowman", 0, light="tungsten")[95:105, 75:85].mean(axis=(0, 1))
    assert red > 1.5 * blue
    assert shoot("duck", 0, desk=True)[0].min() > 120 > 40 > shoot("duck", 0)[0].max()
