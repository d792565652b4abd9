"""A table of numbers as a depth map, without what spreadsheets add to it."""

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import Camera
from geon_lab.geometry.depth_units import has_return


def depth_from_grid(values: np.ndarray, camera: Camera | None) -> np.ndarray:
    """Strip numbered and empty rows and columns. Whole numbers come back as integers."""
    if _counts_up(values[0]):  # numbered columns
        values = values[1:]
    if _counts_up(values[:, 0]):  # numbered rows
        values = values[:, 1:]
    if camera is not None and np.isnan(values).any():
        values = _without_padding(values, camera)
    depth = np.where(has_return(values), values, 0)
    whole = depth == np.round(depth)
    if whole.all():
        return depth.astype(np.int32)
    if depth[~whole].max() < 66 and np.any(whole & (depth >= 100) & (depth < 1000)):
        raise InputError(
            "it mixes values such as 987 and 1.234, so the mark may separate thousands: "
            "save it again without thousands separators"
        )
    return depth


def _without_padding(values: np.ndarray, camera: Camera) -> np.ndarray:
    """Drop the empty rows and columns that are no part of the camera's image."""
    empty = np.isnan(values)
    filled = [np.flatnonzero(~empty.all(axis=other)) for other in (1, 0)]
    # Where empty cells also mark holes, an empty last row may be a row of holes.
    may_be_holes = camera.shape or empty[np.ix_(*filled)].any()
    for axis, (kept, size) in enumerate(zip(filled, camera.likely_shape, strict=True)):
        if len(kept) not in (0, size):  # then only the end is safe to cut: no pixel moves
            kept = np.arange(max(kept[-1] + 1, min(size, empty.shape[axis]) if may_be_holes else 0))
        values = values.take(kept, axis)
    return values


def _counts_up(cells: np.ndarray) -> bool:
    cells = cells[~np.isnan(cells)]
    return len(cells) > 2 and cells[0] in (0, 1) and bool((np.diff(cells) == 1).all())
