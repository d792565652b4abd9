"""Open any supported range file as a `RangeImage`, in metres and in our camera frame."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import OFF_CENTER, SR4000_CAMERA, Camera
from geon_lab.geometry.depth_units import unit_of
from geon_lab.geometry.range_image import CAPTURE_FORMAT, RangeImage
from geon_lab.sensors.cameras import CAMERA_CHOICES, CameraLike, camera_for, read_cameras
from geon_lab.sensors.clouds import orient_grid, project_cloud
from geon_lab.sensors.formats import arrays, pictures, point_clouds, swissranger
from geon_lab.sensors.formats.text_tables import MAX_CLOUD_COLUMNS, depth_from_grid, read_table
from geon_lab.sensors.limits import check_frame
from geon_lab.sensors.names import natural_order

_POINT_LISTS = (".xyz", ".xyzn", ".xyzrgb", ".pts")
_TEXT = (*_POINT_LISTS, ".dat", ".csv", ".tsv", ".txt", ".asc")
_MANY_FRAMES = (".srs", ".tof", ".png", ".tif", ".tiff", ".npy", ".npz", ".mat")
SUFFIXES = (*_TEXT, *_MANY_FRAMES, ".bdat", ".exr", ".raw", ".pcd", ".ply")
_RECORDINGS = (".bag", ".db3", ".mcap")

_OFF_CENTER_IN_CROPS = 0.4  # a file with a camera for each image may describe crops, as T-LESS does


class Reading(NamedTuple):
    """An image, and the metres that one unit in its file was taken to be."""

    image: RangeImage
    depth_unit: float


class _Options(NamedTuple):
    camera: Camera | None
    depth_unit: float | None
    frame: int | None
    variable: str | None
    off_center: float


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
    path : str or path
        The file. Its extension, in either case, names its format.
    camera : Camera, str, path or ndarray, optional
        A `Camera`, ``"kinect"``, ``"sr4000"``, ``"fx,fy,cx,cy"``, a 3×3 matrix, or a camera file
        from Open3D, BOP, ROS, OpenCV or the RealSense Viewer; ``"FILE#NAME"`` picks one of a
        file's several. Depth maps and unorganised clouds need it; other files keep their own.
    depth_unit : float, optional
        Metres in one stored unit. By default it is the one that the camera file states; failing
        that, floats are metres, and integers are millimetres unless another unit fits as well.
    frame : int, optional
        Which frame of a stream or a stack, from 0, which is the default.
    variable : str, optional
        Which array of a ``.mat`` or ``.npz`` file, or which channel of an ``.exr`` file, if
        several could be the depth.

    Returns
    -------
    RangeImage
        One point a pixel, in metres, with x right, y down and z forward.

    Raises
    ------
    ValueError
        If the file is damaged, too large or ambiguous, or if its unit is in doubt. The message
        names the cause.

    Examples
    --------
    >>> from geon_lab.paths import bundled
    >>> image = read_range_image(bundled("data/samples") / "tabletop_depth.png", camera="sr4000")
    >>> image.shape
    (144, 176)
    >>> print(f"{image.depth[72, 88]:.1f} m")
    1.0 m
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
    cameras = {} if camera is None else read_cameras(camera)
    off_center = _OFF_CENTER_IN_CROPS if len(cameras) > 1 else OFF_CENTER
    with path.open("rb") as file:
        is_empty = not file.read(1)
    with blaming(path), np.errstate(over="ignore", invalid="ignore"):
        if is_empty:
            raise InputError("the file is empty")
        its_camera = camera_for(path, cameras) if cameras else None
        reading = _read(path, _Options(its_camera, depth_unit, frame, variable, off_center))
        if np.isnan(reading.image.depth).all():
            raise InputError("it is empty: no pixel has a return (a positive, finite depth)")
    return reading


def range_files_in(folder: Path) -> list[Path]:
    """List a folder's frames in name order: its files of the commonest kind that can be range."""
    # BOP, TUM and Open3D keep the depths in a folder of that name, beside the colour.
    folder = folder / "depth" if (folder / "depth").is_dir() else folder
    files = [p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] != "."]
    files = [p for p in files if "depth" in p.stem.lower()] or files
    kinds = Counter(path.suffix.lower() for path in files).most_common(2)
    if not kinds:
        raise InputError(f"{folder} holds no range file; these are read: {' '.join(SUFFIXES)}")
    if kinds[1:] and kinds[0][1] == kinds[1][1]:
        raise InputError(f"{folder} holds as many {kinds[0][0]} as {kinds[1][0]} files: list them")
    frames = [path for path in files if path.suffix.lower() == kinds[0][0]]
    return sorted(frames, key=lambda path: natural_order(path.stem))


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file in any error, and turn what the format libraries raise into a ValueError."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except Exception as error:
        if isinstance(error, ImportError | MemoryError) or getattr(error, "errno", None):
            raise
        detail = str(error).partition("\n")[0][:200]
        message = f"{path}: it is truncated, damaged or not a {path.suffix} file ({detail})"
        raise InputError(message) from error


def _read(path: Path, options: _Options) -> Reading:
    suffix = path.suffix.lower()
    camera, frame, variable = options.camera, options.frame or 0, options.variable
    if suffix in _RECORDINGS:
        raise InputError(
            "it is a recording, so export a frame of it: play it in the RealSense Viewer and save "
            "a depth snapshot (.raw), or save a ROS depth topic as a 16-bit PNG and its "
            "camera_info as YAML"
        )
    if suffix not in SUFFIXES:
        raise InputError(f"its format is unknown; these are read: {' '.join(sorted(SUFFIXES))}")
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
        case ".npz" | ".npy" | ".mat":
            read = {".npz": arrays.read_npz, ".npy": arrays.read_npy, ".mat": arrays.read_mat}
            array = arrays.pick_frame(read[suffix](path, variable), options.frame, camera)
        case ".png":
            array = pictures.read_picture(path, frame)
        case ".tif" | ".tiff":
            array = pictures.read_tiff(path, frame)
        case ".exr":
            array = pictures.read_exr(path, variable)
        case ".raw":
            array, camera = pictures.read_realsense_raw(path, camera)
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
    return _from_array(depth_from_grid(table.values, options.camera), options)


def _read_stream(path: Path, options: _Options) -> Reading:
    camera = options.camera
    if camera is None or camera.shape not in (None, SR4000_CAMERA.shape):
        camera = SR4000_CAMERA  # one of another size was meant for other files of a batch
    camera.check_fit((swissranger.ROWS, swissranger.COLUMNS))
    stated = options.depth_unit
    unit = swissranger.WORD_AT_30_MHZ if stated is None else unit_of(np.empty(0), stated)
    return Reading(swissranger.read_srs(path, options.frame or 0, camera, unit), unit)


def _read_capture(path: Path) -> RangeImage:
    layers = arrays.read_npz_arrays(path, ["format", "points", "amplitude", "confidence"])
    if (version := layers.pop("format")) != CAPTURE_FORMAT:
        raise InputError(f"it is a capture of format {version}: upgrade geon_lab to open it")
    return RangeImage(**layers)


def _from_array(array: np.ndarray, options: _Options) -> Reading:
    """Interpret (H, W) as depth, (H, W, 3) as an organised cloud and (n, 3) as a loose one."""
    if array.dtype.itemsize == 1:
        raise InputError(pictures.NOT_DEPTH)
    if array.dtype.kind not in "iuf":
        raise InputError("it is not a plain array of numbers; save the depth as one by itself")
    camera, stated = options.camera, options.depth_unit
    if array.ndim == 2 and len(array) == 3 and array.shape[1] > 100:  # one point a column
        array = array.T
    if array.ndim == 2 and len(array) > 100 and 3 < array.shape[1] <= MAX_CLOUD_COLUMNS:
        array = array[:, :3]  # the rest are colours or normals
    if array.ndim in (2, 3) and array.shape[-1] == 3:
        points = orient_grid(array) if array.ndim == 3 else project_cloud(array, camera)
        # The camera's unit is that of its depth maps, and not of a cloud made from one.
        unit = unit_of(np.abs(array[..., 2]), stated)
        image = RangeImage(points * np.float32(unit))
    elif array.ndim != 2 or min(array.shape) < 2:
        raise InputError(f"an array of shape {array.shape} is neither a depth map nor a cloud")
    elif arrays.is_signed(array):
        raise InputError("many of its values are negative, so it is not a map of depth (z forward)")
    elif camera is None:
        raise InputError(f"a depth map needs the camera that took it (`camera`): {CAMERA_CHOICES}")
    else:
        camera.check_fit(array.shape, options.off_center)
        unit = unit_of(array, stated, camera)
        image = RangeImage.from_depth(array, camera, unit)
    return Reading(image, unit)
