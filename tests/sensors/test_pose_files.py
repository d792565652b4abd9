import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import geon_lab as gl
from geon_lab.cli import main
from geon_lab.libraries import open3d
from geon_lab.sensors.formats.pose_files import read_poses
from geon_lab.simulation.tabletop import camera_pose, view_from

POSES = [camera_pose(azimuth, 30) for azimuth in (10, 100, 190)]
NUMBERED = [Path(f"{k:06}.png") for k in range(3)]


def bop(poses):
    backs = np.linalg.inv(poses)
    lens = {"cam_K": [525, 0, 319.5, 0, 525, 239.5, 0, 0, 1], "depth_scale": 1.0}
    places = [{"cam_R_w2c": [*b[:3, :3].flat], "cam_t_w2c": [*1000 * b[:3, 3]]} for b in backs]
    return json.dumps({k: lens | place for k, place in enumerate(places)})


def tum(poses, times):
    rows = [
        [time, *pose[:3, 3], *Rotation.from_matrix(pose[:3, :3]).as_quat()]
        for time, pose in zip(times, poses, strict=True)
    ]
    return "# timestamp tx ty tz qx qy qz qw\n" + "\n".join(" ".join(map(str, r)) for r in rows)


@pytest.mark.parametrize("suffix", ["json", "log", "txt"])
def test_what_open3d_writes(tmp_path, suffix):
    o3d, cameras = open3d(), []
    for pose in POSES:
        cameras.append(camera := o3d.camera.PinholeCameraParameters())
        camera.intrinsic = o3d.camera.PinholeCameraIntrinsic(640, 480, 525, 525, 319.5, 239.5)
        camera.extrinsic = np.linalg.inv(pose)
    trajectory = o3d.camera.PinholeCameraTrajectory()
    trajectory.parameters = cameras
    o3d.io.write_pinhole_camera_trajectory(str(path := tmp_path / f"poses.{suffix}"), trajectory)
    np.testing.assert_allclose(read_poses(path, NUMBERED), POSES, atol=1e-5)


def test_frames_find_their_poses_by_number_by_time_or_in_order(tmp_path):
    (path := tmp_path / "poses").write_text(bop(POSES))
    np.testing.assert_allclose(read_poses(path, NUMBERED[::-2]), POSES[::-2], atol=1e-9)
    path.write_text(tum(POSES, [1305031102.16, 1305031102.19, 1305031102.5]), encoding="utf-16")
    np.testing.assert_allclose(read_poses(path, [Path("1305031102.18.png")]), POSES[1:2], atol=1e-9)
    np.testing.assert_allclose(read_poses(path, [*map(Path, "abc")]), POSES, atol=1e-9)


def test_frames_counted_from_one_take_poses_counted_from_zero(tmp_path):
    (path := tmp_path / "poses").write_text(tum(POSES, range(3)))
    np.testing.assert_allclose(
        read_poses(path, [Path(f"{k}.png") for k in (1, 2, 3)]), POSES, atol=1e-9
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("{}", "no poses"),
        ('{"0": {"cam_K": [1]}}', "cam_R_w2c"),
        (bop(POSES)[:-20], "poses"),
        (tum(POSES[:2], [7, 8]), "2 poses for 3 frames"),
        (tum(POSES, range(3)).replace("qx qy qz qw", "qw qx qy qz"), "start with qw"),
        ("0 0 0 1 0 0 0 5\n1 0 0 1 0 0 0 5\n", "unit quaternion"),
        ("1 2 3\n4 5 6\n", "TUM"),
        ("0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n1 1 2\n1 0 0 0\n", "cut short"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "poses").write_text(text)
    with pytest.raises(gl.InputError, match=cause):
        read_poses(path, NUMBERED)


@pytest.mark.parametrize("with_poses", [True, False])
def test_segment_makes_one_model_of_a_bop_scene(tmp_path, capsys, with_poses):
    solids = [
        gl.Sphere(np.array([0.1, 0, 0.04]), 0.04),
        gl.Box(np.array([-0.1, 0.05, 0.04]), np.array([0.1, 0.06, 0.08])),
        gl.Cone(np.array([0, -0.12, 0.05]), 0.04, 0.1, np.array([0, 0, 1.0])),
    ]
    (tmp_path / "depth").mkdir()
    for name, pose in zip(NUMBERED, POSES, strict=True):
        millimetres = 1000 * np.nan_to_num(view_from(pose, solids, 0).image.depth)
        Image.fromarray(millimetres.round().astype(np.uint16)).save(tmp_path / "depth" / name)
    (cameras := tmp_path / "scene_camera.json").write_text(bop(POSES))
    command = ["segment", tmp_path, "--together", "--camera", cameras, "--out", tmp_path / "out"]
    command = [*map(str, command + ["--poses", cameras] * with_poses)]
    assert main(command) == 0
    scene = gl.SceneModel.load(tmp_path / "out")
    assert (len(scene.parts), len(scene.poses)) == (3, 3)
    moved = np.linalg.inv(scene.poses[0]) @ scene.poses[2]
    np.testing.assert_allclose(moved, np.linalg.inv(POSES[0]) @ POSES[2], atol=0.01)
    (tmp_path / "depth" / NUMBERED[1]).write_bytes(b"damaged")
    if with_poses:
        assert main(command) == 1
        assert "1 of 3 files were left out" in capsys.readouterr().err
        assert len(gl.SceneModel.load(tmp_path / "out").poses) == 2
