import numpy as np
import pandas as pd
import pytest
from PIL import Image

from geon_lab.geometry.camera import Camera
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


def is_refused(depth):
    try:
        unit_of(depth)
    except ValueError:
        return True
    return False


@pytest.mark.parametrize("factor", [1, 4, 5, 8, 10])
def test_real_scenes_in_a_finer_unit_are_refused(real_data, factor):
    files = sorted(real_data("range/osd").glob("*_depth.png"))
    share = np.mean([is_refused(factor * np.asarray(Image.open(file))) for file in files])
    assert share == 0 if factor == 1 else share >= 0.9


def test_no_uncropped_real_frame_is_refused_in_millimetres_or_metres(real_data):
    tables = list(real_data("range/wild").glob("*/frames.csv"))
    assert tables
    for table in tables:
        for frame in pd.read_csv(table).itertuples():
            stored = np.asarray(Image.open(table.with_name(f"{frame.frame}_depth.png")))
            metres = stored * frame.depth_unit
            assert unit_of(metres) == 1
            assert unit_of(np.rint(1000 * metres).astype(int)) == 0.001
