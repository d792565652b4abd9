"""Read a folder of turntable photographs and videos, with each view's object and angle."""

import os
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from geon_lab.errors import InputError
from geon_lab.sensors import names, video
from geon_lab.sensors.even_turns import Views, filmed_turn, photographed_turn
from geon_lab.sensors.names import Entry, NoAngle, natural_order, pattern, placed
from geon_lab.sensors.photograph_table import listed
from geon_lab.sensors.pictures import Photograph, is_picture, read_photograph
from geon_lab.sensors.turning import comes_full_circle
from geon_lab.sensors.video import is_video

# Files that a user may expect to be read, so that leaving them out must be said.
UNREAD = {".gif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw"} | names.MESH_SUFFIXES
SHEET_ENDING, WHY_ENDING = ".cutouts.png", ".why.png"  # from `geon-lab learn` and `recognize`
MOST_THREADS = 4  # each may hold a video's frames
COUNTING_STEP = 2  # names this close may be a count, even if only every second picture was kept
FEWEST_SHOTS = 3  # fewer pictures beside a video are its posters, and no turn
LIVE_PHOTO = 4  # seconds; the clip that a phone keeps with a photograph is shorter


class Photographs(NamedTuple):
    """uint8 images with their labels (text) and angles (degrees), turn by turn."""

    images: list[np.ndarray]
    labels: np.ndarray
    angles: np.ndarray

    @property
    def positions(self) -> np.ndarray:
        """Each view's position, or None. The images carry it, so `fit` need not be told."""
        return np.array([getattr(image, "position", None) for image in self.images], object)


def read_photographs(folder: str | Path, even_turn: bool = False) -> Photographs:
    """Read the views of some objects, ready for `ViewRecognizer.fit`.

    The folder holds ``LABEL/ANGLE.jpg`` or ``LABEL/POSITION/ANGLE.jpg``; videos of one whole turn,
    as ``LABEL.mp4`` or ``LABEL/POSITION.mp4``; COIL's ``objN__K.png``; or a CSV with the columns
    file, label, angle and perhaps position. A warning names whatever is left out.

    Parameters
    ----------
    folder : str or Path
        The folder, the CSV itself, or one video.
    even_turn : bool
        The names give no angles: each folder's pictures, in name order, make one even turn. As in
        a video, the first view is at 0°, and the angle rises the way that the object turned.

    Returns
    -------
    Photographs
        The images, labels and angles, in order of label, position and angle. Each image carries
        its ``position``, and as ``angle_doubt`` the degrees by which its angle may be out.

    Raises
    ------
    InputError
        If a file is damaged, an angle cannot be told, or a turn does not come full circle.

    Examples
    --------
    >>> import tempfile
    >>> from PIL import Image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("shoe/upright/0.png", "shoe/upright/90.png", "shoe/on_side/45.png"):
    ...         Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
    ...         Image.new("RGB", (64, 48)).save(Path(folder, name))
    ...     shoe = read_photographs(folder)
    >>> shoe.angles.tolist(), shoe.positions.tolist()
    ([45.0, 0.0, 90.0], ['on_side', 'upright', 'upright'])
    """
    return read_files(*files_in(folder), even_turn)


def files_in(place: str | Path) -> tuple[Path, list[Path]]:
    """Return the folder, and all that is in it but hidden files and our commands' pictures."""
    place = Path(os.path.abspath(Path(place).expanduser()))  # a link keeps its own name
    if not place.exists():
        raise FileNotFoundError(f"there is no folder or file {place}")
    if place.is_file():
        return place.parent, [place]
    return place, sorted(
        path
        for path in place.rglob("*")
        if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(place).parts)
        if not path.name.endswith((SHEET_ENDING, WHY_ENDING))
    )


def read_files(top: Path, files: list[Path], even_turn: bool) -> Photographs:
    """Like `read_photographs`, for some of what `files_in` lists."""
    tables = [path for path in files if path.suffix.lower() == ".csv" and path.parent == top]
    if len(files) == 1 and files[0].suffix.lower() in (".tsv", ".txt"):
        tables = files
    if tables and not even_turn:
        if len(tables) > 1:
            several = ", ".join(table.name for table in tables)
            raise InputError(f"{top} has several CSV files ({several}); pass one in its place")
        entries, why = listed(tables[0]), f"{tables[0].name} does not list them"
    else:
        entries, why = _entries(top, files, even_turn), "they are no part of a turn"
    if not entries:
        place = files[0] if len(files) == 1 and files[0].is_file() else top
        raise InputError(f"{place} has no PNG or JPEG photographs, and no video")
    if left_out := _left_out(top, files, {entry.path for entry in entries}):
        warnings.warn(f"left out, as {why}: {left_out}", stacklevel=3)

    turns = defaultdict[tuple[str, str], list[Entry]](list)
    for entry in sorted(
        entries, key=lambda e: (natural_order(e.label), natural_order(e.position or ""))
    ):
        turns[entry.label, entry.position or ""].append(entry)
    views = []
    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        read = pool.map(_read, [entry for own in turns.values() for entry in own])
        for (label, position), own in turns.items():
            found = [next(read) for _ in own]
            for image, angle in _turn(own, found, angles_are_names=not tables):
                image.position = position or None
                views.append((image, label, angle))
    images, labels, angles = zip(*views, strict=True)
    return Photographs(list(images), np.array(labels), np.array(angles) % 360)


def _read(entry: Entry) -> Any:
    if entry.angle is None and is_video(entry.path):
        return filmed_turn(entry.path, video.read_frames(entry.path))
    return read_photograph(entry.path)


def _entries(top: Path, files: list[Path], even_turn: bool) -> list[Entry]:
    """Tell turns from posters and from a phone's Live Photos, and say what each file shows."""
    pictures = list(filter(is_picture, files))
    stems, beside = {p.with_suffix("") for p in pictures}, Counter(p.parent for p in pictures)
    videos = [
        path
        for path in filter(is_video, files)
        if not (
            path.with_suffix("") in stems
            and beside[path.parent] >= FEWEST_SHOTS
            and "#" in pattern(path)
            and video.probe(path)[1] < LIVE_PHOTO
        )
    ]
    filmed = {path.with_suffix("") for path in videos}
    pictures = [path for path in pictures if path.with_suffix("") not in filmed]
    beside = Counter(path.parent for path in pictures)
    if not even_turn:
        videos = [path for path in videos if not beside[path.parent]]
        return names.named(top, pictures) + [placed(path, top, True) for path in videos]

    posters = {path.parent for path in videos if beside[path.parent] < FEWEST_SHOTS}
    entries = [placed(path, top) for path in pictures if path.parent not in posters]
    entries += [placed(path, top, True) for path in videos]
    # Beside other objects, loose pictures are not known to be one turn.
    loose = [
        e for e in entries if e.path.parent == top and e.label == top.name and e.path in pictures
    ]
    entries = [entry for entry in entries if entry not in loose] or loose
    series = {
        (entry.path.parent, pattern(entry.path)) for entry in entries if entry.path in pictures
    }
    for path in files:
        in_series = "#" in pattern(path) and (path.parent, pattern(path)) in series
        if in_series and path.is_file() and path.with_suffix("") not in stems | filmed:
            raise InputError(
                f"{path} seems to be a view of the turn, but is no picture that can be read, and "
                "the later angles would be wrong without it: save it as JPEG or PNG"
            )
    return entries


def _turn(own: list[Entry], found: list[Any], angles_are_names: bool) -> Views:
    """Give an angle to each view of one object in one position."""
    first, last = own[0], own[-1]
    if any(entry.angle is None for entry in own):
        if len({e.path.parent for e in own}) > 1 or (len(own) > 1 and is_video(last.path)):
            raise InputError(
                f"{first.label} has more than one turn, which may start at different angles: put "
                f"{first.path} and {last.path} in {first.label}'s folder, as two positions"
            )
        if is_video(first.path):
            return found[0]
        shots = dict(zip((entry.path for entry in own), found, strict=True))
        in_order = {path: shots[path] for path in names.in_order(list(shots))}
        return photographed_turn(in_order, "/".join(filter(None, first[1:3])))
    masked = {e.angle for e, image in zip(own, found, strict=True) if image.shape[2:] == (4,)}
    views = [
        (image, (entry.angle or 0) % 360)
        for entry, image in zip(own, found, strict=True)
        if image.shape[2:] == (4,) or entry.angle not in masked  # a mask is what the user meant
    ]
    views.sort(key=lambda view: view[1])
    if angles_are_names:
        _refuse_counters([entry.path for entry in own], views)
    return views


def _refuse_counters(paths: list[Path], views: list[tuple[Photograph, float]]) -> None:
    """Refuse bare numbers that stop short of a full turn, if they may count pictures or frames."""
    angles, once = np.unique([angle for _, angle in views], return_index=True)
    gaps = np.sort(np.diff(angles, append=angles[0] + 360))
    bare = [path for path in paths if path.stem[-1].isdigit()]
    if not (bare and len(gaps) > 1 and gaps[-1] > 3 * gaps[-2]):
        return
    padded = all(names.COUNTER.fullmatch(path.stem) for path in bare)
    if gaps[0] <= COUNTING_STEP or padded or comes_full_circle([views[k][0] for k in once]):
        raise NoAngle(
            f"cannot tell the angle of {bare[-1]}, as the numbers in its folder may count "
            "photographs or frames, or be radians. If they are degrees, write them as 2deg.jpg; "
            f"if not, {names.HOW_TO_NAME}"
        )


def _left_out(top: Path, files: list[Path], read: set[Path]) -> str:
    """Name the folders from which nothing is read, and the other pictures and videos."""
    used = {parent for path in read for parent in path.parents} | {top}
    stems = {path.with_suffix("") for path in read}
    unread = [
        path
        for path in files
        if path.parent in used and path not in used and path not in read
        if path.is_dir() or is_picture(path) or is_video(path) or path.suffix.lower() in UNREAD
        if path.with_suffix("") not in stems  # a Live Photo's clip, a poster or a raw file
    ]
    return ", ".join(str(path.relative_to(top)) for path in unread)
