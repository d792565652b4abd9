"""Arrays in files: PNG, TIFF, NumPy, MATLAB, RealSense snapshots and text grids.

Each reader imports its library when called, which keeps the command line quick to start.
"""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from geon_lab.geometry.camera import Camera
from geon_lab.sensors.cameras import as_camera, realsense_fields
from geon_lab.sensors.formats.text_tables import open_text
from geon_lab.sensors.limits import check_frame, check_size

NOT_DEPTH = (
    "it is an 8-bit or colour picture, and the distances are not in it: save the depth itself, "
    "with 16 bits or as floats (from the RealSense Viewer, open the .raw file)"
)
_MATLAB_NUMBERS = {"double", "single", "uint16", "int16", "uint32", "int32", "uint64", "int64"}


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
            raise ValueError(NOT_DEPTH)
        return np.asarray(picture)


def read_tiff(path: Path, frame: int) -> np.ndarray:
    """Read one page of a TIFF file."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        check_frame(frame, len(file.pages))
        page = file.pages[frame].aspage()
        _check_shape(page.shape)
        # Pillow lacks float64, and tifffile by itself lacks these two, which OpenCV and GDAL write.
        if (
            page.compression == tifffile.COMPRESSION.LZW
            or page.predictor == tifffile.PREDICTOR.FLOATINGPOINT
        ):
            return read_picture(path, frame)
        return page.asarray()


def read_npy(path: Path, frame: int) -> np.ndarray:
    """Read a NumPy array, or one frame of a stack without loading the others."""
    with path.open("rb") as file:
        shape, dtype = _npy_header(file)
    if dtype.hasobject:
        raise ValueError("it holds Python objects, which are never loaded: save a plain array")
    _check_shape(_pick_frame(np.broadcast_to(0, shape), frame).shape)
    return np.array(_pick_frame(np.load(path, mmap_mode="r"), frame))


def npz_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """Return the shape of each plain array in an .npz file, from the headers alone."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        headers = {name.removesuffix(".npy"): _npy_header(archive.open(name)) for name in names}
    return {name: shape for name, (shape, dtype) in headers.items() if not dtype.hasobject}


def read_npz_arrays(path: Path, names: list[str]) -> dict[str, np.ndarray]:
    """Read those of the named arrays that an .npz file has."""
    shapes = {name: shape for name, shape in npz_shapes(path).items() if name in names}
    for shape in shapes.values():
        _check_shape(shape)
    with np.load(path) as archive:
        return {name: archive[name] for name in shapes}


def read_npz(path: Path, frame: int, variable: str | None) -> np.ndarray:
    """Read the one image in somebody's own .npz file, or the named one."""
    shapes = npz_shapes(path)
    name = _pick_variable(shapes, list(shapes), variable)
    return _pick_frame(read_npz_arrays(path, [name])[name], frame)


def read_mat(path: Path, frame: int, variable: str | None) -> np.ndarray:
    """Read the one image in a MATLAB file, or the named one."""
    from scipy.io import loadmat, matlab, whosmat

    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            raise ValueError("it is in MATLAB's format 7.3: save it again with save(..., '-v7')")
        listing = whosmat(file)
        shapes = {name: shape for name, shape, _ in listing}
        numeric = [name for name, _, kind in listing if kind in _MATLAB_NUMBERS]
        name = _pick_variable(shapes, numeric, variable)
        _check_shape(shapes[name])
        array = np.asarray(loadmat(file, variable_names=[name])[name])
    return _pick_frame(array, frame)


def read_realsense_raw(path: Path, camera: Camera | None) -> tuple[np.ndarray, Camera]:
    """Read a Viewer snapshot. ``camera`` stands in if its metadata file has been lost."""
    name = f"{path.stem}_metadata.csv"
    beside = (file for file in path.parent.iterdir() if file.name.lower() == name.lower())
    if metadata := next(beside, None):
        camera = as_camera(metadata)
        with open_text(metadata) as file:
            stream = realsense_fields(file.read(2**20)).get("format", "Z16")
        if stream.upper() != "Z16":
            raise ValueError(f"its format is {stream}, not depth (Z16): save the depth stream")
    if camera is None or camera.shape is None:
        raise ValueError(
            f"a .raw file does not say its size or its camera: put {name} beside it, or give "
            "--camera fx,fy,cx,cy,width,height"
        )
    check_size(math.prod(camera.shape))
    if (size := path.stat().st_size) != (expected := 2 * math.prod(camera.shape)):
        raise ValueError(
            f"it is truncated or from another camera: it has {size:,} bytes, and "
            f"{camera.width}×{camera.height} pixels of depth take {expected:,}"
        )
    return np.fromfile(path, "<u2").reshape(camera.shape), camera


def depth_from_grid(values: np.ndarray, camera: Camera | None) -> np.ndarray:
    """Strip what spreadsheets add to a text grid. Whole numbers come back as integers."""
    if _counts_up(values[0]) or _counts_up(values[0, 1:]):  # numbered columns
        values = values[1:]
    if _counts_up(values[:, 0]):  # numbered rows
        values = values[:, 1:]
    if camera is not None and camera.shape is not None:
        # Rows and columns of empty cells are padding only if the image fits without them.
        for axis in (0, 1):
            filled = ~np.isnan(values).all(axis=1 - axis)
            if filled.sum() == camera.shape[axis]:
                values = values.compress(filled, axis)
        if values.shape[1] == camera.shape[1] + 1 and np.isnan(values[:, -1]).all():
            values = values[:, :-1]
    elif np.isnan(values[:, -1]).all():  # a delimiter ends each row
        values = values[:, :-1]
    depth = np.where(np.isfinite(values) & (values > 0) & (values < 2**31), values, 0)
    whole = depth == np.round(depth)
    if whole.all():
        return depth.astype(np.int32)
    if depth[~whole].max() < 66 and np.any(whole & (depth >= 100) & (depth < 1000)):
        raise ValueError(
            "it mixes values such as 987 and 1.234, so the mark may separate thousands: "
            "save it again without thousands separators"
        )
    return depth


def is_signed(values: np.ndarray) -> bool:
    """Tell a coordinate from a depth, whose negative values are rare or are one marker."""
    sample = values[:: len(values) // 50 + 1]
    negative = sample[sample < 0]
    return len(np.unique(negative)) > 2 and len(negative) > 0.1 * int(np.sum(sample > 0))


def _counts_up(cells: np.ndarray) -> bool:
    return len(cells) > 2 and cells[0] in (0, 1) and bool((np.diff(cells) == 1).all())


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    npy = np.lib.format
    read = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _check_shape(shape: tuple[int, ...]) -> None:
    check_size(math.prod(shape) // (3 if 3 in shape else 1))


def _pick_frame(array: np.ndarray, frame: int) -> np.ndarray:
    """A stack is (frames, H, W) from NumPy and (H, W, frames) from MATLAB."""
    array = array.squeeze()
    if array.ndim == 3 and array.shape[2] != 3:
        height, width, last = array.shape
        # Images are wider than tall, and a stack's two sides are nearer alike than its length.
        if abs(math.log(width / height / 1.4)) < abs(math.log(last / width / 1.4)):
            array = np.moveaxis(array, 2, 0)
        if len(array) in (3, 4) and is_signed(array[0]):  # not frames, but planes of x, y and z
            array = np.moveaxis(array[:3], 0, 2)[None]
    elif array.ndim != 4:
        array = array[None]
    check_frame(frame, len(array))
    return array[frame]


def _pick_variable(
    shapes: dict[str, tuple[int, ...]], numeric: list[str], variable: str | None
) -> str:
    def listed(names: list[str]) -> str:
        return ", ".join(f"{name} ({'×'.join(map(str, shapes[name]))})" for name in names)

    if variable in shapes:
        return str(variable)
    held = listed(list(shapes)) or "nothing"
    if variable is not None:
        raise ValueError(f"it has no variable {variable!r} (--variable); it holds {held}")
    # Vectors, and matrices as small as intrinsics and poses, are not images.
    images = [n for n in numeric if math.prod(shapes[n]) > max((16, *shapes[n]))]
    if not images:
        raise ValueError(
            f"it has no plain array of depths (structs and cells are not searched), only {held}"
        )
    if len(images) > 1:
        raise ValueError(
            f"several arrays could be the depth: {listed(images)}; pick with --variable"
        )
    return images[0]
