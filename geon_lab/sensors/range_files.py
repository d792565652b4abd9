"""Open any supported range file as a `RangeImage`, in metres and in our camera frame."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geon_lab.geometry.camera import SR4000_CAMERA, Camera
from geon_lab.geometry.range_image import CAPTURE_FORMAT, RangeImage, unit_of
from geon_lab.sensors.cameras import CAMERA_CHOICES, CameraLike, as_camera, check_fit
from geon_lab.sensors.clouds import orient_grid, project_cloud
from geon_lab.sensors.formats import arrays, point_clouds, swissranger
from geon_lab.sensors.formats.text_tables import MAX_CLOUD_COLUMNS, read_table
from geon_lab.sensors.limits import NoSuchFrame, check_frame

_POINT_LISTS = (".xyz", ".xyzn", ".xyzrgb", ".pts")
_TEXT = (*_POINT_LISTS, ".dat", ".csv", ".tsv", ".txt", ".asc")
_MANY_FRAMES = (".srs", ".tof", ".png", ".tif", ".tiff", ".npy", ".npz", ".mat")
SUFFIXES = (*_TEXT, *_MANY_FRAMES, ".bdat", ".raw", ".pcd", ".ply")

# Median distances in metres that a depth camera could have seen. A stated unit gets more trust.
_PLAUSIBLE_IF_ASSUMED, _PLAUSIBLE_IF_STATED = (0.1, 20.0), (0.02, 50.0)
_USUAL_REACH = 5.0  # beyond it, integers are often in a finer unit than millimetres


class Reading(NamedTuple):
    """An image, and the metres that one unit in its file was taken to be."""

    image: RangeImage
    depth_unit: float


class _Options(NamedTuple):
    camera: Camera | None
    depth_unit: float | None
    frame: int
    variable: str | None


def read_range_image(
    path: str | PathLike[str],
    camera: CameraLike | None = None,
    depth_unit: float | None = None,
    frame: int | None = None,
    variable: str | None = None,
) -> RangeImage:
    """Read a depth map, a point cloud, an SR4000 or RealSense file, or a saved capture.

    Parameters
    ----------
    path
        The file. Its extension, in either case, names its format.
    camera
        A `Camera`, ``"kinect"``, ``"sr4000"``, ``"fx,fy,cx,cy"``, an Open3D intrinsics JSON file
        or a RealSense metadata file. Depth maps and unorganised clouds need it; files that bring
        their own geometry keep it.
    depth_unit
        Metres in one stored unit. By default integers are millimetres and floats are metres.
    frame
        Which frame of a stream or a stack, from 0, which is the default.
    variable
        Which array of a ``.mat`` or ``.npz`` file, if several could be the depth.

    Raises
    ------
    ValueError
        If the file is damaged, too large or ambiguous. The message names the cause.
    """
    return read_with_unit(path, camera, depth_unit, frame, variable).image


def read_with_unit(
    path: str | PathLike[str],
    camera: CameraLike | None = None,
    depth_unit: float | None = None,
    frame: int | None = None,
    variable: str | None = None,
) -> Reading:
    """Do what `read_range_image` does, and also say which depth unit it took."""
    path = Path(path).expanduser()
    options = _Options(
        None if camera is None else as_camera(camera), depth_unit, frame or 0, variable
    )
    with path.open("rb") as file:
        is_empty = not file.read(1)
    with blaming(path), np.errstate(over="ignore", invalid="ignore"):
        if is_empty:
            raise ValueError("the file is empty")
        reading = _read(path, options)
        if np.isnan(reading.image.depth).all():
            raise ValueError("it is empty: no pixel has a return (a positive, finite depth)")
    return reading


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file in any error, and turn what the format libraries raise into a ValueError."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ImportError) or getattr(error, "errno", None):
            raise
        origin = error.__traceback__
        while origin and origin.tb_next:
            origin = origin.tb_next
        ours = origin and origin.tb_frame.f_globals["__name__"].startswith("geon_lab.")
        if ours and type(error) in (ValueError, NoSuchFrame):
            raise type(error)(f"{path}: {error}") from None
        detail = str(error).partition("\n")[0][:200]
        message = f"{path}: it is truncated, damaged or not a {path.suffix} file ({detail})"
        raise ValueError(message) from error


def _read(path: Path, options: _Options) -> Reading:
    suffix, frame = path.suffix.lower(), options.frame
    if suffix not in SUFFIXES:
        raise ValueError(f"its format is unknown; these are read: {' '.join(sorted(SUFFIXES))}")
    if suffix not in _MANY_FRAMES:
        check_frame(frame, 1)
    match suffix:
        case ".bdat":
            return Reading(swissranger.read_bdat(path), 1.0)
        case ".srs" | ".tof":
            return _read_stream(path, options)
        case ".npz" if {"format", "points"} <= arrays.npz_shapes(path).keys():
            check_frame(frame, 1)
            return Reading(_read_capture(path), 1.0)
        case ".npz":
            array = arrays.read_npz(path, frame, options.variable)
        case ".npy":
            array = arrays.read_npy(path, frame)
        case ".mat":
            array = arrays.read_mat(path, frame, options.variable)
        case ".png":
            array = arrays.read_picture(path, frame)
        case ".tif" | ".tiff":
            array = arrays.read_tiff(path, frame)
        case ".raw":
            array, camera = arrays.read_realsense_raw(path, options.camera)
            options = options._replace(camera=camera)
        case ".pcd":
            array = point_clouds.read_pcd(path)
        case ".ply":
            array = point_clouds.read_ply(path)
        case _:
            return _read_text(path, options)
    return _from_array(array, options)


def _read_text(path: Path, options: _Options) -> Reading:
    table = read_table(path)
    if swissranger.is_dat(table):
        return Reading(*swissranger.image_from_dat(table))
    width = options.camera.width if options.camera else None
    columns = table.values.shape[1]
    if path.suffix.lower() in _POINT_LISTS or width != columns <= MAX_CLOUD_COLUMNS:
        return _from_array(point_clouds.points_from_table(table), options)
    return _from_array(arrays.depth_from_grid(table.values, options.camera), options)


def _read_stream(path: Path, options: _Options) -> Reading:
    camera = options.camera
    if camera is None or camera.shape not in (None, SR4000_CAMERA.shape):
        camera = SR4000_CAMERA  # one of another size was meant for other files of a batch
    check_fit(camera, (swissranger.ROWS, swissranger.COLUMNS))
    stated = options.depth_unit
    unit = swissranger.WORD_AT_30_MHZ if stated is None else unit_of(np.empty(0), stated)
    return Reading(swissranger.read_srs(path, options.frame, camera, unit), unit)


def _read_capture(path: Path) -> RangeImage:
    layers = arrays.read_npz_arrays(path, ["format", "points", "amplitude", "confidence"])
    if (version := layers.pop("format")) != CAPTURE_FORMAT:
        raise ValueError(f"it is a capture of format {version}: upgrade geon_lab to open it")
    return RangeImage(**layers)


def _from_array(array: np.ndarray, options: _Options) -> Reading:
    """Interpret (H, W) as depth, (H, W, 3) as an organised cloud and (n, 3) as a loose one."""
    if array.dtype.itemsize == 1:
        raise ValueError(arrays.NOT_DEPTH)
    if array.dtype.kind not in "iuf":
        raise ValueError("it is not a plain array of numbers; save the depth as one by itself")
    camera, unit = options.camera, unit_of(array, options.depth_unit)
    if array.ndim == 2 and len(array) == 3 and array.shape[1] > 100:  # one point a column
        array = array.T
    if array.ndim == 2 and len(array) > 100 and 3 < array.shape[1] <= MAX_CLOUD_COLUMNS:
        array = array[:, :3]  # the rest are colours or normals
    if array.ndim == 3 and array.shape[2] == 3:
        image = RangeImage(orient_grid(array) * np.float32(unit))
    elif array.ndim == 2 and array.shape[1] == 3:
        image = RangeImage(project_cloud(array, camera) * np.float32(unit))
    elif array.ndim != 2 or min(array.shape) < 2:
        raise ValueError(f"an array of shape {array.shape} is neither a depth map nor a cloud")
    elif arrays.is_signed(array):
        raise ValueError("many of its values are negative, so it is not a map of depth (z forward)")
    elif camera is None:
        raise ValueError(f"a depth map needs the camera that took it (--camera): {CAMERA_CHOICES}")
    else:
        check_fit(camera, array.shape)
        image = RangeImage.from_depth(array, camera, unit)
        if options.depth_unit is None and array.dtype.kind != "f" and 0 < array.max() <= 255:
            raise ValueError(
                "no value is above 255, as in an 8-bit picture of depth; if they are true "
                "distances, give the metres in one unit with --depth-unit"
            )
    _check_distance(image, unit, stated=options.depth_unit is not None)
    return Reading(image, unit)


def _check_distance(image: RangeImage, unit: float, stated: bool) -> None:
    depth = image.depth[:: image.shape[0] // 100 + 1]
    depth = depth[~np.isnan(depth)]
    if depth.size == 0:
        return
    median = np.median(depth)
    message = (
        f"a depth unit of {unit:g} m puts the scene {median:.3g} m away. If that is wrong, give "
        "the metres in one stored unit with --depth-unit: 1 for metres, 0.001 for millimetres"
    )
    nearest, farthest = _PLAUSIBLE_IF_STATED if stated else _PLAUSIBLE_IF_ASSUMED
    if not nearest <= median <= farthest:
        raise ValueError(message)
    if not stated and unit != 1 and median > _USUAL_REACH:
        warnings.warn(f"{message}, 0.0001 for tenths of one", stacklevel=2)
