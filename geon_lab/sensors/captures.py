"""Labelled captures: a range image, the part that each pixel shows, and each part's shape."""

import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from geon_lab.errors import InputError
from geon_lab.files import locked
from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import SHAPES
from geon_lab.sensors.formats.arrays import read_npz_arrays
from geon_lab.sensors.frames import range_files_in, window_around
from geon_lab.sensors.range_files import blaming, read_range_image

# Two captures show one object in one image if this share of the smaller's marked points are
# exactly the other's too. It is below 1 because the two outlines may differ a little.
SAME_OBJECT = 0.9

Captures = tuple[list[RangeImage], list[np.ndarray], list[dict[int, str]]]


class Capture(NamedTuple):
    """An image in which part k of ``part_map`` has the shape ``shapes[k]``; 0 is background."""

    image: RangeImage
    part_map: np.ndarray
    shapes: Mapping[int, str]


class NewShapeError(ValueError):
    """A shape is neither built in nor among the folder's labels, so it may be misspelt."""


class AlreadySavedError(ValueError):
    """The folder holds this object of this image, with another shape or outline."""


def save_labelled_capture(
    folder: str | PathLike[str], image: RangeImage, part_map: np.ndarray, shapes: Mapping[int, str]
) -> Path:
    """Save a `Capture` under the next free name, ``capture_0001.npz`` and so on."""
    _check_labels(image, part_map, shapes)
    path = _reserve_name(Path(folder).expanduser())
    try:
        return _write(path, image, part_map, shapes)
    finally:
        if path.stat().st_size == 0:
            path.unlink()


def save_marked_object(
    folder: str | PathLike[str],
    image: RangeImage,
    region: np.ndarray,
    shape: str,
    margin: int,
    *,
    new_shape: bool = False,
    replace: bool = False,
) -> Path:
    """Trim an image to ``margin`` pixels round one object, and save it unless the folder has it.

    Return its file, new or not. A shape that the folder does not know needs ``new_shape``, and
    another label or outline for an object that it holds needs ``replace``.
    """
    window, folder = window_around(region, margin), Path(folder).expanduser()
    with locked(folder):
        saved = captures_in(folder)
        label = _label(shape, saved, new_shape)
        new = Capture(image.crop(*window), region[window].astype(int), {1: label})
        repeats = _same_object([new, *saved.values()])[0, 1:]
        if not repeats.any():
            return save_labelled_capture(folder, *new)
        path = list(saved)[np.flatnonzero(repeats)[-1]]
        if replace:
            return _write(path, *new)
        if saved[path].shapes != new.shapes or not np.array_equal(
            saved[path].part_map, new.part_map
        ):
            names = " and ".join(saved[path].shapes.values())
            raise AlreadySavedError(f"this object is already saved as {path.name}, a {names}")
        return path


def relabel_capture(path: str | PathLike[str], shape: str, *, new_shape: bool = False) -> None:
    """Correct the label of a capture that shows one object."""
    path = Path(path).expanduser()
    image, part_map, shapes = read_capture(path)
    if len(shapes) != 1:
        raise ValueError(f"{path.name} shows {len(shapes)} parts, and one label cannot name them")
    label = _label(shape, captures_in(path.parent), new_shape)
    _write(path, image, part_map, dict.fromkeys(shapes, label))


def read_labelled_captures(folder: str | PathLike[str]) -> Captures:
    """Read every capture in a folder, as `PrimitiveRecognizer.fit` takes them.

    Parameters
    ----------
    folder : str or path
        A folder in which every ``.npz`` file is a labelled capture.

    Returns
    -------
    images : list of RangeImage
        In the order of their files' names.
    part_maps : list of ndarray of int
        The part that each pixel shows, with 0 for the background.
    shapes : list of dict
        Each part's shape, by its id.

    Examples
    --------
    >>> import tempfile
    >>> import geon_lab as gl
    >>> image = gl.load_sample("cone")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = save_labelled_capture(folder, image, np.ones(image.shape, int), {1: "cone"})
    ...     images, part_maps, shapes = gl.read_labelled_captures(folder)
    >>> shapes
    [{1: 'cone'}]
    """
    return _columns(folder, [read_capture(path) for path in _files(folder)])


def read_distinct_captures(folder: str | PathLike[str]) -> Captures:
    """Read a folder for splitting into training and test images, which must have none in common.

    Of the captures that show one object in one image, however trimmed, only the last is kept. A
    warning names the others.
    """
    paths = _files(folder)
    captures = [read_capture(path) for path in paths]
    repeated = np.triu(_same_object(captures), k=1).any(axis=1)
    if names := ", ".join(path.name for path in compress(paths, repeated)):
        warnings.warn(f"left out, because a later capture repeats each: {names}", stacklevel=2)
    return _columns(folder, list(compress(captures, ~repeated)))


def captures_in(folder: Path) -> dict[Path, Capture]:
    """Return a folder's labelled captures by their files, passing over whatever else it holds."""
    found = {}
    for path in _files(folder) if folder.is_dir() else ():
        with suppress(ValueError):
            found[path] = read_capture(path)
    return found


def _same_object(captures: Sequence[Capture]) -> np.ndarray:
    """Say, for each pair of captures, whether they mark the same measured points."""
    keys = []
    for image, part_map, _ in captures:
        x, y, z = (image.points[part_map > 0] if part_map.any() else image.points).T.astype(float)
        keys.append(np.unique((x + np.e * y + np.pi * z)[np.isfinite(z)]))  # one number a point
    sizes = np.array([len(points) for points in keys], dtype=int)
    distinct, columns = np.unique(np.concatenate([[], *keys]), return_inverse=True)
    rows = np.repeat(np.arange(len(keys)), sizes)
    holds = csr_array((np.ones(len(rows)), (rows, columns)), (len(keys), len(distinct) + 1))
    return (holds @ holds.T).toarray() > SAME_OBJECT * np.minimum.outer(sizes, sizes)


def _label(shape: str, saved: Mapping[Path, Capture], new_shape: bool) -> str:
    """Return a typed shape as it is stored."""
    if not (label := shape.strip().lower()):
        raise ValueError("the object has no shape yet: name it")
    known = sorted({*SHAPES, *(name for c in saved.values() for name in c.shapes.values())})
    if label not in known and not new_shape:
        doubt = NewShapeError(f"{label!r} would be a new shape, beside {', '.join(known)}")
        doubt.add_note("If that is meant, set new_shape=True.")
        raise doubt
    return label


def _files(folder: str | PathLike[str]) -> list[Path]:
    # An empty file is a name that a capture reserved just before the power failed.
    return [p for p in range_files_in(folder) if p.suffix.lower() == ".npz" and p.stat().st_size]


def read_capture(path: Path) -> Capture:
    """Read one labelled capture."""
    image = read_range_image(path)
    with blaming(path):
        labels = read_npz_arrays(path, ["part_map", "part_ids", "part_shapes"])
        if len(labels) < 3:
            raise InputError("it has no labels: mark it in notebook 03, or move it elsewhere")
        shapes = dict(zip(labels["part_ids"].tolist(), labels["part_shapes"].tolist(), strict=True))
        _check_labels(image, labels["part_map"], shapes)
    return Capture(image, labels["part_map"].astype(np.int32), shapes)


def _write(path: Path, image: RangeImage, part_map: np.ndarray, shapes: Mapping[int, str]) -> Path:
    return image.save(
        path,
        part_map=part_map.astype(np.uint16),
        part_ids=np.array(list(shapes), dtype=np.uint16),
        part_shapes=np.array(list(shapes.values()), dtype=str),
    )


def _columns(folder: str | PathLike[str], captures: Sequence[Capture]) -> Captures:
    if not captures:
        raise ValueError(f"{folder} holds no labelled captures; notebook 03 makes them")
    images, part_maps, shapes = map(list, zip(*captures, strict=True))
    return images, part_maps, shapes


def _reserve_name(folder: Path) -> Path:
    """Create the next file, empty. The file system refuses if another notebook got there first."""
    folder.mkdir(parents=True, exist_ok=True)
    taken = (re.match(r"capture_(\d+)", path.name) for path in folder.iterdir())
    number = max((int(match[1]) for match in taken if match), default=0)
    while True:
        number += 1
        path = folder / f"capture_{number:04d}.npz"
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        return path


def _check_labels(image: RangeImage, part_map: np.ndarray, shapes: Mapping[int, str]) -> None:
    if part_map.shape != image.shape:
        raise InputError(f"the part map has shape {part_map.shape} and the image {image.shape}")
    if unnamed := set(np.unique(part_map).tolist()) - {0, *shapes}:
        raise InputError(f"no shape is given for part {min(unnamed)}")
