"""Which files make each object's turn, and in what order, when their names give no angles."""

import re
from collections import defaultdict
from pathlib import Path

from geon_lab.sensors.names import COIL_NAME, folder_label, natural_order
from geon_lab.sensors.pictures import is_picture
from geon_lab.sensors.video import is_video

COUNTER = re.compile(r"(\D*)(\d{4})")  # cameras count to 9999, and then start again
COPY = re.compile(r"(?<=\d)( \(\d+\)| copy| - Copy|-edited)$|(?<=^IMG_)E(?=\d)")


def turns_in(top: Path, files: list[Path]) -> dict[str, list[Path]]:
    """Return, for each label, its pictures in the order of the turn, or its one video."""
    if top.is_file():
        if not is_video(top):
            raise ValueError(f"`even_turn=True` reads a folder or a video, and {top} is neither")
        return {top.stem: [top]}
    pictures = _originals(list(filter(is_picture, files)))
    stems = {path.with_suffix("") for path in pictures}  # a Live Photo's clip has its picture's
    videos = [path for path in files if is_video(path) and path.with_suffix("") not in stems]

    turns, loose = defaultdict[str, list[Path]](list), []
    for path in pictures + videos:
        if coil := COIL_NAME.fullmatch(path.stem):
            turns[coil[1]].append(path)
        elif path.parent != top:
            turns[folder_label(path, top)].append(path)
        elif is_video(path):
            turns[path.stem].append(path)
        else:
            loose.append(path)
    if loose and not turns:  # beside other objects, loose pictures are not known to be one turn
        turns[top.name] = loose

    for label, turn in turns.items():
        if len({path.parent for path in turn}) > 1 or (len(turn) > 1 and is_video(turn[-1])):
            raise ValueError(
                f"{label} has more than one turn, which may start at different angles: keep either "
                f"{turn[0]} or {turn[-1]}, with the pictures that belong to it"
            )
    return {label: _in_order(turn) for label, turn in turns.items()}


def _originals(pictures: list[Path]) -> list[Path]:
    """Keep one file a shot: a copy, an edit or another format would shift all the later angles."""
    shots: dict[Path, Path] = {}
    stems = {path.with_suffix("") for path in pictures}
    for path in pictures:
        original = path.with_name(COPY.sub("", path.stem))
        if original == path.with_suffix("") or original not in stems:
            shots.setdefault(path.with_suffix(""), path)
    return list(shots.values())


def _in_order(turn: list[Path]) -> list[Path]:
    turn = sorted(turn, key=lambda path: natural_order(path.stem))
    names = [name for path in turn if (name := COUNTER.fullmatch(path.stem))]
    if len(names) == len(turn) and len({name[1] for name in names}) == 1:
        counts = [int(name[2]) for name in names]
        restarted = sum(count < 1000 for count in counts)
        if min(counts[restarted:], default=0) > 9000:
            return turn[restarted:] + turn[:restarted]
    return turn
