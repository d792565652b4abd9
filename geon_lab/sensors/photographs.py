"""Read a folder of turntable photographs, with each one's object and angle."""

import csv
import os
import re
import unicodedata
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geon_lab.sensors.even_turns import turns_in
from geon_lab.sensors.names import COIL_NAME, folder_label, natural_order
from geon_lab.sensors.pictures import is_picture, read_photograph
from geon_lab.sensors.video import is_video, read_turn

# Files that a user may expect to be read, so that leaving them out must be said.
UNREAD = {".gif", ".avif", ".ppm", ".pgm", ".dng", ".cr2", ".cr3", ".nef", ".arw"}
SHEET_ENDING, WHY_ENDING = ".cutouts.png", ".why.png"  # from `geon-lab learn` and `recognize`
MOST_THREADS = 4  # each may hold a video's frames
COUNTING_STEP = 2  # names this close may be a count, even if only every second picture was kept
ANGLE = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)[ _]?(?:°|deg|degrees)?", re.I)
COLUMNS = (
    {"file", "filename", "path", "image"},
    {"label", "object", "class"},
    {"angle", "angledeg", "angledegrees", "degrees"},
)
HOW_TO_NAME = (
    "name it LABEL/ANGLE.jpg or objN__ANGLE.png, list it in a CSV of file,label,angle, or give "
    "`even_turn=True` if each object's pictures make one even turn"
)
HOW_TO_FILM = "give `even_turn=True` to read a video of one even turn"

Entry = tuple[Path, str, float]


class Photographs(NamedTuple):
    """uint8 images with their labels (text) and angles (degrees), in order of label and angle."""

    images: list[np.ndarray]
    labels: np.ndarray
    angles: np.ndarray


def read_photographs(folder: str | Path, even_turn: bool = False) -> Photographs:
    """Read ``LABEL/ANGLE.jpg`` files, COIL's ``objN__K.png``, or those that a CSV lists.

    The CSV has the columns file, label and angle, and lies in the folder. A warning names any
    folder, picture or video that is left out.

    Parameters
    ----------
    folder : str or Path
        The folder, or the CSV itself; with ``even_turn``, the folder or one video.
    even_turn : bool
        The names give no angles. Each object's pictures, in name order, or its video (``LABEL.mp4``
        or ``LABEL/any.mov``), make one even turn. The angle is 0° in the first view and rises the
        way that the object turned.

    Returns
    -------
    Photographs
        The images, labels and angles.
    """
    folder = Path(folder).expanduser().resolve()
    if not folder.exists():
        raise FileNotFoundError(f"there is no folder {folder}")
    files = [folder] if folder.is_file() else _visible_files(folder)
    if even_turn:
        turns = turns_in(folder, files)
        entries = [
            (path, label, 360 * k / len(turn))
            for label, turn in turns.items()
            for k, path in enumerate(turn)
        ]
        why = "they are no part of a turn"
    else:
        entries, why = _with_angles(folder, files)
    if not entries:
        videos = "" if even_turn or not any(map(is_video, files)) else f"; {HOW_TO_FILM}"
        raise ValueError(f"{folder} has no PNG or JPEG photographs{videos}")
    if left_out := _left_out(folder, files, {path for path, _, _ in entries}):
        warnings.warn(f"left out, as {why}: {left_out}", stacklevel=2)
    entries.sort(key=lambda entry: (natural_order(entry[1]), entry[1], entry[2] % 360))
    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        views = [v for own in pool.map(partial(_views, even_turn=even_turn), entries) for v in own]
    images, labels, angles = zip(*views, strict=True)
    return Photographs(list(images), np.array(labels), np.array(angles) % 360)


def _visible_files(folder: Path) -> list[Path]:
    """List all that is in a folder but hidden files, and the pictures that our commands write."""
    return sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        if not path.name.endswith((SHEET_ENDING, WHY_ENDING))
    )


def _with_angles(folder: Path, files: list[Path]) -> tuple[list[Entry], str]:
    """Take the angles from a CSV or else from the names; also say why other files are left out."""
    if is_video(folder):
        raise ValueError(f"{folder} is a video: {HOW_TO_FILM}")
    tables = [path for path in files if path.suffix.lower() == ".csv" and path.parent == folder]
    if len(tables) > 1:
        names = ", ".join(table.name for table in tables)
        raise ValueError(f"{folder} has several CSV files ({names}); pass one in its place")
    if table := folder if folder.is_file() else next(iter(tables), None):
        return _listed(table), f"{table.name} does not list them"
    why = "videos need `even_turn=True`" if any(map(is_video, files)) else "only pictures are read"
    return _named(folder, list(filter(is_picture, files))), why


def _views(entry: Entry, even_turn: bool) -> list[tuple[np.ndarray, str, float]]:
    path, label, angle = entry
    if even_turn and is_video(path):
        return [(frame, label, turned) for frame, turned in read_turn(path)]
    return [(read_photograph(path), label, angle)]


def _left_out(folder: Path, files: list[Path], read: set[Path]) -> str:
    """Name the folders from which nothing is read, and the other pictures and videos."""
    used = {parent for path in read for parent in path.parents} | {folder}
    stems = {path.with_suffix("") for path in read if is_picture(path)}
    unread = [
        path
        for path in files
        if path.parent in used and path not in used and path not in read
        if path.is_dir() or is_picture(path) or is_video(path) or path.suffix.lower() in UNREAD
        if not (is_video(path) and path.with_suffix("") in stems)  # a Live Photo's clip
    ]
    return ", ".join(str(path.relative_to(folder)) for path in unread)


def _named(folder: Path, pictures: list[Path]) -> list[Entry]:
    coil, entries = [], []
    for path in pictures:
        if match := COIL_NAME.fullmatch(path.stem):
            coil.append((path, match[1], float(match[2])))
        elif (angle := _angle(path.stem)) is not None and abs(angle) <= 360:
            entries.append((path, folder_label(path, folder), angle))
        else:
            raise ValueError(f"cannot tell the angle of {path}: {HOW_TO_NAME}")
    if len({(path.parent, label) for path, label, _ in coil}) > len(
        {label for _, label, _ in coil}
    ):
        raise ValueError(f"several folders in {folder} use the same object names; pass just one")
    step = _coil_step(folder, coil) if coil else 1
    entries += [(path, label, step * number) for path, label, number in coil]
    for label in dict.fromkeys(label for _, label, _ in entries):
        _refuse_counters([entry for entry in entries if entry[1] == label])
    return entries


def _refuse_counters(own: list[Entry]) -> None:
    """Refuse bare numbers that lie close together and stop short of a full turn."""
    angles = np.unique([angle % 360 for *_, angle in own])
    gaps = np.sort(np.diff(angles, append=angles[0] + 360))
    bare = [path for path, *_ in own if path.stem[-1].isdigit()]
    if bare and gaps[0] <= COUNTING_STEP and gaps[-1] > 3 * gaps[-2]:
        raise ValueError(
            f"cannot tell the angle of {bare[-1]}, as the numbers in its folder may count "
            "photographs, or be radians. If they are degrees, write them as 2deg.jpg; if not, "
            f"{HOW_TO_NAME}"
        )


def _coil_step(folder: Path, entries: list[Entry]) -> int:
    """Return the degrees that one unit stands for: COIL-20 counts views, and COIL-100 degrees."""
    numbers = np.array([number for *_, number in entries])
    if numbers.max() > 71 or not numbers.any() or "coil-100" in folder.name.lower():
        return 1
    if "coil-20" in folder.name.lower() or (numbers.max() >= 68 and (numbers % 5).any()):
        return 5
    raise ValueError(
        f"cannot tell the angle of {entries[int(numbers.argmax())][0]}: its number may count "
        "degrees or 5° steps. Put coil-100 or coil-20 in the folder's name, or add a CSV of "
        "file,label,angle"
    )


def _listed(table: Path) -> list[Entry]:
    try:
        lines = table.read_text(encoding="utf-8-sig").splitlines()
        header, delimiter, columns = _header(lines)
        rows = list(csv.reader(lines[header + 1 :], delimiter=delimiter, skipinitialspace=True))
    except UnicodeDecodeError as error:
        raise ValueError(f"cannot read {table}: save it as CSV in UTF-8") from error
    except (csv.Error, ValueError) as error:
        raise ValueError(f"cannot read {table}: {error}") from error
    width = len(next(csv.reader([lines[header]], delimiter=delimiter)))
    entries, spellings = [], dict[str, str]()
    for line, row in enumerate(rows, header + 2):
        if not "".join(row).strip():
            continue
        name, label, text = (row[k].strip() if k < len(row) else "" for k in columns)
        label = unicodedata.normalize("NFC", label)  # é is one letter, however it was typed
        where = f"{table.name}, line {line}"
        # A surplus cell is most often the second half of an unquoted 22,5.
        if (angle := _angle(text)) is None or "".join(row[width:]).strip():
            raise ValueError(
                f"{where}: cannot tell the angle of {name} from {delimiter.join(row)!r}"
            )
        if not label:
            raise ValueError(f"{where}: {name} has no label")
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (other := spellings.setdefault(plain, label)) != label:
            raise ValueError(
                f"{where}: {label!r} and {other!r} look like one label, spelt two ways"
            )
        if not (path := table.parent / name.replace("\\", "/")).is_file():
            raise FileNotFoundError(f"{where}: there is no file {name!r}")
        entries.append((path, label, angle))
    return entries


def _header(lines: list[str]) -> tuple[int, str, list[int]]:
    """Find the line that names the columns, below any title; return it, its delimiter and them."""
    for number, line in enumerate(lines[:20]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter))
            words = [re.sub("[^a-z]", "", cell.lower()) for cell in cells]
            found = [[k for k, word in enumerate(words) if word in names] for names in COLUMNS]
            if all(found):
                # Of "class" and "label" together, the documented name wins.
                documented = zip(("file", "label", "angle"), found, strict=True)
                places = [words.index(name) if name in words else k[0] for name, k in documented]
                return number, delimiter, places
    raise ValueError("it needs a first line that names the columns file, label and angle")


def _angle(text: str) -> float | None:
    match = ANGLE.fullmatch(text.strip().replace("−", "-"))
    angle = float(match[1].replace(",", ".")) if match else np.nan
    return angle if np.isfinite(angle) else None
