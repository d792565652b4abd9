"""Labelled captures: a range image, the part that each pixel shows, and each part's shape."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.range_image import RangeImage
from geon_lab.sensors.formats.arrays import read_npz_arrays
from geon_lab.sensors.frames import range_files_in, window_around
from geon_lab.sensors.range_files import blaming, read_range_image


def save_labelled_capture(
    folder: str | PathLike[str], image: RangeImage, part_map: np.ndarray, shapes: Mapping[int, str]
) -> Path:
    """Save under the next free name, ``capture_0001.npz`` and so on, and return its path.

    Part k of ``part_map`` has the shape ``shapes[k]``, and 0 is the background.
    """
    _check_labels(image, part_map, shapes)
    labels = {
        "part_map": part_map.astype(np.uint16),
        "part_ids": np.array(list(shapes), dtype=np.uint16),
        "part_shapes": np.array(list(shapes.values()), dtype=str),
    }
    path = _reserve_name(Path(folder).expanduser())
    try:
        return image.save(path, **labels)
    finally:
        if path.stat().st_size == 0:
            path.unlink()


def save_marked_object(
    folder: str | PathLike[str], image: RangeImage, region: np.ndarray, shape: str, margin: int
) -> Path:
    """Trim an image to ``margin`` pixels around its one object, and save it labelled."""
    if not shape.strip():
        raise ValueError("the object has no shape yet: name it")
    window = window_around(region, margin)
    labels = {1: shape.strip().lower()}
    return save_labelled_capture(folder, image.crop(*window), region[window].astype(int), labels)


def read_labelled_captures(
    folder: str | PathLike[str],
) -> tuple[list[RangeImage], list[np.ndarray], list[dict[int, str]]]:
    """Return a folder's images, part maps and shapes, as `PrimitiveRecognizer.fit` takes them."""
    images, part_maps, shapes = [], [], []
    for path in range_files_in(folder):
        # An empty file is a name that a capture reserved just before the power failed.
        if path.suffix.lower() != ".npz" or path.stat().st_size == 0:
            continue
        image = read_range_image(path)
        with blaming(path):
            labels = read_npz_arrays(path, ["part_map", "part_ids", "part_shapes"])
            if len(labels) < 3:
                raise InputError("it has no labels: mark it in notebook 03, or move it elsewhere")
            ids, names = labels["part_ids"].tolist(), labels["part_shapes"].tolist()
            shapes.append(dict(zip(ids, names, strict=True)))
            _check_labels(image, labels["part_map"], shapes[-1])
        images.append(image)
        part_maps.append(labels["part_map"].astype(np.int32))
    if not images:
        raise ValueError(f"{folder} holds no labelled captures; notebook 03 makes them")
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
