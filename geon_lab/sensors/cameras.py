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
    """Return the one camera that is meant, under "", or one for each image, by its number."""
    if isinstance(camera, Camera):
        return {"": camera}
    if not isinstance(camera, str | PathLike):
        return {"": camera_from_numbers(camera)}
    text = str(camera).strip()
    if text.lower() in NAMED_CAMERAS:
        return {"": NAMED_CAMERAS[text.lower()]}
    if re.fullmatch(r"[-+.,;\s\deE()\[\]]+", text):
        return {"": camera_from_numbers(re.findall(r"[^,;\s()\[\]]+", text))}
    file, chosen = text, None
    if "#" in text and not Path(text).expanduser().is_file():
        file, chosen = text.rsplit("#", 1)
    if not (path := Path(file).expanduser()).is_file():
        raise InputError(
            f"the camera {text!r} is not a known name or a file: give {CAMERA_CHOICES}"
        )
    cameras = read_camera_file(path)
    if chosen in cameras:
        return {"": cameras[chosen]}
    if chosen is None and all(name.isdigit() for name in cameras):
        return cameras
    if chosen is None and len(set(cameras.values())) == 1:
        return {"": next(iter(cameras.values()))}
    listed = [f"{name} (fx {each.fx:g})" for name, each in cameras.items()]
    raise InputError(
        f"{path.name} describes the cameras {', '.join(listed[:8])}. Name the one that took the "
        f'depth, or the one that it was aligned to, as in `camera="{file}#{list(cameras)[-1]}"`'
    )


def camera_for(image: Path, cameras: dict[str, Camera]) -> Camera:
    """Pick an image's camera. BOP lists one for each image, under the number in its name."""
    for number in re.findall(r"\d+", image.stem)[-1:]:
        if camera := cameras.get(str(int(number))) or cameras.get(number):
            return camera
    if len(set(cameras.values())) == 1:
        return next(iter(cameras.values()))
    raise InputError(
        f"the camera file has {len(cameras)} cameras ({', '.join(list(cameras)[:3])}…), and none "
        'is numbered like this image: name its own, as in `camera="FILE#3"`'
    )
