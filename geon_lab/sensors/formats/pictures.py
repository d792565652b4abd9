"""Depth in pictures: PNG, TIFF, OpenEXR and the RealSense Viewer's snapshots.

Each reader imports its library when called, which keeps the command line quick to start.
"""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import Camera
from geon_lab.sensors.formats.camera_files import read_camera_file
from geon_lab.sensors.formats.text_tables import open_text
from geon_lab.sensors.limits import check_frame, check_size

NOT_DEPTH = (
    "it is an 8-bit or colour picture, and the distances are not in it: save the depth itself, "
    "with 16 bits or as floats (from the RealSense Viewer, open the .raw file)"
)


def read_picture(path: Path, frame: int) -> np.ndarray:
    """Read a greyscale picture of 16 bits or more."""
    from PIL import PngImagePlugin, TiffImagePlugin

    # Image.open would apply a size limit of its own, with a message about attacks.
    is_png = path.suffix.lower() == ".png"
    opener = PngImagePlugin.PngImageFile if is_png else TiffImagePlugin.TiffImageFile
    with opener(path) as picture:
        check_frame(frame, getattr(picture, "n_frames", 1))
        picture.seek(frame)
        check_size(picture.width * picture.height)
        if not picture.mode.startswith(("I", "F")):
            raise InputError(NOT_DEPTH)
        return np.asarray(picture)


def read_tiff(path: Path, frame: int) -> np.ndarray:
    """Read one page of a TIFF file."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        check_frame(frame, len(file.pages))
        page = file.pages[frame].aspage()
        check_size(page.size // (3 if 3 in page.shape else 1))
        # Pillow lacks float64, and tifffile by itself lacks these two, which OpenCV and GDAL write.
        if (
            page.compression == tifffile.COMPRESSION.LZW
            or page.predictor == tifffile.PREDICTOR.FLOATINGPOINT
        ):
            return read_picture(path, frame)
        return page.asarray()


def read_exr(path: Path, variable: str | None) -> np.ndarray:
    """Read the channel of an OpenEXR file that holds the depth, or the named one."""
    import OpenEXR

    for part in OpenEXR.File(str(path), header_only=True).parts:
        first, last = part.header["dataWindow"]
        check_size(int(np.prod(last - first + 1, dtype=np.int64)))
    parts = OpenEXR.File(str(path), separate_channels=True).parts
    channels = {name: channel.pixels for part in parts for name, channel in part.channels.items()}
    if not channels:  # OpenEXR leaves out a part that it cannot decode
        raise InputError("it is truncated or damaged: no channel could be read")
    names = [name for name in channels if name.split(".")[-1] != "A" and channels[name].any()]
    names = [name for name in names if name == "Z" or "depth" in name.lower()] or names
    names = [variable] if variable else names or list(channels)
    # Renderers often write the same depth to R, G and B.
    if names[0] in channels and len({channels[name].tobytes() for name in names}) == 1:
        return channels[names[0]]
    raise InputError(f"pick the channel of depth with `variable`; it has {', '.join(channels)}")


def read_realsense_raw(path: Path, camera: Camera | None) -> tuple[np.ndarray, Camera]:
    """Read a Viewer snapshot. ``camera`` stands in if its metadata file has been lost."""
    name = f"{path.stem}_metadata.csv"
    beside = (file for file in path.parent.iterdir() if file.name.lower() == name.lower())
    if metadata := next(beside, None):
        unit = camera.depth_unit if camera else None  # which the metadata does not record
        (its_own,) = read_camera_file(metadata).values()
        camera = replace(its_own, depth_unit=unit)
        with open_text(metadata) as file:
            stream = re.search(r"(?im)^\W*format\W+(\w+)", file.read(2**20))
        if stream and stream[1].upper() != "Z16":
            raise InputError(f"its format is {stream[1]}, not depth (Z16): save the depth stream")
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
