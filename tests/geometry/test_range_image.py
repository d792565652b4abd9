import numpy as np
import pytest

from geon_lab.geometry.camera import SR4000_CAMERA, Camera
from geon_lab.geometry.range_image import RangeImage

CAMERA = Camera(fx=2, fy=4, cx=1, cy=0)


@pytest.mark.parametrize(
    ("depth", "unit"),
    [
        ([[0, 65535, 1], [2000, 2000, 2000]], None),
        ([[np.nan, np.inf, 1e-3], [2, 2, 2]], None),
        ([[-1, 65535, 4], [8000, 8000, 8000]], 0.00025),
    ],
)
def test_depth_becomes_points_in_metres(depth, unit):
    image = RangeImage.from_depth(np.array(depth), CAMERA, unit)
    assert image.points[1] == pytest.approx(np.array([[-1, 0.5, 2], [0, 0.5, 2], [1, 0.5, 2]]))
    assert np.isnan(image.points[0, :2]).all()
    assert image.crop(slice(1, 2), slice(2, 3)).points[0, 0] == pytest.approx([1, 0.5, 2])


def test_distorted_rays_project_back_onto_their_pixels():
    pixels = np.moveaxis(np.indices((144, 176)), 0, -1)
    np.testing.assert_allclose(SR4000_CAMERA.project(SR4000_CAMERA.rays()), pixels, atol=1e-6)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: RangeImage(np.ones((4, 4))), "from_depth"),
        (lambda: RangeImage.from_depth(np.ones((4, 4)), SR4000_CAMERA), "176×144"),
        (lambda: Camera(1, 1, 0, 0, width=4), "width and height"),
        (lambda: Camera(1, 1, 0, 0, distortion=(0.1,) * 3), "first 2, 4, 5 or 8"),
        (lambda: Camera(1, 1, 0, 0, 9, 9, distortion=(-0.9, 0)).rays(), "folds"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
