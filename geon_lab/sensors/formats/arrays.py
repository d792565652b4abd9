"""Arrays saved by NumPy and MATLAB: one image, or a stack of frames."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import OFF_CENTER, Camera
from geon_lab.geometry.depth_units import has_return
from geon_lab.sensors.formats.pictures import NOT_DEPTH
from geon_lab.sensors.limits import MAX_STACK_VALUES, check_frame, check_size

MOST_CHANNELS = 9  # a stack of no more planes may be one image, with colours or normals
_MATLAB_NUMBERS = {"double", "single", "uint16", "int16", "uint32", "int32", "uint64", "int64"}

Shapes = dict[str, tuple[int, ...] | None]


def read_npy(path: Path, _variable: str | None) -> np.ndarray:
    """Map a NumPy array into memory, so that only the frame that is used is loaded."""
    with path.open("rb") as file:
        shape, dtype = _npy_header(file)
    if dtype.hasobject:
        raise InputError("it holds Python objects, which are never loaded: save a plain array")
    _check_shape(shape, loaded_whole=False)
    return np.asarray(np.load(path, mmap_mode="r"))


def npz_shapes(path: Path) -> Shapes:
    """Return the shape of each plain array in an .npz file, or None if its header is unreadable."""
    shapes: Shapes = {}
    with zipfile.ZipFile(path) as archive:
        for name in (name[:-4] for name in archive.namelist() if name.endswith(".npy")):
            try:
                shape, dtype = _npy_header(archive.open(f"{name}.npy"))
                if not dtype.hasobject:
                    shapes[name] = shape
            except Exception:  # whatever spoils one array leaves the others as good as ever
                shapes[name] = None
    return shapes


def read_npz_arrays(path: Path, names: list[str]) -> dict[str, np.ndarray]:
    """Read those of the named arrays that an .npz file has."""
    shapes = {name: shape for name, shape in npz_shapes(path).items() if name in names}
    for shape in shapes.values():
        _check_shape(shape or ())
    with np.load(path) as archive:
        return {name: archive[name] for name in shapes}


def read_npz(path: Path, variable: str | None) -> np.ndarray:
    """Read the one image in somebody's own .npz file, or the named one."""
    shapes = npz_shapes(path)
    name = _pick_variable(shapes, list(shapes), variable)
    return read_npz_arrays(path, [name])[name]


def read_mat(path: Path, variable: str | None) -> np.ndarray:
    """Read the one image in a MATLAB file, or the named one."""
    from scipy.io import loadmat, matlab, whosmat

    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            raise InputError(
                "it is in MATLAB's format 7.3: save it again with save('scan.mat', 'depth', "
                "'-v7'), or export the array with h5py and numpy.save"
            )
        listing = whosmat(file)
        shapes = {name: shape for name, shape, _ in listing}
        numeric = [name for name, _, kind in listing if kind in _MATLAB_NUMBERS]
        name = _pick_variable(shapes, numeric, variable)
        _check_shape(shapes[name])
        return np.asarray(loadmat(file, variable_names=[name])[name])


def pick_frame(array: np.ndarray, frame: int | None, camera: Camera | None) -> np.ndarray:
    """Return one frame of an array: depth (H, W), organised points (H, W, 3) or a list (n, 3)."""
    array = array.squeeze()
    if array.ndim == 4:  # frames of points, which MATLAB stacks as (H, W, 3, frames)
        frames = np.moveaxis(array, 3, 0) if array.shape[2] == 3 else array
    elif array.ndim == 3 and _as_one_image(array) is None:
        frames = np.moveaxis(array, _frame_axis(array.shape, camera), 0)
        if frame is None and len(frames) <= MOST_CHANNELS and not _are_alike(frames, 0.05):
            raise InputError(
                f"its {len(frames)} planes differ, so they may be colours and depth, or frames: "
                "say which plane to read with `frame`, from 0, or save the depth by itself"
            )
    else:
        frames = array[None]
    check_frame(frame or 0, len(frames))
    chosen = frames[frame or 0]
    if chosen.ndim == 3 and (image := _as_one_image(chosen)) is not None:
        chosen = image
    check_size(chosen.size // (3 if 3 in chosen.shape else 1))
    return np.ascontiguousarray(chosen)


def is_signed(values: np.ndarray) -> bool:
    """Tell a coordinate from a depth, whose negative values are rare or are one marker."""
    sample = values[:: len(values) // 50 + 1]
    negative = sample[sample < 0]
    return len(np.unique(negative)) > 2 and len(negative) > 0.1 * int(np.sum(sample > 0))


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    npy = np.lib.format
    read = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _check_shape(shape: tuple[int, ...], loaded_whole: bool = True) -> None:
    """Refuse, from its header, an array whose frames are too large along either axis."""
    sides = [side for side in shape if side not in (1, 3)]
    check_size(math.prod(sides) // (max(sides[0], sides[-1], 1) if len(sides) > 2 else 1))
    if loaded_whole:
        check_size(math.prod(shape), MAX_STACK_VALUES)


def _as_one_image(array: np.ndarray) -> np.ndarray | None:
    """Return the points (H, W, 3) or the RGB-D image's depth that planes hold; None for frames."""
    for axis in (2, 0):
        planes = np.moveaxis(array, axis, 0)
        if 3 <= len(planes) <= MOST_CHANNELS and is_signed(planes[0]):  # x, y, z, then colours
            return np.moveaxis(planes[:3], 0, 2)
        if len(planes) in (3, 4):
            others = [plane for plane in planes if not _is_8_bit(plane)]
            if len(planes) == 4 and len(others) == 1:
                return others[0]
            if not others:
                raise InputError(NOT_DEPTH)
    # In a crop x may have one sign too, but only frames of depth are alike.
    is_points = array.shape[2] == 3 and not _are_alike(np.moveaxis(array, 2, 0)[::2], 0.25)
    return array if is_points else None


def _is_8_bit(plane: np.ndarray) -> bool:
    """Recognise a colour's 256 levels, from 0 to 255 or from 0 to 1."""
    sample = plane[:: len(plane) // 50 + 1].astype(float)
    levels = sample * 255 if sample.max() <= 1 else sample
    error = np.abs(levels - levels.round().clip(0, 255)).max()
    return bool(np.ptp(levels) > 0 and error < 0.07)  # float16 rounds by that much


def _are_alike(planes: np.ndarray, tolerance: float) -> bool:
    """Say whether each plane is near the last, at most of the pixels where that has a return."""
    sample = planes[:, ::4, ::4].astype(float)
    alike = np.isclose(sample, sample[-1], rtol=tolerance)[:, has_return(sample[-1])]
    return bool((2 * alike.sum(axis=1) > alike.shape[1]).all())


def _frame_axis(shape: tuple[int, ...], camera: Camera | None) -> int:
    """A stack is (frames, H, W) from NumPy and (H, W, frames) from MATLAB. The camera tells."""
    if camera is None:
        raise InputError(f"a stack of shape {shape} needs the camera that took it (`camera`)")
    first, last = camera.misfit(shape[1:]), camera.misfit(shape[:2])
    if min(first, last) > OFF_CENTER or max(first, last) <= 2 * min(first, last):
        raise InputError(
            f"the camera does not tell which axis of this stack of shape {shape} counts its "
            'frames: give the size of one, `camera="fx,fy,cx,cy,width,height"`, or save it alone'
        )
    return 0 if first < last else 2


def _pick_variable(shapes: Shapes, numeric: list[str], variable: str | None) -> str:
    def listed(names: list[str]) -> str:
        return ", ".join(f"{n} ({'×'.join(map(str, shapes[n] or '?'))})" for n in names)

    if variable in shapes:
        return str(variable)
    held = listed(list(shapes)) or "nothing"
    if variable is not None:
        raise InputError(f"it has no variable {variable!r} (`variable`); it holds {held}")
    # Vectors, and matrices as small as intrinsics and poses, are not images.
    images = [n for n in numeric if (s := shapes[n]) is None or math.prod(s) > max((16, *s))]
    images = [name for name in images if name.lower() == "depth"] or images
    if not images:
        raise InputError(
            f"it has no plain array of depths (structs and cells are not searched), only {held}"
        )
    if len(images) > 1:
        raise InputError(
            f"several arrays could be the depth: {listed(images)}; pick with `variable`"
        )
    return images[0]
