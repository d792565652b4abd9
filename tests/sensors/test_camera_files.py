"""One camera, written down as each program writes it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from geon_lab.geometry.camera import KINECT_CAMERA, Camera
from geon_lab.sensors.cameras import read_cameras
from geon_lab.sensors.range_files import read_range_image, read_with_unit

K = [50, 0, 19.5, 0, 52, 14.5, 0, 0, 1]
FIELDS = {"fx": 50, "fy": 52, "cx": 19.5, "cy": 14.5}
SIZE = {"width": 40, "height": 30}
OPEN3D = SIZE | {"intrinsic_matrix": [50, 0, 0, 0, 52, 0, 19.5, 14.5, 1]}
LENS = [0.1, -0.2, 0.001, 0.002, 0.03]
LENS_FIELDS = dict(zip(["k1", "k2", "p1", "p2", "k3"], LENS, strict=True))
WITH_LENS = {"distortion": (*LENS, 0, 0, 0)}
METADATA = (
    "Frame Info: \nResolution x,40\nResolution y,30\n\nFx,50.0\nFy,52.0\nPPx,19.5\nPPy,14.5\n"
)


def ros_calibration(model, terms):
    return (
        "image_width: 40\nimage_height: 30\ncamera_name: depth\n"
        f"camera_matrix:\n  rows: 3\n  cols: 3\n  data: {K}\ndistortion_model: {model}\n"
        f"distortion_coefficients:\n  rows: 1\n  cols: {len(terms)}\n  data: {terms}\n"
        "projection_matrix:\n  rows: 3\n  cols: 4\n  data: [9, 0, 9, 0, 0, 9, 9, 0, 0, 0, 1, 0]\n"
    )


ROS_MESSAGE = (
    f'header:\n  seq: 1\nheight: 30\nwidth: 40\ndistortion_model: "plumb_bob"\nD: {LENS}\nK: {K}\n'
    "roi:\n  x_offset: 0\n  height: 0\n  width: 0\n---\n"
)
OPENCV = (
    "%YAML:1.0\n---\ncamera_matrix: !!opencv-matrix\n   rows: 3\n   cols: 3\n   dt: d\n"
    f"   data: [ 50., 0., 1.95e+01, 0.,\n      52., 14.5, 0., 0., 1. ]\ndist_coeffs: {LENS}\n"
)
ORB_SLAM = (
    '%YAML:1.0\n\nCamera.type: "PinHole"\nViewer.PointSize:2\nDepthMapFactor: 5000.0 # a metre\n'
    + "".join(f"Camera.{key}: {value}\n" for key, value in (FIELDS | LENS_FIELDS).items())
)
# Each file's content, and what it states besides fx, fy, cx and cy.
FILES = {
    "Open3D": (OPEN3D, SIZE),
    "Open3D, typed by rows": ({"intrinsic": SIZE | {"intrinsic_matrix": K}}, SIZE),
    "Open3D recorder": (OPEN3D | {"depth_scale": 4000.0}, SIZE | {"depth_unit": 0.00025}),
    "BOP": (FIELDS | SIZE | {"depth_scale": 0.1}, SIZE | {"depth_unit": 0.0001}),
    "BOP, one image": ({"cam_K": K, "depth_scale": 1.0}, {"depth_unit": 0.001}),
    "librealsense": (
        {"fx": 50, "fy": 52, "ppx": 19.5, "ppy": 14.5, "coeffs": [0] * 5, "depth_scale": 1e-4}
        | {"model": "distortion.inverse_brown_conrady"},
        {"depth_unit": 0.0001},
    ),
    "sections": ({"depth_scale": 1000, "camera": FIELDS}, {"depth_unit": 0.001}),
    "lens beside": ({"CameraMatrix": FIELDS, "Distortion": LENS_FIELDS}, WITH_LENS),
    "plain YAML": ("# mine\nfx: 5e1\nfy: 52\ncx: 19.5\ncy: 14.5\n", {}),
    "Python's print": (str(FIELDS), {}),
    "BOP, as YAML": (f"0: {{cam_K: {K}, depth_scale: 1.0}}\n", {"depth_unit": 0.001}),
    "ROS": (ros_calibration("plumb_bob", LENS), SIZE | WITH_LENS),
    "ROS, no lens": (ros_calibration("plumb_bob", [0] * 5), SIZE),
    "ROS, rational": (
        ros_calibration("rational_polynomial", [*LENS, 0.1, 0.2, 0.3]),
        SIZE | {"distortion": (*LENS, 0.1, 0.2, 0.3)},
    ),
    "ROS, fisheye": (
        ros_calibration("equidistant", [0.1, 0, 0, 0]),
        SIZE | {"distortion": (0.1, 0, 0, 0), "fisheye": True},
    ),
    "ROS message": (ROS_MESSAGE * 2, SIZE | WITH_LENS),
    "OpenCV": (OPENCV, WITH_LENS),
    "ORB-SLAM": (ORB_SLAM, WITH_LENS | {"depth_unit": 0.0002}),
    "RealSense": (METADATA, SIZE),
    "RealSense, German": (METADATA.replace(",", ";").replace(".", ","), SIZE),
    "matrix": ("# K: pixels\n5e+01 0 19.5 \n0 52 14.5 \n0 0 1 \n", {}),
    "matrix, titled": ("Intrinsics:\n50;0;19,5\n0;52;14,5\n0;0;1\n", {}),
    "matrix, printed": (str(np.reshape(K, (3, 3))), {}),
    "matrix, as lists": ("[[50, 0, 19.5],\n [0, 52, 14.5],\n [0, 0, 1]]", {}),
    "matrix, 4×4": ("50 0 19.5 0\n0 52 14.5 0\n0 0 1 0\n0 0 0 1\n", {}),
}


def write(path, content):
    text = content if isinstance(content, str) else json.dumps(content, indent="\t")
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    return path


@pytest.mark.parametrize("name", FILES)
def test_each_program_s_file_gives_the_camera(tmp_path, name):
    content, stated = FILES[name]
    (camera,) = read_cameras(write(tmp_path / "camera", content)).values()
    assert camera == Camera(**FIELDS, **stated)


def test_cameras_by_name_numbers_and_matrix(tmp_path, camera):
    assert read_cameras(" Kinect")[""] == KINECT_CAMERA
    assert read_cameras("50, 52, 19.5, 14.5, 40, 30")[""] == camera
    np.save(tmp_path / "K.npy", np.reshape(K, (3, 3)))
    for matrix in (np.reshape(K, (3, 3)), str(K), tmp_path / "K.npy"):
        assert read_cameras(matrix)[""] == Camera(**FIELDS)


@pytest.mark.parametrize("wrong", ["kinekt", "1,2,3", "0,1,2,3", "1,1,1,1,0,9", np.ones((3, 3))])
def test_what_is_no_camera_is_refused(wrong):
    with pytest.raises(ValueError, match="camera"):
        read_cameras(wrong)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"width": 40}, "neither fx"),
        ({"fx": 50, "cx": 1, "cy": 1}, "gives no 'fy'"),
        ("fx: [1", "does not describe"),
        ("", "empty"),
        ("1 0 0 0.5\n0 0 -1 0\n0 1 0 2\n0 0 0 1", "matrix is"),  # a pose
        (ros_calibration("ftheta", LENS), "lens model, ftheta"),
        (ros_calibration("rational_polynomial", [0.1] * 12), "distortion is"),
        (FIELDS | {"depth_scale": -1}, "depth.*positive"),
    ],
)
def test_a_file_that_is_no_camera_is_named(tmp_path, content, words):
    with pytest.raises(ValueError, match=f"mine.*{words}"):
        read_cameras(write(tmp_path / "mine", content))


def test_the_file_s_unit_is_for_depth_maps_and_yields_to_the_user(tmp_path, millimetres, points):
    camera = write(tmp_path / "camera.json", OPEN3D | {"depth_scale": 4000})
    for name, array in {
        "depth": 4 * millimetres,
        "cloud": points,
        "metres": points[..., 2],
    }.items():
        np.save(tmp_path / f"{name}.npy", array)
    for name, given, taken in [("depth", None, 0.00025), ("cloud", None, 1), ("metres", 1, 1)]:
        image, unit = read_with_unit(tmp_path / f"{name}.npy", camera, given)
        np.testing.assert_allclose(image.points, points, atol=1e-6)
        assert unit == taken
    with pytest.raises(ValueError, match=r"m away.*depth_unit"):
        read_range_image(tmp_path / "metres.npy", camera)


def test_each_image_of_a_bop_scene_gets_its_own_camera(tmp_path, millimetres, camera):
    cropped = [*K[:2], 9.5, *K[3:]]
    scene = {"3": {"cam_K": K, "depth_scale": 1.0}, "12": {"cam_K": cropped, "depth_scale": 0.1}}
    cameras = write(tmp_path / "scene_camera.json", scene)
    for number, scale, cx in [(3, 1, 19.5), (12, 10, 9.5)]:
        np.save(path := tmp_path / f"{number:06}.npy", scale * millimetres)
        expected = replace(camera, cx=cx).rays()[1, 1] * millimetres[1, 1] / 1000
        assert read_range_image(path, cameras).points[1, 1] == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"2 cameras \(3, 12"):
        read_range_image(path.rename(tmp_path / "000004.npy"), cameras)


@pytest.mark.parametrize("camera", ["100,104,39.5,29.5", "100,104,39.5,29.5,80,60"])
def test_intrinsics_for_another_resolution_are_told_to_rescale(tmp_path, millimetres, camera):
    np.save(tmp_path / "a.npy", millimetres)
    with pytest.raises(ValueError, match=r"80×60.*rescale.*fx and cx by 0\.5") as refusal:
        read_range_image(tmp_path / "a.npy", camera)
    assert "crop" not in str(refusal.value)
