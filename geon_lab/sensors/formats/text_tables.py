"""Tables of numbers in text files, as programs, spreadsheets and people save them."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import Camera
from geon_lab.geometry.depth_units import has_return
from geon_lab.sensors.limits import MAX_PIXELS, MAX_TEXT_BYTES, check_size

MAX_CLOUD_COLUMNS = 12  # a table this narrow lists points: x, y, z, then colours or normals
_NUMBER = re.compile(
    r"[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I | re.A
)
_CELL = re.compile(r"[^,;\s]+")
_IN_PLAIN_ROWS = b"0123456789+-.,; \teEnaifNI"
_QUOTED_COMMA = re.compile(r'"([-+]?\d+),([-+\deE]+)"')
# No value, in the words of R, JSON, spreadsheets and Microsoft's C library.
_MISSING = re.compile(r"#?\bn/?a\b|\bnull\b|#[a-z/0]+!|-?nan\(ind\)|-?1\.#(qnan|in[df])0*", re.I)


class Table(NamedTuple):
    """Values, NaN for an empty cell, and each line of words with the row that follows it."""

    values: np.ndarray
    headings: list[tuple[int, str]]


def open_text(path: Path) -> TextIO:
    """Open UTF-8 or UTF-16 text, with or without a byte-order mark."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors="replace")


def read_table(path: Path) -> Table:
    """Read a table, unless it is too large."""
    if (size := path.stat().st_size) > MAX_TEXT_BYTES:
        raise InputError(f"it is too large: the limit for text is {MAX_TEXT_BYTES:,} bytes")
    with open_text(path) as file:
        sample = file.read(2**18)
        if "\0" in sample:
            raise InputError("it holds binary data, not a table of numbers in text")
        if size > MAX_PIXELS:  # count the pixels before keeping any
            columns = max(len(re.split(r"[,;\t]|(?<=\d) +", line)) for line in sample.split("\n"))
            rows = sample.count("\n")
            while chunk := file.read(2**20):
                rows += chunk.count("\n")
                check_size(rows if columns <= MAX_CLOUD_COLUMNS else rows * columns)
        file.seek(0)
        return parse_table(file)


def parse_table(lines: Iterable[str]) -> Table:
    """Separate headings from rows, work out the delimiter and decimal mark, and parse the rows."""
    rows, line_numbers, headings = _sort_lines(lines)
    if not rows:
        raise InputError("it is empty, or has no rows of numbers")
    delimiter = _delimiter(rows)
    if delimiter != ",":
        rows = [row.replace(",", ".") for row in rows]
    if delimiter is not None:
        rows = [_with_gaps_filled(row, delimiter) for row in rows]
    words: Any = dict.fromkeys(_word_columns(rows, delimiter), lambda _: np.nan)
    try:
        values = np.loadtxt(rows, delimiter=delimiter, comments=None, converters=words, ndmin=2)
    except ValueError as error:
        raise InputError(_first_fault(rows, line_numbers, delimiter) or str(error)) from None
    return Table(values, headings)


def _sort_lines(lines: Iterable[str]) -> tuple[list[str], list[int], list[tuple[int, str]]]:
    rows: list[str] = []
    line_numbers, headings = [], []
    lines = [line.strip(" \r\n\x1a") for line in lines]
    all_plain = _is_plain("".join(lines))
    first_row = next((line for line in lines if re.match(r"\W*\d", line) and _is_plain(line)), "")
    row_cells = len(_CELL.findall(first_row))
    for number, line in enumerate(lines, start=1):
        if not (all_plain or _is_plain(line)):  # only such lines need a closer look
            line = _QUOTED_COMMA.sub(r"\1.\2", line).replace('"', "").replace("−", "-")
            line = _MISSING.sub("nan", line)
            if _is_heading(line, title_cells=0 if rows else 0.6 * row_cells):
                headings.append((len(rows), line))
                continue
            line = re.split("[#%]", line)[0].rstrip(" ")
        # A spreadsheet pads the gap under a title with delimiters.
        if line.strip() and (rows or not headings or line.strip(",;\t ")):
            rows.append(line)
            line_numbers.append(number)
    if (
        len(rows) > 1
        and headings
        and headings[-1][0] == len(rows) - 1
        and _NUMBER.fullmatch(rows[-1])
    ):
        del rows[-1], line_numbers[-1]  # one number under a last heading, such as a time stamp
    if len(rows) > 1 and rows[0].strip(",;\t ") == str(len(rows) - 1):  # a count of the points
        return rows[1:], line_numbers[1:], headings
    return rows, line_numbers, headings


def _is_plain(text: str) -> bool:
    return not text.encode().translate(None, _IN_PLAIN_ROWS)


def _is_heading(line: str, title_cells: float) -> bool:
    """A row with one damaged cell is still a row, to be reported and not skipped.

    A title starts with a word, and is much shorter than a row: ``title_cells`` at most.
    """
    if line.lstrip().startswith(("#", "%", "//")):
        return True
    cells = _CELL.findall(re.split("[#%]", line)[0])
    if not cells:
        return False
    if cells[0][0].isalpha() and not _NUMBER.fullmatch(cells[0]) and len(cells) <= title_cells:
        return True
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells[:50]) <= len(cells[:50])


def _delimiter(rows: list[str]) -> str | None:
    """Return None for white space. Where a comma is not the delimiter, it is the decimal mark."""
    sample = "\n".join(rows[:: len(rows) // 9 + 1])
    if ";" in sample:
        return ";"
    if "," in sample and not re.search(r"\d[ \t]+[-+\d]", sample):
        return ","
    # Only if tabs line the rows up can a tab with nothing before it mark an empty cell.
    tabbed = "\t" in sample and " " not in sample and len({row.count("\t") for row in rows}) == 1
    return "\t" if tabbed else None


def _word_columns(rows: list[str], delimiter: str | None) -> list[int]:
    """Find the columns of names or labels that a list of points may have."""
    first, last = rows[0].split(delimiter), rows[-1].split(delimiter)
    if len(first) != len(last) or len(first) > MAX_CLOUD_COLUMNS:
        return []
    pairs = enumerate(zip(first, last, strict=True))
    return [k for k, cells in pairs if k > 2 and not any(map(_NUMBER.fullmatch, cells))]


def _with_gaps_filled(row: str, delimiter: str) -> str:
    row = delimiter + row + delimiter
    if " " in row:
        row = delimiter.join(cell.strip() for cell in row.split(delimiter))
    while 2 * delimiter in row:
        row = row.replace(2 * delimiter, f"{delimiter}nan{delimiter}")
    return row[1:-1]


def _first_fault(rows: list[str], line_numbers: list[int], delimiter: str | None) -> str | None:
    columns = int(np.median([len(row.split(delimiter)) for row in rows[:9]]))
    for row, number in zip(rows, line_numbers, strict=True):
        cells = row.split(delimiter)
        if len(cells) != columns:
            return (
                f"line {number} has {len(cells)} values where the others have {columns}: "
                "the file is truncated or damaged"
            )
        for cell in cells:
            if not _NUMBER.fullmatch(cell.strip()):
                return f"line {number} has {cell[:20]!r}, which is not a number"
    return None


def depth_from_grid(values: np.ndarray, camera: Camera | None) -> np.ndarray:
    """Strip numbered and empty rows and columns. Whole numbers come back as integers."""
    if _counts_up(values[0]):  # numbered columns
        values = values[1:]
    if _counts_up(values[:, 0]):  # numbered rows
        values = values[:, 1:]
    if camera is not None and np.isnan(values).any():
        values = _without_padding(values, camera)
    depth = np.where(has_return(values), values, 0)
    whole = depth == np.round(depth)
    if whole.all():
        return depth.astype(np.int32)
    if depth[~whole].max() < 66 and np.any(whole & (depth >= 100) & (depth < 1000)):
        raise InputError(
            "it mixes values such as 987 and 1.234, so the mark may separate thousands: "
            "save it again without thousands separators"
        )
    return depth


def _without_padding(values: np.ndarray, camera: Camera) -> np.ndarray:
    """Drop the empty rows and columns that are no part of the camera's image."""
    empty = np.isnan(values)
    filled = [np.flatnonzero(~empty.all(axis=other)) for other in (1, 0)]
    # Where empty cells also mark holes, an empty last row may be a row of holes.
    may_be_holes = camera.shape or empty[np.ix_(*filled)].any()
    for axis, (kept, size) in enumerate(zip(filled, camera.likely_shape, strict=True)):
        if len(kept) not in (0, size):  # then only the end is safe to cut: no pixel moves
            kept = np.arange(max(kept[-1] + 1, min(size, empty.shape[axis]) if may_be_holes else 0))
        values = values.take(kept, axis)
    return values


def _counts_up(cells: np.ndarray) -> bool:
    cells = cells[~np.isnan(cells)]
    return len(cells) > 2 and cells[0] in (0, 1) and bool((np.diff(cells) == 1).all())
