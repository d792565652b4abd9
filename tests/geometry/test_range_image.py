from dataclasses import replace

import numpy as np
import pytest

from geon_lab.geometry.camera import SR4000_CAMERA, Camera
from geon_lab.geometry.range_image import RangeImage

CAMERA = Camera(fx=2, fy=4, cx=1, cy=0)


@pytest.mark.parametrize(
    ("depth", "unit"),
    [
        ([[0, 65535, 900], [2000, 2000, 2000]], 0.001),
        ([[np.nan, np.inf, 1e-3], [2, 2, 2]], None),
        ([[-1, 65535, 4], [8000, 8000, 8000]], 0.00025),
    ],
)
def test_depth_becomes_points_in_metres(depth, unit):
    image = RangeImage.from_depth(np.array(depth), CAMERA, unit)
    assert image.points[1] == pytest.approx(np.array([[-1, 0.5, 2], [0, 0.5, 2], [1, 0.5, 2]]))
    assert np.isnan(image.points[0, :2]).all()
    assert image.crop(slice(1, 2), slice(2, 3)).points[0, 0] == pytest.approx([1, 0.5, 2])


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "u4"])
def test_a_type_s_maximum_is_no_return(dtype):
    largest = (np.finfo if dtype[0] == "f" else np.iinfo)(dtype).max
    image = RangeImage.from_depth(np.array([[largest, 2]], dtype), CAMERA, 1.0)
    np.testing.assert_array_equal(image.depth, [[np.nan, 2]])


@pytest.mark.parametrize("hole", [0, np.inf, -np.inf, np.finfo("f4").max])
def test_holes_among_points_become_nan_in_a_copy(hole):
    points = np.array([[[hole] * 3, [1, 2, 3]]])
    np.testing.assert_array_equal(RangeImage(points).points, [[[np.nan] * 3, [1, 2, 3]]])
    assert points[0, 0, 0] == hole


def test_a_matrix_serves_as_the_camera():
    image = RangeImage.from_depth(np.ones((3, 5)), np.array([[2, 0, 2], [0, 4, 1], [0, 0, 1]]))
    assert image.points[0, 0] == pytest.approx([-1, -0.25, 1])


RATIONAL = Camera(60, 61, 40, 30, 80, 60, (0.5, -0.1, 0.01, -0.02, 0.03, 0.8, 0.05, 0.02))
FISHEYE = Camera(50, 51, 40, 30, 80, 60, (0.1, -0.05, 0.02, -0.01), fisheye=True)


@pytest.mark.parametrize(
    ("camera", "pixel"), [(RATIONAL, (14.08568, 66.02105)), (FISHEYE, (15.81098, 63.18467))]
)
def test_the_lens_models_are_opencv_s(camera, pixel):
    """The pixels are those of cv2.projectPoints and cv2.fisheye.projectPoints."""
    assert camera.project(np.array([0.5, -0.3, 1.0])) == pytest.approx(pixel, abs=1e-4)


@pytest.mark.parametrize("camera", [SR4000_CAMERA, replace(RATIONAL, fx=80, fy=80), FISHEYE])
def test_distorted_rays_project_back_onto_their_pixels(camera):
    pixels = np.moveaxis(np.indices(camera.shape), 0, -1)
    np.testing.assert_allclose(camera.project(camera.rays()), pixels, atol=1e-6)


def test_corners_beyond_a_lens_s_fold_have_no_return():
    camera = Camera(50, 50, 40, 30, 81, 61, (-0.25, 0))  # r − r³/4 is at most 0.770
    radius = np.hypot(*(np.indices((61, 81)) - np.reshape([30, 40], (2, 1, 1)))) / 50
    depth = RangeImage.from_depth(np.ones((61, 81)), camera).depth
    assert np.isnan(depth[radius > 0.771]).all()
    assert (depth[radius < 0.769] == 1).all()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: RangeImage(np.ones((4, 4))), "from_depth"),
        (lambda: RangeImage.from_depth(np.ones((4, 4)), SR4000_CAMERA), "176×144"),
        (lambda: RangeImage(np.ones((4, 4, 3))).crop(slice(9, 12), slice(2)), "crop is empty"),
        (lambda: Camera(1, 1, 0, 0, width=4), "width and height"),
        (lambda: Camera(1, 1, 0, 0, distortion=(0.1,) * 3), "first 2, 4, 5 or 8"),
        (lambda: Camera(1, 1, 0, 0, 9, 9, distortion=(-0.9, 0)).rays(), "folds"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
