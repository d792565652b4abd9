"""`geon-lab segment`: range files in, a folder of results for each, or for all, out."""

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
from geon_lab.sensors.formats.pose_files import read_poses
from geon_lab.sensors.range_files import range_files_in, read_with_unit

RESULTS = ("parts.json", "part_map.png", "model.glb", "overview.png")


def run(
    files: Sequence[Path],
    out: Path,
    camera: str | None,
    depth_unit: float | None,
    frame: int | None,
    variable: str | None,
    max_range: float | None,
    together: bool,
    poses: Path | None,
) -> int:
    """Write ``out/NAME`` for each file or ``out`` for all, and return 1 if any file failed."""
    # A bad option is reported once, not for every file.
    if camera is not None:
        read_cameras(camera)
    unit_of(np.empty(0), depth_unit)
    if max_range is not None and not max_range > 0:
        raise ValueError(f"--max-range is a positive number of metres, not {max_range}")
    if poses and not together:
        raise ValueError("--poses places the views of one scene, so it needs --together")
    files = [f for path in files for f in (range_files_in(path) if path.is_dir() else [path])]
    placed = read_poses(poses, files) if poses else [None] * len(files)
    if together:
        places = sorted({path.resolve().parent for path in files})  # a rerun may have more frames
        (folder := OutputFolder(out, f"segment {_source(places)}")).check(RESULTS)
    failures, scene = 0, None
    for path, pose in zip(files, placed, strict=True):
        try:
            with warnings.catch_warnings(record=True) as notes:
                image, unit = read_with_unit(path, camera, depth_unit, frame, variable)
            for note in notes:
                print(f"geon-lab: {path}: {with_flags(str(note.message))}", file=sys.stderr)
            image = _within(image, max_range)
            median = np.nanmedian(image.depth)
            print(f"{path}: depth unit {unit:g} m, median distance {median:.2f} m", flush=True)
            if together:
                scene = geon_lab.find_primitives(image, pose, scene)
            else:
                folders = _free_folders(out, path, frame or 0, variable)
                (folder := next(folders)).check(RESULTS)
                _write(geon_lab.find_primitives(image), folder, folders)
        except Exception as error:  # whatever stops one file must not stop the others
            subject = getattr(error, "filename", None) or path
            cause = reason(error).removeprefix(f"{subject}: ")
            print(f"geon-lab: {subject}: {cause}", file=sys.stderr)
            failures += 1
    if scene:
        _write(scene, folder, iter(()))
    if failures and len(files) > 1:
        outcome = "were left out of the model" if scene else "failed"
        print(f"geon-lab: {failures} of {len(files)} files {outcome}", file=sys.stderr)
    return 1 if failures else 0


def _within(image: RangeImage, max_range: float | None) -> RangeImage:
    if max_range is None:
        return image
    if not (image.depth <= max_range).any():
        raise ValueError(f"nothing is within --max-range {max_range:g} m")
    return image.where(image.depth <= max_range)


def _source(*inputs: object) -> str:
    """Each input is a writer of its own, so a rerun finds its folder and a namesake does not."""
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


def _free_folders(out: Path, path: Path, frame: int, array: str | None) -> Iterator[OutputFolder]:
    """Yield those of NAME, NAME-2 and so on where this input's results would harm nothing."""
    source = _source(path.resolve(), frame, array)
    name = path.stem.rstrip(". ") or "frame"  # "..", or a name that Windows would shorten
    for number in itertools.count(1):
        place = out / (name if number == 1 else f"{name}-{number}")
        folder = OutputFolder(place, f"segment {source}")
        if not place.is_file() and not folder.foreign(RESULTS):
            yield folder


def _write(
    scene: "geon_lab.SceneModel", folder: OutputFolder, others: Iterator[OutputFolder]
) -> None:
    from geon_lab.plots.scenes import overview  # slow to load, so bad files are refused first

    assert scene.image
    overview(scene.image, scene).savefig(picture := io.BytesIO(), format="png")
    files = scene.to_files() | {"overview.png": picture.getvalue()}
    while True:
        try:
            folder.write(files)
            break
        except FileExistsError:  # another command took the folder meanwhile
            if (other := next(others, None)) is None:
                raise
            folder = other
    counts = Counter(part.shape for part in scene.parts)
    found = ", ".join(f"{shape} ({count})" for shape, count in counts.most_common())
    print(f"  {found or scene.why_empty()}; written to {folder.path}", flush=True)
