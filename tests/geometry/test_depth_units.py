import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from geon_lab.geometry.camera import KINECT_CAMERA, SR4000_CAMERA, Camera
from geon_lab.geometry.depth_units import unit_of
from geon_lab.geometry.range_image import RangeImage

CAMERA = Camera(50, 50, 19.5, 14.5)
METRES = np.linspace(0.6, 3.0, 1200).reshape(30, 40) ** 1.2  # a table, and the room behind it


@pytest.mark.parametrize(
    ("unit", "dtype"),
    [(unit, "u2") for unit in (0.01, 0.00025, 0.0002, 0.000125, 0.0001)]
    + [(0.01, "f4"), (0.001, "f8")],
)
def test_another_unit_is_refused_by_name_until_it_is_stated(unit, dtype):
    stored = np.rint(METRES / unit).astype(dtype)
    with pytest.raises(ValueError, match=rf"`depth_unit`: .*{unit:g} \("):
        RangeImage.from_depth(stored, CAMERA)
    assert RangeImage.from_depth(stored, CAMERA, unit).depth == pytest.approx(METRES, abs=unit)


def test_far_scenes_open_as_floats_or_with_their_unit():
    assert unit_of(8 * METRES) == unit_of(np.where(METRES < 0.7, METRES, 100)) == 1
    assert unit_of(np.full((3, 3), 9000), 0.001) == 0.001


def test_a_near_scene_in_the_l515_s_unit_is_asked_about_even_behind_stray_returns():
    stored = np.rint(np.linspace(0.3, 0.6, 1200) / 0.00025).astype("u2").reshape(30, 40)
    for strays in (0, 3):
        stored[:strays] = 350
        with pytest.raises(ValueError, match=r"0\.001 \(millimetres\), 0\.00025 \(RealSense L515"):
            unit_of(stored)
    assert unit_of(stored // 4) == 0.001


@pytest.mark.parametrize("camera", [KINECT_CAMERA, SR4000_CAMERA])
def test_a_named_camera_rules_out_the_l515_s_unit_but_not_tum_s(camera):
    metres = np.linspace(1.5, 3, 100)
    assert unit_of((1000 * metres).astype(int), camera=camera) == 0.001
    assert unit_of(metres, camera=camera) == 1
    with pytest.raises(ValueError, match="TUM"):
        unit_of((5000 * metres / 3).astype(int), camera=camera)


@pytest.mark.parametrize("scale", [1, 15])
def test_a_far_wall_does_not_let_metres_pass_for_millimetres(scale):
    metres = scale * METRES
    metres[:3] = 150
    with pytest.raises(ValueError, match=r"m away.*`depth_unit`"):
        RangeImage.from_depth(metres, replace(CAMERA, depth_unit=0.001))
    with pytest.raises(ValueError, match=r"m away.*`depth_unit`"):
        RangeImage.from_depth(metres / scale, CAMERA, 0.001)


def test_real_frames_are_seldom_misread_and_seldom_asked_about(real_data):
    trial = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/accuracy_units.py"))
    shares = trial["outcomes"](trial["frames_in"](real_data("range/wild")))
    assert shares.loc["1 mm", "asked"] <= 15
    assert shares.loc["metres", "right"] == 100
    assert shares["misread"].max() <= 5
