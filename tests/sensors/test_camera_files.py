"""One camera, written down as each program writes it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from geon_lab.geometry.camera import KINECT_CAMERA, Camera
from geon_lab.geometry.range_image import RangeImage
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
FISHEYE = {"distortion": (0.1, -0.02, 0.003, 0.004), "fisheye": True}
FOUR_TERMS = {"distortion": (*LENS[:4], 0, 0, 0, 0)}
OTHER = [80, 0, 19.5, 0, 80, 14.5, 0, 0, 1]
OTHER_FIELDS = FIELDS | {"fx": 80, "fy": 80}


def lines(fields, form="{}: {}"):
    return "".join(form.format(*item) + "\n" for item in fields.items())


def opencv_matrix(name, numbers):
    return f"{name}: !!opencv-matrix\n   rows: 1\n   cols: 9\n   dt: d\n   data:{numbers}\n"


def opencv_xml(**values):
    matrix = '<{0} type_id="opencv-matrix"><rows>3</rows><dt>d</dt><data>\n {1}</data></{0}>'
    body = "".join(matrix.format(key, " ".join(map(str, v))) for key, v in values.items())
    return f'<?xml version="1.0"?>\n<opencv_storage><flags>14</flags>{body}</opencv_storage>'


def kalibr(name="cam0", camera="pinhole", lens="radtan", terms=LENS[:4], more=()):
    fields = {"camera_model": camera, "distortion_model": lens, "distortion_coeffs": list(terms)}
    fields |= {"intrinsics": [*more, *FIELDS.values()], "resolution": [40, 30], "rostopic": "/a"}
    return f"{name}:\n  cam_overlaps: [1]\n" + lines(fields, "  {}: {}")


def vins(model="PINHOLE", **more):
    return (
        f"%YAML:1.0\n---\nmodel_type: {model}\ncamera_name: camera\nmin_dist: 30\nacc_w: 0.1\n"
        f"distortion_parameters:\n{lines(dict(list(LENS_FIELDS.items())[:4]), '   {}: {}')}"
        f"projection_parameters:\n{lines(FIELDS, '   {}: {}')}{lines(more)}"
    )


NERFSTUDIO = {"fl_x": 50, "fl_y": 52, "cx": 19.5, "cy": 14.5, "w": 40, "h": 30} | {
    "frames": [{"file_path": "a.png", "transform_matrix": np.eye(4).tolist()}]
}
K1_TO_K4 = dict(zip(["k1", "k2", "k3", "k4"], FISHEYE["distortion"], strict=True))
RAW_PAIR = "".join(
    opencv_matrix(f"{side}.{key}", numbers)
    for side in ("LEFT", "RIGHT")
    for key, numbers in {"D": LENS, "K": OTHER}.items()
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
    "ROS 2 message": ("k:\n" + "".join(f"- {n}\n" for n in K) + "d: []\nbinning_x: 0\n", {}),
    "ROS, fisheye flag": (
        {"camera_model": "fisheye", "K": K, "D": FISHEYE["distortion"]},
        FISHEYE,
    ),
    "OpenCV, fisheye": (
        f"%YAML:1.0\nfisheye_model: 1\n{opencv_matrix('camera_matrix', K)}"
        + opencv_matrix("distortion_coefficients", list(FISHEYE["distortion"])),
        FISHEYE,
    ),
    "OpenCV, no fisheye": (OPENCV + "fisheye_model: 0\nboard_width: 9\n", WITH_LENS),
    "OpenCV XML": (
        opencv_xml(cameraMatrix=K, dist_coeffs=LENS, cameraMatrix_std_dev=[1, 2, 3, 4]),
        WITH_LENS,
    ),
    "OpenCV in Python": ({"mtx": np.reshape(K, (3, 3)).tolist(), "dist": [LENS]}, WITH_LENS),
    "ORB-SLAM 2, rectified": (lines(FIELDS, "Camera.{}: {}") + RAW_PAIR, {}),
    "ORB-SLAM 3": (
        'File.version: "1.0"\nCamera.type: "KannalaBrandt8"\nRGBD.DepthMapFactor: 1000.0\n'
        + lines(FIELDS | K1_TO_K4, "Camera1.{}: {}")
        + lines(SIZE | {"newWidth": 20, "fps": 30}, "Camera.{}: {}"),
        SIZE | FISHEYE | {"depth_unit": 0.001},
    ),
    "VINS": (vins(fisheye=0), FOUR_TERMS),
    "Kalibr": (kalibr(), SIZE | FOUR_TERMS),
    "Kalibr, fisheye": (kalibr(lens="equidistant", terms=FISHEYE["distortion"]), SIZE | FISHEYE),
    "nerfstudio": (NERFSTUDIO | {"camera_model": "OPENCV"} | LENS_FIELDS, SIZE | WITH_LENS),
    "nerfstudio, fisheye": (
        NERFSTUDIO | {"camera_model": "OPENCV_FISHEYE", "p1": 0} | K1_TO_K4,
        SIZE | FISHEYE,
    ),
    "instant-ngp": (NERFSTUDIO | {"is_fisheye": True} | K1_TO_K4, SIZE | FISHEYE),
    "Azure Kinect's parameters": (
        FIELDS | {"k4": 0.1, "k5": 0.2, "k6": 0.3, "codx": 0, "metric_radius": 1.7} | LENS_FIELDS,
        {"distortion": (*LENS, 0.1, 0.2, 0.3)},
    ),
    "RealSense D455": (
        FIELDS | {"model": "distortion.inverse_brown_conrady", "coeffs": LENS},
        WITH_LENS,
    ),
    "Open3D trajectory": ({"parameters": [{"intrinsic": OPEN3D, "extrinsic": [1] * 16}] * 2}, SIZE),
    "said twice": (FIELDS | {"K": K, "skew": 0, "depth_unit": 0.01}, {"depth_unit": 0.01}),
    "header": ("fx,cx,fy,cy\n50,19.5,52,14.5\n,,,\n", {}),
    "header, with a lens": (
        ";".join(["", "cx (px)", "cy (px)", "fx (px)", "fy (px)", *LENS_FIELDS])
        + "\n0;19,5;14,5;50;52;0,1;-0,2;0,001;0,002;0,03\n",
        WITH_LENS,
    ),
    "header, as a comment": ("# width height fx fy cx cy\n40 30 50 52 19.5 14.5\n", SIZE),
    "key = value": (
        "[depth]\n# fx = 1\n" + lines(FIELDS | LENS_FIELDS, "{} = {} ; mine"),
        WITH_LENS,
    ),
    "matrix, indented": (np.reshape(K, (3, 3)).tolist(), {}),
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
        ("fx: [1", "is not read"),
        ("", "empty"),
        ("1 0 0 0.5\n0 0 -1 0\n0 1 0 2\n0 0 0 1", "matrix is"),  # a pose
        (ros_calibration("ftheta", LENS), "lens model, ftheta"),
        (ros_calibration("rational_polynomial", [0.1] * 12), "distortion is"),
        (FIELDS | {"depth_scale": -1}, "depth.*positive"),
        (FIELDS | {"depth_unit": "inch"}, "depth_unit would be left over"),
        (SIZE | {"fx": 1.25, "fy": 1.73, "cx": 0.5, "cy": 0.5}, "normalised"),
        (FIELDS | {"fx": 1.93, "fy": 1.93}, "in pixels"),  # millimetres
        (FIELDS | {"RadialDistortion": [0.1, 0.2]}, "RadialDistortion would be left over"),
        (FIELDS | {"distortion": {"a": 0.1}}, "distortion.a would be left over"),
        (FIELDS | {"color_k1": 0.1, "skew": 9}, "skew, color_k1 would be left over"),
        (FIELDS | LENS_FIELDS | {"undistorted": True}, "undistorted would be left over"),
        (FIELDS | {"k1": 0.5, "D": LENS}, "k1 would be left over"),
        (FIELDS | {"sensor": {"type": "fisheye"}}, "sensor.type would be left over"),
        (FIELDS | {"infrared": OTHER}, "infrared would be left over"),
        (FIELDS | {"depth_camera": [80, 80, 19, 14]}, "depth_camera would be left over"),
        (FIELDS | {"K": OTHER}, "fx and K disagree"),
        (lines(FIELDS) + lines(OTHER_FIELDS), "fx and fx disagree"),
        (f"[LEFT]\n{lines(FIELDS, '{}={}')}[RIGHT]\n{lines(OTHER_FIELDS, '{}={}')}", "disagree"),
        ({"K": K, "D": FISHEYE["distortion"]}, "may be a fisheye's: add distortion_model"),
        (NERFSTUDIO | K1_TO_K4, "may be a fisheye's"),
        (FIELDS | {"D": LENS[:3]}, "distortion is"),
        (FIELDS | {"model": 5, "coeffs": LENS}, "lens model, 5"),
        (ros_calibration("plumb_bob", LENS[:4]) + "fisheye: true", "plumb_bob, is not a fisheye"),
        (kalibr(camera="ds", lens="none", terms=(), more=(0.1, 0.5)), "camera"),
        (kalibr(lens="fov", terms=[0.9]), "distortion_coeffs would be left over"),
        (vins("MEI"), "lens model, mei"),
        (vins(fisheye=1), "fisheye would be left over"),
        ("a,b,c,d\n50,19.5,52,14.5\n", "neither fx"),
        ("Give fx, then cx, fy and cy\n50 19.5 52 14.5\n", "does not name each"),
        ("50 0 19.5\n0 52 14.5\n0 0 1\nk1 -0.2\n", "k1"),
        (lines(FIELDS, "{},{}") + "lens\n0.1,0.2\n", "have no name"),
        ("1 SIMPLE_RADIAL 40 30 50 19.5 14.5 0.1\n", "SIMPLE_RADIAL"),
    ],
)
def test_a_file_that_is_no_camera_is_named(tmp_path, content, words):
    with pytest.raises(ValueError, match=f"mine.*{words}"):
        read_cameras(write(tmp_path / "mine", content))


STEREO = ros_calibration("plumb_bob", [0]).replace("9, 0, 9, 0, 0, 9, 9", "80, 0, 19, 0, 0, 80, 14")
TWO_CAMERAS = [
    (lines(OTHER_FIELDS, "color.{}: {}") + lines(FIELDS, "depth.{}: {}"), "color", "depth"),
    (lines(OTHER_FIELDS, "{}_rgb = {}") + lines(FIELDS, "{}_d = {}"), "fx_rgb", "fx_d"),
    (OTHER_FIELDS | LENS_FIELDS | {"depth": FIELDS}, "fx", "depth"),
    ({"intrinsics": OTHER, "depth_intrinsics": K}, "intrinsics", "depth_intrinsics"),
    (opencv_xml(M1=OTHER, D1=LENS, M2=K, D2=[0] * 5, R=np.eye(3).ravel()), "M1", "M2"),
    (lines(OTHER_FIELDS, "Camera1.{}: {}") + lines(FIELDS, "Camera2.{}: {}"), "Camera1", "Camera2"),
    (kalibr().replace("50", "80") + kalibr("cam1", terms=[0] * 4), "cam0", "cam1"),
    ([OTHER_FIELDS, FIELDS], "item0", "item1"),
    ("fx,fy,cx,cy\n80,80,19.5,14.5\n50,52,19.5,14.5\n", "item0", "item1"),
    (
        STEREO + "rectification_matrix: [0.999, 0.02, 0, -0.02, 0.999, 0, 0, 0, 1]",
        "projection_matrix",
        "camera_matrix",
    ),
]


@pytest.mark.parametrize(("content", "wrong", "right"), TWO_CAMERAS)
def test_two_cameras_are_both_named_and_either_can_be_picked(
    tmp_path, millimetres, points, content, wrong, right
):
    np.save(image := tmp_path / "frame_0.npy", millimetres)
    cameras = write(tmp_path / "mine", content)
    for unclear in (cameras, f"{cameras}#neither"):
        with pytest.raises(ValueError, match="mine#") as refusal:
            read_range_image(image, unclear)
        assert f"{wrong} (fx 80)" in str(refusal.value)
        assert f"{right} (fx 50)" in str(refusal.value)
    picked = read_range_image(image, f"{cameras}#{right}")
    np.testing.assert_allclose(picked.points, points, atol=1e-6)


def test_normalised_intrinsics_are_refused_however_they_come(tmp_path, millimetres):
    np.save(tmp_path / "a.npy", millimetres)
    with pytest.raises(ValueError, match="normalised"):
        read_range_image(tmp_path / "a.npy", "1.25,1.73,0.5,0.5")
    with pytest.raises(ValueError, match="normalised"):
        RangeImage.from_depth(millimetres, Camera(1.25, 1.73, 0.5, 0.5))


def test_the_d455_s_lens_is_librealsense_s(tmp_path):
    """The pixel and the ray are those of pyrealsense2 2.59, to within a fiftieth of a pixel."""
    lens = {"model": "inverse_brown_conrady", "coeffs": [-0.056, 0.066, -0.0004, 0.0006, -0.021]}
    fields = {"fx": 386.2, "fy": 385.7, "ppx": 324.1, "ppy": 243.9} | lens
    camera = read_cameras(write(tmp_path / "d455.json", fields))[""]
    assert camera.project(np.array([-0.7, -0.5, 1])) == pytest.approx([53.681, 57.780], abs=0.02)
    assert camera.rays((480, 640))[0, 0] == pytest.approx([-0.84823, -0.63819, 1], abs=5e-5)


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
