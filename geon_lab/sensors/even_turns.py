"""The views of one turn, with angles, from a video or from photographs whose names give none."""

import warnings
from collections import Counter
from pathlib import Path

import numpy as np

from geon_lab.errors import InputError
from geon_lab.sensors.names import pattern
from geon_lab.sensors.pictures import Photograph
from geon_lab.sensors.turning import STILL, Turn, distances, measure_turn, shrunk, thumbnails

N_VIEWS = 36  # of a video: one every 10°
COPY = 0.4  # of a usual step: a picture so like another, and named unlike it, is an edit of it
SAME_PIXELS = 6  # grey levels by which a masked picture may differ from its original
NOTEWORTHY = 3.5  # degrees of doubt at which no answer is settled by default

Views = list[tuple[Photograph, float]]


def filmed_turn(path: Path, frames: list[Photograph]) -> Views:
    """Choose up to `N_VIEWS` frames at even steps of the turn."""
    kept, angles, _ = _measured(frames, str(path), filmed=True)
    wanted = np.arange(N_VIEWS) * 360 / N_VIEWS
    chosen = np.unique(np.abs(angles - wanted[:, None]).argmin(axis=1))
    return [(frames[kept[k]], angles[k]) for k in chosen]


def photographed_turn(shots: dict[Path, Photograph], name: str) -> Views:
    """Keep each view of one turn once; ``shots`` are in the order in which they were taken."""
    paths = _without_copies(without_unmasked(shots))
    kept, angles, _ = _measured([shots[path] for path in paths], name, filmed=False)
    views = {paths[k]: angle for k, angle in zip(kept, angles, strict=True)}
    if repeats := ", ".join(path.name for path in shots if path not in views):
        warnings.warn(f"{name}: left out, as they repeat other views: {repeats}", stacklevel=2)
    return [(shots[path], angle) for path, angle in views.items()]


def without_unmasked(shots: dict[Path, Photograph]) -> dict[Path, Photograph]:
    """Drop each picture of which there is a copy with the background removed."""
    masked = {path: shot for path, shot in shots.items() if shot.shape[2:] == (4,)}
    stems = {path.with_suffix("") for path in masked}
    plain = [path for path in shots if path not in masked and path.with_suffix("") not in stems]
    small = {path: shrunk(shots[path], 64) for path in plain if masked}
    for path, shot in masked.items():
        inside, own = shrunk(shot[..., 3], 64) > 254, shrunk(shot, 64)
        if small and inside.any() and not any(p.stem == path.stem and p != path for p in shots):
            unlike = {other: np.abs(small[other] - own)[inside].mean() for other in small}
            if unlike[original := min(unlike, key=unlike.__getitem__)] < SAME_PIXELS:
                del small[original]
    return {p: shot for p, shot in shots.items() if p in masked or p in small or not masked}


def _without_copies(shots: dict[Path, Photograph]) -> list[Path]:
    """Drop copies and edits, wherever their names put them. The usual kind of name stays."""
    paths = list({path.with_suffix(""): path for path in reversed(shots)}.values())[::-1]
    apart = distances(thumbnails([shots[path] for path in paths]))
    if len(paths) < 3 or apart.max() < STILL:
        return paths
    step, kinds = np.quantile(np.diagonal(apart, 1), 0.75), [pattern(path) for path in paths]
    shapes = [round(shots[path].shape[0] / shots[path].shape[1], 1) for path in paths]
    usual = Counter(kinds)
    kept: list[int] = []
    for k in sorted(range(len(paths)), key=lambda k: (-usual[kinds[k]], len(kinds[k]))):
        others = [j for j in kept if kinds[j] != kinds[k]]
        edited = (apart[k, others] < COPY * step).any()
        cropped = len(others) > 2 * usual[kinds[k]] and shapes[k] not in [shapes[j] for j in others]
        if not (
            edited
            or cropped
            or any(
                np.array_equal(shots[paths[k]], shots[paths[j]])
                for j in kept
                if apart[k, j] < STILL
            )
        ):
            kept.append(k)
    return [paths[k] for k in sorted(kept)]


def _measured(pictures: list[Photograph], name: str, filmed: bool) -> Turn:
    try:
        turn = measure_turn(pictures, filmed)
    except InputError as error:
        raise InputError(
            f"{name}: {error}, so its angles cannot be told. Turn the object all the way round "
            "before a still camera, or give pictures whose names say their angles, as 30deg.jpg"
        ) from None
    for picture in pictures:
        picture.angle_doubt = turn.doubt
    if turn.doubt > NOTEWORTHY:
        warnings.warn(
            f"{name}: the turn may have been uneven or not quite whole, so its angles are taken "
            f"to be about {turn.doubt:.0f}° out. Pictures named by angle, as 30deg.jpg, avoid that",
            stacklevel=2,
        )
    return turn
