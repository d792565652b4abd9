"""Gather what `geon-lab learn` is given: folders, photographs, videos and meshes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from geon_lab.errors import InputError
from geon_lab.sensors.names import MESH_SUFFIXES, NoAngle, placed
from geon_lab.sensors.photographs import Photographs, files_in, read_files
from geon_lab.sensors.pictures import is_picture, read_photograph, with_source
from geon_lab.sensors.video import is_video

Turn = tuple[str, str]  # a label and a position


def training_views(places: Sequence[Path], even_turn: bool, learned: set[Turn]) -> Photographs:
    """Read all the places. Only pictures that state their angles may add to a known turn."""
    views, turns = list[tuple](), set(learned)
    for part, stated in _parts(places, even_turn):
        own = {(a, b or "") for a, b in zip(part.labels, part.positions, strict=True)}
        if not stated and (again := own & turns):
            label, position = min(again)
            name = f"{label} ({position})" if position else label
            raise InputError(
                f"{name} is learned or given already, and the two may start at different angles: "
                f"rename this one, or make it a new position, as {label}/new/ or {label}/new.mp4"
            )
        turns |= own
        views += zip(*part, strict=True)
    images, labels, angles = zip(*views, strict=True)
    return Photographs(list(images), np.array(labels), np.array(angles))


def calibration_views(place: Path) -> tuple[list[np.ndarray], np.ndarray, np.ndarray | None]:
    """Read further photographs of learned objects, with their angles if these are stated."""
    top, files = files_in(place)
    try:
        images, labels, angles = read_files(top, files, even_turn=False)
    except NoAngle:
        pictures = list(filter(is_picture, files))
        labels = np.array([placed(path, top).label for path in pictures])
        return list(map(read_photograph, pictures)), labels, None
    return images, labels, None if any(map(is_video, files)) else angles  # a video has its own 0°


def _parts(places: Sequence[Path], even_turn: bool) -> Iterator[tuple[Photographs, bool]]:
    """Yield the views of each folder and mesh, and whether their angles are stated."""
    groups: dict[Path, list[Path]] = {}
    for top, files in map(files_in, places):  # the files of `mug/*.jpg` belong together
        groups[top] = sorted({*groups.get(top, ()), *files})
    meshes = {
        path: top
        for top, files in groups.items()
        for path in files
        if path.suffix.lower() in MESH_SUFFIXES
    }
    stems, holders = {p.with_suffix("") for p in meshes}, {h for p in meshes for h in p.parents}
    for top, files in groups.items():
        others = [p for p in files if p.with_suffix("") not in stems and p not in holders]
        if top not in meshes.values() or any(is_picture(p) or is_video(p) for p in others):
            yield read_files(top, others, even_turn), not (even_turn or any(map(is_video, others)))
    beside, namesakes = Counter(p.parent for p in meshes), Counter(p.stem for p in meshes)
    for path, top in meshes.items():
        # bracket/model.stl shows the bracket, as do the photographs beside it.
        by_folder = beside[path.parent] == 1 and (path.parent != top or namesakes[path.stem] > 1)
        yield _rendered(path, placed(path, top).label if by_folder else path.stem), False


def _rendered(path: Path, label: str) -> Photographs:
    from geon_lab.simulation.mesh_views import mesh_views  # Open3D is slow to load

    renders, angles, positions = mesh_views(path)
    images = [with_source(render, str(path)) for render in renders]
    for image, position in zip(images, positions, strict=True):
        image.position, image.rendered = str(position), True
    return Photographs(list(images), np.full(len(images), label), angles)
