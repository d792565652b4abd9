"""Cameras as people give them: by name, as numbers, as a matrix or in a file."""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import KINECT_CAMERA, SR4000_CAMERA, Camera
from geon_lab.sensors.formats.camera_files import camera_from_numbers, read_camera_file

CameraLike = Camera | str | PathLike[str] | np.ndarray

NAMED_CAMERAS = {"kinect": KINECT_CAMERA, "sr4000": SR4000_CAMERA}
CAMERA_CHOICES = (
    "kinect, sr4000, fx,fy,cx,cy (optionally ,width,height), a 3×3 matrix, or a camera file from "
    "Open3D, BOP, ROS, OpenCV or the RealSense Viewer"
)


def read_cameras(camera: CameraLike) -> dict[str, Camera]:
    """Return the cameras that a name, numbers or a file describe, by their names in the file."""
    if isinstance(camera, Camera):
        return {"": camera}
    if not isinstance(camera, str | PathLike):
        return {"": camera_from_numbers(camera)}
    text = str(camera).strip()
    if text.lower() in NAMED_CAMERAS:
        return {"": NAMED_CAMERAS[text.lower()]}
    if re.fullmatch(r"[-+.,;\s\deE()\[\]]+", text):
        return {"": camera_from_numbers(re.findall(r"[^,;\s()\[\]]+", text))}
    if not (path := Path(text).expanduser()).is_file():
        raise InputError(
            f"the camera {text!r} is not a known name or a file: give {CAMERA_CHOICES}"
        )
    return read_camera_file(path)


def camera_for(image: Path, cameras: dict[str, Camera]) -> Camera:
    """Pick an image's camera. BOP lists one for each image, under the number in its name."""
    if len(set(cameras.values())) == 1:
        return next(iter(cameras.values()))
    for number in re.findall(r"\d+", image.stem)[-1:]:
        if camera := cameras.get(str(int(number))) or cameras.get(number):
            return camera
    raise InputError(
        f"the camera file has {len(cameras)} cameras ({', '.join(list(cameras)[:3])}…), and none "
        'is numbered like this image: give its own, `camera="fx,fy,cx,cy"`'
    )
