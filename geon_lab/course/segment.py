"""The ``segment`` command: range files in, a folder of results for each out."""

import hashlib
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

import geon_lab
from geon_lab.geometry.range_image import RangeImage, unit_of
from geon_lab.sensors.cameras import as_camera
from geon_lab.sensors.range_files import read_with_unit


def segment_files(
    files: Sequence[Path],
    out: Path,
    *,
    camera: str | None = None,
    depth_unit: float | None = None,
    frame: int | None = None,
    variable: str | None = None,
    max_range: float | None = None,
) -> int:
    """Write ``out/NAME`` for each file, and return the exit status: 1 if any file failed."""
    # A bad option is reported once, not for every file.
    intrinsics = None if camera is None else as_camera(camera)
    unit_of(np.empty(0), depth_unit)
    if max_range is not None and not max_range > 0:
        raise ValueError(f"--max-range is a positive number of metres, not {max_range}")
    failures = 0
    for path in files:
        try:
            with warnings.catch_warnings(record=True) as notes:
                image, unit = read_with_unit(path, intrinsics, depth_unit, frame, variable)
            for note in notes:
                print(f"geon-lab: {path}: {note.message}", file=sys.stderr)
            median = np.nanmedian(image.depth)
            print(f"{path}: depth unit {unit:g} m, median distance {median:.2f} m", flush=True)
            source = hashlib.sha256(
                ascii((path.resolve(), frame or 0, variable)).encode()
            ).hexdigest()
            _segment(_within(image, max_range), _free_folder(out, path.stem, source), source)
        except Exception as error:  # whatever stops one file must not stop the others
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            subject = getattr(error, "filename", None) or path
            print(f"geon-lab: {subject}: {reason.removeprefix(f'{path}: ')}", file=sys.stderr)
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


def _free_folder(out: Path, name: str, source: str) -> Path:
    """Return NAME, or NAME-2 and so on while that holds the results of another input."""
    name = name.rstrip(". ") or "frame"  # "..", or a name that Windows would shorten
    folder, number = out / name, 1
    while folder.is_file() or ((folder / "parts.json").exists() and _source_of(folder) != source):
        number += 1
        folder = out / f"{name}-{number}"
    return folder


def _source_of(folder: Path) -> str | None:
    """The overview carries a digest of its input's path, so that a rerun finds its own folder."""
    try:
        with Image.open(folder / "overview.png") as picture:
            return picture.info.get("Source")
    except OSError:
        return None


def _segment(image: RangeImage, folder: Path, source: str) -> None:
    from geon_lab.plots.scenes import overview  # slow to load, so bad files are refused first

    scene = geon_lab.find_primitives(image)
    figure = overview(image, scene)
    scene.save(folder)
    figure.savefig(folder / "overview.png", metadata={"Source": source})
    counts = Counter(part.shape for part in scene.parts)
    found = ", ".join(f"{shape} ({count})" for shape, count in counts.most_common())
    print(f"  {found or 'no parts'}; written to {folder}", flush=True)
