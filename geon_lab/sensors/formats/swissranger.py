"""The SR4000's files: text (.dat), binary (.bdat) and streams of raw frames (.srs)."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.sensors.formats.text_tables import Table
from geon_lab.sensors.limits import check_frame

ROWS, COLUMNS = 144, 176
SATURATED = 0xFFF8  # a distance or amplitude word from here up
WORD_AT_30_MHZ = 5 / 65536  # metres in one step of a distance word
LENS_OFFSET = 0.011  # distance is measured from this many metres behind the origin
_DEVICE_RECORD, _FRAME_RECORD = 1, 3
_SR3000, _SR4000 = 0x74, 0x75  # product ids

# Each block of a .dat in its usual order, and how the various writers head it.
_BLOCKS = {
    "z": r"dist|depth|\bz(\b|_|vec)",
    "x": r"\bx(\b|_|vec)",
    "y": r"\by(\b|_|vec)",
    "amplitude": r"ampl|intens",
    "confidence": r"conf",
}
_UNITS = {"mm": 0.001, "cm": 0.01}


def image_from_mesa(
    x: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
    amplitude: np.ndarray | None = None,
    confidence: np.ndarray | None = None,
) -> RangeImage:
    """Turn Mesa's axes (x left, y up) into ours, and drop empty and saturated pixels."""
    points = np.stack([-x, -y, z], axis=-1, dtype=np.float32)
    returned = np.isfinite(points).all(axis=-1) & (z > 0) & (z < 1000)
    if amplitude is not None:
        returned &= ~(amplitude >= SATURATED)
    return RangeImage(points, amplitude, confidence).where(returned)


def is_dat(table: Table) -> bool:
    """Tell an SR4000 text file, even a truncated one, from a plain grid of depths."""
    rows, columns = table.values.shape
    headed = any("calibrated distance" in text.lower() for _, text in table.headings)
    return headed or (columns in (COLUMNS, COLUMNS + 1) and rows >= 2 * ROWS)


def image_from_dat(table: Table) -> tuple[RangeImage, float]:
    """Return the image in a .dat file's table, and the metres in one of its units."""
    filled = ~np.isnan(table.values).all(axis=1)
    # Spreadsheets save blank lines as empty rows; but a row of "nan" may also be real pixels.
    keep = filled if len(filled) % ROWS > 1 else np.ones_like(filled)
    values = table.values[keep]
    if values.shape[1] > COLUMNS and not np.isnan(values[:, -1]).all():  # a margin on the left
        values = values[:, 1:]
    count, spare = divmod(len(values), ROWS)
    stamp_alone = spare == 0 or (spare == 1 and np.nansum(np.abs(values[-1, 1:])) == 0)
    if count < 3 or not stamp_alone or values.shape[1] < COLUMNS:
        raise InputError(
            f"it is truncated or damaged: an SR4000 .dat holds z, x and y in blocks of {ROWS} "
            f"rows of {COLUMNS} numbers, and this has {len(values)} rows of {values.shape[1]}"
        )
    heading_at = {int(keep[:row].sum()): text.lower() for row, text in table.headings}
    headings = [heading_at.get(k * ROWS, "") for k in range(min(count, len(_BLOCKS)))]
    blocks, unit = {}, 1.0
    for k, (name, heading) in enumerate(zip(_block_names(headings), headings, strict=False)):
        block = values[k * ROWS : (k + 1) * ROWS, :COLUMNS].astype(np.float32)
        if name in ("x", "y", "z") and (stated := re.search(r"\b[mc]m\b", heading)):
            unit = _UNITS[stated[0]]
        blocks[name] = block
    for name in "xyz":
        blocks[name] *= unit
    return image_from_mesa(**blocks), unit


def _block_names(headings: list[str]) -> list[str]:
    """Follow the headings if they name every block once, and the usual order otherwise."""
    names = [
        next((name for name in reversed(_BLOCKS) if re.search(_BLOCKS[name], heading)), "")
        for heading in headings
    ]
    if {"x", "y", "z"} <= set(names) and "" not in names and len(set(names)) == len(names):
        return names
    return list(_BLOCKS)


def read_bdat(path: Path) -> RangeImage:
    """Read float32 z, x and y in metres, then uint16 amplitude and confidence."""
    layout = np.dtype([("zxy", "<f4", (3, ROWS, COLUMNS)), ("light", "<u2", (2, ROWS, COLUMNS))])
    if (size := path.stat().st_size) != layout.itemsize:
        raise InputError(
            f"it is truncated or not a .bdat: it has {size:,} bytes, not {layout.itemsize:,}"
        )
    (z, x, y), (amplitude, confidence) = np.fromfile(path, layout)[0]
    return image_from_mesa(x, y, z, amplitude, confidence)


def read_srs(path: Path, frame: int, camera: Camera, unit: float) -> RangeImage:
    """Read one frame of a stream; ``unit`` is the metres in one step of its distance words."""
    with path.open("rb") as file:
        count = 0
        for count, size in enumerate(_frame_records(file), start=1):
            if count == frame + 1:
                return _image_from_words(_read_words(file, size), camera, unit)
    check_frame(frame, count)
    raise AssertionError("check_frame refuses every frame that the loop did not reach")


def _frame_records(file: BinaryIO) -> Iterator[int]:
    """Stop at each frame's pixels and yield their size in bytes, seeking past everything else."""
    end = file.seek(0, 2)
    file.seek(0)
    if file.read(8) != b"srIO\1\0\0\0":
        raise InputError("it is not a SwissRanger stream of version 1, which starts with 'srIO'")
    start = 8
    while start < end:
        file.seek(start)
        kind, size = struct.unpack("<II", file.read(8).ljust(8, b"\xff"))
        if size < 8 or start + size > end:
            raise InputError(f"the stream is truncated or damaged from byte {start:,} on")
        product = int.from_bytes(file.read(4), "little") if kind == _DEVICE_RECORD else 0
        if product not in (0, _SR4000):
            raise InputError(
                f"it is from {'an SR3000' if product == _SR3000 else f'product {product:#x}'}, "
                "whose scale and lens are not an SR4000's: export its x, y and z as a .dat file"
            )
        if kind == _FRAME_RECORD:
            yield size - 8
        start += size


def _read_words(file: BinaryIO, size: int) -> np.ndarray:
    images, spare = divmod(size, 2 * ROWS * COLUMNS)
    if spare or not 1 <= images <= 3:
        raise InputError(f"its frames of {size:,} bytes are not an SR4000's {COLUMNS}×{ROWS}")
    return np.frombuffer(file.read(size), "<u2").reshape(images, ROWS, COLUMNS)


def _image_from_words(words: np.ndarray, camera: Camera, unit: float) -> RangeImage:
    distance = np.where(words[0] < SATURATED, words[0] * unit, np.nan)
    rays = camera.rays(distance.shape)
    # A word is the distance along the ray, not z: point = distance × unit ray − (0, 0, offset).
    x, y, z = np.moveaxis(rays, -1, 0) * (distance / np.linalg.norm(rays, axis=-1))
    return image_from_mesa(-x, -y, z - LENS_OFFSET, *words[1:])
