"""Read a folder of turntable photographs, with each one's object and angle."""

import csv
import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".heic"}
LARGEST_SIDE = 1024  # pixels; a phone's photographs would otherwise fill the memory
COIL_NAME = re.compile(r"(.+)__(\d+)")
ANGLE = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)[ _]?(?:°|deg|degrees)?", re.I)
COLUMNS = (
    {"file", "filename", "path", "image"},
    {"label", "object", "class"},
    {"angle", "angledeg", "angledegrees", "degrees"},
)
HOW_TO_NAME = "name it LABEL/ANGLE.jpg or objN__ANGLE.png, or list it in a CSV of file,label,angle"

Entry = tuple[Path, str, float]


class Photographs(NamedTuple):
    """uint8 images with their labels (text) and angles (degrees), in order of label and angle."""

    images: list[np.ndarray]
    labels: np.ndarray
    angles: np.ndarray


def read_photographs(folder: str | Path) -> Photographs:
    """Read ``LABEL/ANGLE.jpg`` files, COIL's ``objN__K.png``, or those that a CSV lists.

    The CSV has the columns file, label and angle. It lies in the folder, or is given in its place.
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
        if unlisted := sorted(set(pictures) - {path for path, _, _ in entries}):
            names = ", ".join(str(path.relative_to(folder)) for path in unlisted[:5])
            warnings.warn(f"{tables[0].name} gives no angle for {names}; left out", stacklevel=2)
    if not entries:
        raise ValueError(f"{folder} has no PNG or JPEG photographs")
    entries.sort(key=lambda entry: (_natural(entry[1]), entry[2] % 360))
    paths, labels, angles = zip(*entries, strict=True)
    return Photographs(
        [read_photograph(p) for p in paths], np.array(labels), np.array(angles) % 360
    )


def read_photograph(path: str | Path) -> np.ndarray:
    """Return one photograph upright, as uint8 grey or RGB (RGBA if it has transparency)."""
    with Path(path).open("rb") as file:
        try:
            picture: Image.Image = Image.open(file)
            picture.draft(None, (LARGEST_SIDE, LARGEST_SIDE))  # a JPEG decodes faster when small
            picture = ImageOps.exif_transpose(picture)
            if picture.mode.startswith("I"):  # Pillow would clip 16 bits, not scale them
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            if picture.has_transparency_data:
                picture = picture.convert("RGBA")
            elif picture.mode != "L":
                picture = picture.convert("RGB")
            picture.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise ValueError(f"cannot read {path} as a PNG or JPEG image: {error}") from error
    return np.asarray(picture)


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
    for label in {label for _, label, _ in entries}:
        own = sorted((angle, path) for path, name, angle in entries if name == label)
        if 2 < len(own) < 90 and (np.diff([angle for angle, _ in own]) == 1).all():
            raise ValueError(
                f"cannot tell the angle of {own[1][1]}, as its folder's names count photographs "
                f"rather than degrees: {HOW_TO_NAME}"
            )
    if len({(path.parent, label) for path, label, _ in coil}) > len(
        {label for _, label, _ in coil}
    ):
        raise ValueError(f"several folders in {folder} use the same object names; pass just one")
    step = _coil_step(folder, coil) if coil else 1
    return entries + [(path, label, step * number) for path, label, number in coil]


def _coil_step(folder: Path, entries: list[Entry]) -> int:
    """Return the degrees that one unit stands for: COIL-20 counts views, and COIL-100 degrees."""
    numbers = np.array([number for *_, number in entries])
    if numbers.max() > 71 or not numbers.any() or "coil-100" in folder.name.lower():
        return 1
    if "coil-20" in folder.name.lower() or (numbers.max() >= 36 and (numbers % 5).any()):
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
        if (other := spellings.setdefault(label.casefold().rstrip("."), label)) != label:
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


def _natural(label: str) -> list[str | int]:
    """Sort obj2 before obj10."""
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d+)", label))]
