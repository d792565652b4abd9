import copy
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

from geon_lab.sensors.photographs import read_photograph, read_photographs
from geon_lab.trajectories.belief_picture import MARGIN, TILE, TOP
from geon_lab.trajectories.framing import frame_object
from geon_lab.trajectories.recognizer import ViewRecognizer


def tile(belief, number):
    """The middle of one of the picture's tiles, as a notebook receives it."""
    shown, _ = DisplayFormatter().format(belief)
    assert shown["text/plain"] == repr(belief)
    left = MARGIN + number * (TILE + MARGIN)
    picture = Image.open(io.BytesIO(belief._repr_png_()[0]))
    return middle(picture.crop((left, TOP, left + TILE, TOP + TILE)))


def middle(picture):
    return np.asarray(picture.resize((32, 32)), float)[2:-2, 2:-2]


def shows(belief, number, image):
    return np.abs(tile(belief, number) - middle(Image.fromarray(frame_object(image)))).mean() < 3


def test_it_shows_the_cutout_the_nearest_view_and_the_rival(fitted, toy):
    belief = fitted.observe(toy("twin", 176))
    assert (belief.label, belief.rival) == ("twin", "mug")
    assert shows(belief, 0, toy("twin", 176)) and shows(belief, 1, toy("twin", 180))
    assert not shows(belief, 1, toy("twin", 0))
    assert not shows(belief, 2, toy("twin", 180)) and tile(belief, 2)[..., 0].mean() > 80


def test_the_pictures_follow_partial_fit_and_saving(fitted, views, toy, tmp_path):
    images, labels, _ = views(["jar"])
    copy.deepcopy(fitted).partial_fit(images, labels).save(tmp_path / "toys.npz")
    loaded = ViewRecognizer.load(tmp_path / "toys.npz")
    for kind in ("jar", "can"):
        assert shows(loaded.observe(toy(kind, 98)), 1, toy(kind, 100))
    assert max(files.itemsize for _, files in loaded.album_.pages.values()) < 3000


def test_a_recognizer_without_pictures_shows_what_it_can(views, toy):
    old = ViewRecognizer.load(Path(__file__).parent / "views_format_1.npz")
    belief = old.observe(toy("can", 90))
    assert shows(belief, 0, toy("can", 90)) and tile(belief, 1).mean() > 240
    assert shows(old.partial_fit(*views(["jar"])).observe(toy("jar", 40)), 1, toy("jar", 40))


def test_features_alone_and_one_object_make_a_picture():
    features = np.random.default_rng(0).normal(size=(8, 5))
    belief = ViewRecognizer().fit_features(features, [7] * 8).observe_features(features[2])
    assert belief.rival is None and tile(belief, 0).mean() > 240


def test_no_angle_prints_as_a_whole_turn(fitted, toy):
    belief = replace(fitted.observe(toy("can", 0)), angle=359.96, next_turn=-0.01)
    assert "can at 0.0° " in repr(belief) and "turn +0.0°" in repr(belief)


def test_errors_name_the_file(fitted, toy, tmp_path):
    for angle, image in [(0, toy("mug", 0)), (90, np.zeros((40, 40), np.uint8))]:
        Image.fromarray(image).save(tmp_path / f"{angle}.png")
    with pytest.raises(ValueError, match=r"90\.png: "):
        ViewRecognizer().fit(*read_photographs(tmp_path))
    with pytest.raises(ValueError, match=r"90\.png: "):
        fitted.observe(image := read_photograph(tmp_path / "90.png"))
    assert type(image.mean()) is np.float64 and type(image + 1) is np.ndarray
