"""What files' names say: their order, the object and its position, and perhaps the angle."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geon_lab.errors import InputError

MESH_SUFFIXES = {".stl", ".obj", ".ply"}
COIL_NAME = re.compile(r"(.+)__(\d+)")
COUNTER = re.compile(r"(\D*)(\d{4})")  # cameras count to 9999, and then start again
ANGLE = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)[ _]?(?:°|deg|degrees)?", re.I)
HOW_TO_NAME = (
    "name it LABEL/ANGLE.jpg or objN__ANGLE.png, list it in a CSV of file,label,angle, or give "
    "`even_turn=True` if each object's pictures make one even turn"
)


class NoAngle(InputError):
    """A picture whose name does not say its angle."""


class Entry(NamedTuple):
    """A picture or a video, and what is said of it."""

    path: Path
    label: str
    position: str | None = None
    angle: float | None = None


def natural_order(name: str) -> str:
    """Return a sort key that puts obj2 before obj10, whatever their case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower())


def pattern(path: Path) -> str:
    """Return what a file's name has in common with the others of its series."""
    return re.sub(r"\d+", "#", path.stem.lower())


def in_order(paths: list[Path]) -> list[Path]:
    """Sort pictures in the order in which they were taken."""
    paths = sorted(paths, key=lambda path: natural_order(path.stem))
    counts = [int(name[2]) for path in paths if (name := COUNTER.fullmatch(path.stem))]
    if counts and min(counts) < 1000 and all(not 1000 <= count <= 9000 for count in counts):
        return sorted(paths, key=lambda path: not re.search(r"9\d{3}", path.stem))
    return paths


def placed(path: Path, top: Path, own_turn: bool = False) -> Entry:
    """Read LABEL/POSITION from a file's folders, and from its name if it is a turn by itself."""
    if not own_turn and (coil := COIL_NAME.fullmatch(path.stem)):
        return Entry(path, coil[1])
    label, *position = (*path.relative_to(top).parts[:-1], *[path.stem] * own_turn) or [top.name]
    return Entry(path, label, "/".join(position) or None)


def named(top: Path, pictures: list[Path]) -> list[Entry]:
    """Take each picture's angle from its name."""
    coil = {path: name for path in pictures if (name := COIL_NAME.fullmatch(path.stem))}
    folders = {(path.parent, name[1]) for path, name in coil.items()}
    if len(folders) > len({label for _, label in folders}):
        raise InputError(f"several folders in {top} use the same object names; pass just one")
    step = _coil_step(top, {path: int(name[2]) for path, name in coil.items()}) if coil else 1
    entries = []
    for path in pictures:
        angle = step * float(coil[path][2]) if path in coil else angle_in(path.stem)
        if angle is None or (abs(angle) > 360 and path not in coil):
            raise NoAngle(f"cannot tell the angle of {path}: {HOW_TO_NAME}")
        entries.append(placed(path, top)._replace(angle=angle))
    return entries


def _coil_step(top: Path, numbers: dict[Path, int]) -> int:
    """Return the degrees that one unit stands for: COIL-20 counts views, and COIL-100 degrees."""
    last = max(numbers, key=numbers.__getitem__)
    if not 0 < numbers[last] <= 71 or "coil-100" in top.name.lower():
        return 1
    uneven = any(number % 5 for number in numbers.values())
    if "coil-20" in top.name.lower() or (numbers[last] >= 68 and uneven):
        return 5
    raise NoAngle(
        f"cannot tell the angle of {last}: its number may count degrees or 5° steps. Put coil-100 "
        "or coil-20 in the folder's name, or add a CSV of file,label,angle"
    )


def angle_in(text: str) -> float | None:
    """Read degrees as people write them, or return None."""
    match = ANGLE.fullmatch(text.strip().replace("−", "-"))
    angle = float(match[1].replace(",", ".")) if match else np.nan
    return angle if np.isfinite(angle) else None
