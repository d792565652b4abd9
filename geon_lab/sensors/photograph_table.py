"""Read a CSV that gives each photograph's label and angle, and perhaps its position."""

import csv
import re
import sys
import unicodedata
from pathlib import Path

from geon_lab.errors import InputError
from geon_lab.sensors.names import Entry, angle_in

COLUMNS = (
    {"file", "filename", "path", "image"},
    {"label", "object", "class"},
    {"angle", "angledeg", "angledegrees", "degrees"},
)


def listed(table: Path) -> list[Entry]:
    """Read the rows; the files' paths start from the table's folder."""
    try:
        lines = table.read_text(encoding="utf-8-sig").splitlines()
        header, delimiter, columns = _header(lines)
        rows = list(csv.reader(lines[header + 1 :], delimiter=delimiter, skipinitialspace=True))
    except UnicodeDecodeError as error:
        raise InputError(f"cannot read {table}: save it as CSV in UTF-8") from error
    except (csv.Error, ValueError) as error:
        raise InputError(f"cannot read {table}: {error}") from error
    width = len(next(csv.reader([lines[header]], delimiter=delimiter)))
    entries, spellings = [], dict[tuple[str, str], str]()
    for line, row in enumerate(rows, header + 2):
        if not "".join(row).strip():
            continue
        name, label, text, position = (row[k].strip() if k < len(row) else "" for k in columns)
        where = f"{table.name}, line {line}"
        # A surplus cell is most often the second half of an unquoted 22,5.
        if (angle := angle_in(text)) is None or "".join(row[width:]).strip():
            raise InputError(
                f"{where}: cannot tell the angle of {name} from {delimiter.join(row)!r}"
            )
        if not label:
            raise InputError(f"{where}: {name} has no label")
        # é is one letter, however it was typed.
        label, position = (unicodedata.normalize("NFC", word) for word in (label, position))
        for owner, word in [("", label), (label, position)]:
            plain = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
            if (other := spellings.setdefault((owner, plain), word)) != word:
                raise InputError(f"{where}: {word!r} and {other!r} look like one, spelt two ways")
        if not (path := table.parent / name.replace("\\", "/")).is_file():
            raise FileNotFoundError(f"{where}: there is no file {name!r}")
        entries.append(Entry(path, label, position or None, angle))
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
                position = words.index("position") if "position" in words else sys.maxsize
                return number, delimiter, [*places, position]
    raise InputError("it needs a first line that names the columns file, label and angle")
