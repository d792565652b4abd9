"""A snapshot from the RealSense Viewer: NAME.raw, and NAME_metadata.csv beside it."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import Camera
from geon_lab.sensors.formats.camera_files import read_camera_file, realsense_fields
from geon_lab.sensors.formats.text_tables import open_text
from geon_lab.sensors.limits import check_size


def read_realsense_raw(path: Path, camera: Camera | None) -> tuple[np.ndarray, Camera]:
    """Read a Viewer snapshot. ``camera`` stands in if its metadata file has been lost."""
    name = f"{path.stem}_metadata.csv"
    beside = (file for file in path.parent.iterdir() if file.name.lower() == name.lower())
    if metadata := next(beside, None):
        unit = camera.depth_unit if camera else None  # which the metadata does not record
        camera = replace(read_camera_file(metadata)[""], depth_unit=unit)
        with open_text(metadata) as file:
            stream = realsense_fields(file.read(2**20)).get("format", "Z16")
        if stream.upper() != "Z16":
            raise InputError(f"its format is {stream}, not depth (Z16): save the depth stream")
    if camera is None or camera.shape is None:
        raise InputError(
            f"a .raw file does not say its size or its camera: put {name} beside it, or give "
            '`camera="fx,fy,cx,cy,width,height"`'
        )
    check_size(math.prod(camera.shape))
    if (size := path.stat().st_size) != (expected := 2 * math.prod(camera.shape)):
        raise InputError(
            f"it is truncated or from another camera: it has {size:,} bytes, and "
            f"{camera.width}×{camera.height} pixels of depth take {expected:,}"
        )
    return np.fromfile(path, "<u2").reshape(camera.shape), camera
