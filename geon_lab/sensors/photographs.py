"""Read a folder of turntable photographs, with each one's object and angle."""

import csv
import re
import unicodedata
import warnings
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image, ImageFile, ImageOps

from geon_lab.sensors.names import natural_order

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".heic"}
# Files that a user may expect to be read, so that leaving them out must be said.
UNREAD = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mts", ".wmv", ".gif", ".avif"}
UNREAD |= {".heif", ".ppm", ".pgm", ".dng", ".cr2", ".cr3", ".nef", ".arw"}
LARGEST_SIDE = 1024  # pixels; a phone's photographs would otherwise fill the memory
OTHER_BYTE_ORDER = {"RGB;16B": "RGB;16L", "RGB;16L": "RGB;16B", "RGB;16N": "RGB;16B"}
COUNTING_STEP = 2  # names this close may be a count, even if only every second picture was kept
COIL_NAME = re.compile(r"(.+)__(\d+)")
ANGLE = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)[ _]?(?:°|deg|degrees)?", re.I)
COLUMNS = (
    {"file", "filename", "path", "image"},
    {"label", "object", "class"},
    {"angle", "angledeg", "angledegrees", "degrees"},
)
HOW_TO_NAME = "name it LABEL/ANGLE.jpg or objN__ANGLE.png, or list it in a CSV of file,label,angle"

Entry = tuple[Path, str, float]


class Photograph(np.ndarray):
    """An image that knows its ``source``, so that an error about it can name the file."""

    source: str | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from a photograph is a plain array or number."""
        return array[()] if return_scalar else np.asarray(array)


class Photographs(NamedTuple):
    """uint8 images with their labels (text) and angles (degrees), in order of label and angle."""

    images: list[np.ndarray]
    labels: np.ndarray
    angles: np.ndarray


def read_photographs(folder: str | Path) -> Photographs:
    """Read ``LABEL/ANGLE.jpg`` files, COIL's ``objN__K.png``, or those that a CSV lists.

    The CSV has the columns file, label and angle, and lies in the folder. A warning names any
    folder, picture or video that is left out.

    Parameters
    ----------
    folder : str or Path
        The folder, or the CSV itself.

    Returns
    -------
    Photographs
        The images, labels and angles.
    """
    folder = Path(folder).expanduser().resolve()
    if not folder.exists():
        raise FileNotFoundError(f"there is no folder {folder}")
    if folder.is_file():
        entries = _listed(folder)
    else:
        files = sorted(
            path
            for path in folder.rglob("*")
            if not any(
                part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts
            )
        )
        pictures = [path for path in files if path.suffix.lower() in SUFFIXES]
        tables = [path for path in files if path.suffix.lower() == ".csv" and path.parent == folder]
        if len(tables) > 1:
            names = ", ".join(table.name for table in tables)
            raise ValueError(f"{folder} has several CSV files ({names}); pass one in its place")
        entries = _listed(tables[0]) if tables else _named(folder, pictures)
        if left_out := _left_out(folder, files, {path for path, _, _ in entries}):
            why = f"{tables[0].name} does not list them" if tables else "only pictures are read"
            warnings.warn(f"left out, as {why}: {left_out}", stacklevel=2)
    if not entries:
        raise ValueError(f"{folder} has no PNG or JPEG photographs")
    entries.sort(key=lambda entry: (natural_order(entry[1]), entry[1], entry[2] % 360))
    paths, labels, angles = zip(*entries, strict=True)
    return Photographs(
        [read_photograph(p) for p in paths], np.array(labels), np.array(angles) % 360
    )


def read_photograph(path: str | Path) -> np.ndarray:
    """Read one photograph, upright and at most 1,024 pixels a side.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    ndarray of uint8
        Grey or RGB, or RGBA if it has transparency.
    """
    with Path(path).open("rb") as file:
        try:
            opened = Image.open(file)
            opened.draft(None, (LARGEST_SIDE, LARGEST_SIDE))  # a JPEG decodes faster when small
            picture = _upright_in_eight_bits(opened, file)
            if picture.has_transparency_data:
                picture = picture.convert("RGBA")
            elif picture.mode != "L":
                picture = picture.convert("RGB")
            picture.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise ValueError(f"cannot read {path} as a PNG or JPEG image: {error}") from error
    photograph = np.asarray(picture).view(Photograph)
    photograph.source = str(path)
    return photograph


def _upright_in_eight_bits(picture: ImageFile.ImageFile, file: BinaryIO) -> Image.Image:
    """Scale 16-bit pixels by the bits in use: cameras store 10, 12 or 14 in them."""
    low_bytes = [_with_low_bytes(tile) for tile in picture.tile]
    deep_color = low_bytes != picture.tile
    upright = ImageOps.exif_transpose(picture)
    if not (deep_color or upright.mode.startswith("I")):
        return upright
    pixels = np.asarray(upright, np.int64)
    if deep_color:
        (again := Image.open(file)).tile = low_bytes
        pixels = 256 * pixels + np.asarray(ImageOps.exif_transpose(again))
    bits = max(8, int(pixels.max()).bit_length())
    return Image.fromarray((pixels.clip(0) >> (bits + bits % 2 - 8)).astype(np.uint8))


def _with_low_bytes(tile: Any) -> Any:
    """Pillow keeps the high bytes of 16-bit colour; told the other byte order, it keeps the low."""
    layout, *rest = tile.args if isinstance(tile.args, tuple) and tile.args else [tile.args]
    if other := OTHER_BYTE_ORDER.get(layout):
        return tile._replace(args=(other, *rest) if rest else other)
    return tile


def _left_out(folder: Path, files: list[Path], read: set[Path]) -> str:
    """Name the folders from which nothing is read, and the other pictures and videos."""
    used = {parent for path in read for parent in path.parents} | {folder}
    unread = [
        path
        for path in files
        if path.parent in used and path not in used and path not in read
        if path.is_dir() or path.suffix.lower() in SUFFIXES | UNREAD
    ]
    return ", ".join(str(path.relative_to(folder)) for path in unread)


def _named(folder: Path, pictures: list[Path]) -> list[Entry]:
    coil, entries = [], []
    for path in pictures:
        if match := COIL_NAME.fullmatch(path.stem):
            coil.append((path, match[1], float(match[2])))
        elif (angle := _angle(path.stem)) is not None and abs(angle) <= 360:
            entries.append(
                (path, "/".join(path.relative_to(folder).parts[:-1]) or folder.name, angle)
            )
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
