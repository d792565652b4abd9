"""Cameras as people give them: by name, as numbers, or in an Open3D or RealSense file."""

import json
import re
from os import PathLike
from pathlib import Path

import numpy as np

from geon_lab.geometry.camera import KINECT_CAMERA, SR4000_CAMERA, Camera
from geon_lab.sensors.formats.text_tables import open_text
from geon_lab.sensors.limits import check_size

CameraLike = Camera | str | PathLike[str]

NAMED_CAMERAS = {"kinect": KINECT_CAMERA, "sr4000": SR4000_CAMERA}
CAMERA_CHOICES = (
    "kinect, sr4000, fx,fy,cx,cy (optionally ,width,height), an Open3D intrinsics JSON file or a "
    "RealSense metadata file"
)
_LONGEST_FILE = 2**20


def as_camera(camera: CameraLike) -> Camera:
    """Return the camera that a name, a list of numbers in a string, or a file describes."""
    if isinstance(camera, Camera):
        return camera
    text = str(camera).strip()
    if text.lower() in NAMED_CAMERAS:
        return NAMED_CAMERAS[text.lower()]
    if re.fullmatch(r"[-+.,;\s\deE()\[\]]+", text):
        return _from_numbers(text)
    path = Path(text).expanduser()
    if not path.is_file():
        raise ValueError(
            f"the camera {text!r} is not a known name or a file: give {CAMERA_CHOICES}"
        )
    with open_text(path) as file:
        content = file.read(_LONGEST_FILE)
    parse = _from_open3d if content.lstrip().startswith("{") else _from_realsense
    try:
        return parse(content)
    except KeyError as error:
        raise ValueError(f"{path.name} gives no {error}; a camera is {CAMERA_CHOICES}") from None
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{path.name} does not describe a camera: {error}") from None


def check_fit(camera: Camera, shape: tuple[int, ...]) -> None:
    """Catch a camera without a size that is for other images: its centre is far off theirs."""
    height, width = shape
    off_center = max(abs(camera.cx / (width - 1) - 0.5), abs(camera.cy / (height - 1) - 0.5))
    if camera.shape is None and off_center > 0.2:
        raise ValueError(
            f"the camera's centre, ({camera.cx:g}, {camera.cy:g}), suggests another image size "
            f"than {width}×{height}. If the image is a crop and the camera is right, add the "
            f"size: --camera fx,fy,cx,cy,{width},{height}"
        )


def realsense_fields(content: str) -> dict[str, str]:
    """Return the ``key,value`` lines of a RealSense metadata file, with keys in lower case."""
    pairs = re.findall(r"^[ \t]*(\w[^,;\t\n]*)([,;\t])(.*)$", content.replace('"', ""), re.M)
    return {
        key.strip().lower(): value.split(mark)[0].strip().replace(",", ".")
        for key, mark, value in pairs
    }


def _from_numbers(text: str) -> Camera:
    cells = re.findall(r"[^,;\s()\[\]]+", text)
    try:
        if len(cells) not in (4, 6):
            raise ValueError("it takes fx,fy,cx,cy or fx,fy,cx,cy,width,height")
        fx, fy, cx, cy = map(float, cells[:4])
        return _sized(fx, fy, cx, cy, *cells[4:]) if cells[4:] else Camera(fx, fy, cx, cy)
    except ValueError as error:
        raise ValueError(f"{text!r} does not describe a camera: {error}") from None


def _from_open3d(content: str) -> Camera:
    fields = json.loads(content)
    fields = fields.get("intrinsic", fields)  # as in a file of PinholeCameraParameters
    matrix = np.array(fields["intrinsic_matrix"], dtype=float).reshape(3, 3)
    if matrix[2, :2].any():  # Open3D lists the columns, and people who type one list the rows
        matrix = matrix.T
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    return _sized(fx, fy, cx, cy, fields["width"], fields["height"])


def _from_realsense(content: str) -> Camera:
    fields = realsense_fields(content)
    fx, fy, cx, cy = (float(fields[key]) for key in ("fx", "fy", "ppx", "ppy"))
    return _sized(fx, fy, cx, cy, fields["resolution x"], fields["resolution y"])


def _sized(fx: float, fy: float, cx: float, cy: float, *size: str | float) -> Camera:
    width, height = map(float, size)
    if not (width.is_integer() and height.is_integer()):
        raise ValueError("the width and the height must be whole numbers")
    check_size(int(width * height))
    return Camera(fx, fy, cx, cy, int(width), int(height))
