"""`geon-lab segment`: range files in, a folder of results for each out."""

import hashlib
import io
import itertools
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import geon_lab
from geon_lab.commands.output_folder import OutputFolder
from geon_lab.errors import reason, with_flags
from geon_lab.geometry.depth_units import unit_of
from geon_lab.geometry.range_image import RangeImage
from geon_lab.sensors.cameras import read_cameras
from geon_lab.sensors.range_files import read_with_unit

RESULTS = ("parts.json", "part_map.png", "model.glb", "overview.png")


def run(
    files: Sequence[Path],
    out: Path,
    camera: str | None,
    depth_unit: float | None,
    frame: int | None,
    variable: str | None,
    max_range: float | None,
) -> int:
    """Write ``out/NAME`` for each file, and return the exit status: 1 if any file failed."""
    # A bad option is reported once, not for every file.
    if camera is not None:
        read_cameras(camera)
    unit_of(np.empty(0), depth_unit)
    if max_range is not None and not max_range > 0:
        raise ValueError(f"--max-range is a positive number of metres, not {max_range}")
    failures = 0
    for path in files:
        try:
            with warnings.catch_warnings(record=True) as notes:
                image, unit = read_with_unit(path, camera, depth_unit, frame, variable)
            for note in notes:
                print(f"geon-lab: {path}: {with_flags(str(note.message))}", file=sys.stderr)
            image = _within(image, max_range)
            median = np.nanmedian(image.depth)
            print(f"{path}: depth unit {unit:g} m, median distance {median:.2f} m", flush=True)
            _segment(image, _free_folders(out, path, frame or 0, variable))
        except Exception as error:  # whatever stops one file must not stop the others
            subject = getattr(error, "filename", None) or path
            cause = reason(error).removeprefix(f"{subject}: ")
            print(f"geon-lab: {subject}: {cause}", file=sys.stderr)
            failures += 1
    if failures and len(files) > 1:
        print(f"geon-lab: {failures} of {len(files)} files failed", file=sys.stderr)
    return 1 if failures else 0


def _within(image: RangeImage, max_range: float | None) -> RangeImage:
    if max_range is None:
        return image
    if not (image.depth <= max_range).any():
        raise ValueError(f"nothing is within --max-range {max_range:g} m")
    return image.where(image.depth <= max_range)


def _free_folders(out: Path, path: Path, frame: int, array: str | None) -> Iterator[OutputFolder]:
    """Yield those of NAME, NAME-2 and so on where this input's results would harm nothing."""
    # Each input is a writer of its own, so a rerun finds its folder and a namesake does not.
    source = hashlib.sha256(ascii((path.resolve(), frame, array)).encode()).hexdigest()
    name = path.stem.rstrip(". ") or "frame"  # "..", or a name that Windows would shorten
    for number in itertools.count(1):
        place = out / (name if number == 1 else f"{name}-{number}")
        folder = OutputFolder(place, f"segment {source}")
        if not place.is_file() and not folder.foreign(RESULTS):
            yield folder


def _segment(image: RangeImage, folders: Iterator[OutputFolder]) -> None:
    from geon_lab.plots.scenes import overview  # slow to load, so bad files are refused first

    folder = next(folders)
    folder.check(RESULTS)
    scene = geon_lab.find_primitives(image)
    overview(image, scene).savefig(picture := io.BytesIO(), format="png")
    files = scene.to_files() | {"overview.png": picture.getvalue()}
    while True:
        try:
            folder.write(files)
            break
        except FileExistsError:  # another command took the folder meanwhile
            folder = next(folders)
    counts = Counter(part.shape for part in scene.parts)
    found = ", ".join(f"{shape} ({count})" for shape, count in counts.most_common())
    print(f"  {found or 'no parts'}; written to {folder.path}", flush=True)
