"""Tables of numbers in text files, as programs, spreadsheets and people save them."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from geon_lab.sensors.limits import MAX_TEXT_BYTES, check_size

MAX_CLOUD_COLUMNS = 12  # a table this narrow lists points: x, y, z, then colours or normals
_NUMBER = re.compile(r"[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
_NOT_NUMERIC = re.compile(r"[^-+.,;\s\deEnNaAiIfF]")
_QUOTED_COMMA = re.compile(r'"([-+]?\d+),([-+\deE]+)"')
_MISSING = re.compile(r"#?N/A|\bNA\b|\bnull\b|\bNULL\b")


class Table(NamedTuple):
    """Values, NaN for an empty cell, and each line of words with the row that follows it."""

    values: np.ndarray
    headings: list[tuple[int, str]]


def open_text(path: Path) -> TextIO:
    """Open UTF-8 or UTF-16 text, with or without a byte-order mark."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors="replace")


def read_table(path: Path) -> Table:
    """Read a table, having checked its size in one quick pass."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"it is too large: the limit for text is {MAX_TEXT_BYTES:,} bytes")
    with open_text(path) as file:
        sample = file.read(2**18)
        if "\0" in sample:
            raise ValueError("it holds binary data, not a table of numbers in text")
        columns = max(len(re.split(r"[,;\t]|(?<=\d) +", line)) for line in sample.split("\n"))
        rows = sample.count("\n")
        while chunk := file.read(2**20):
            rows += chunk.count("\n")
            check_size(rows * columns // (3 if columns <= MAX_CLOUD_COLUMNS else 1))
        file.seek(0)
        return parse_table(file)


def parse_table(lines: Iterable[str]) -> Table:
    """Separate headings from rows, work out the delimiter and decimal mark, and parse the rows."""
    rows, line_numbers, headings = _sort_lines(lines)
    if not rows:
        raise ValueError("it is empty, or has no rows of numbers")
    delimiter = _delimiter(rows[:: max(1, len(rows) // 50)])
    rows = [_with_commas(row, delimiter) for row in rows]
    try:
        return Table(np.loadtxt(rows, delimiter=",", comments=None, ndmin=2), headings)
    except ValueError as error:
        raise ValueError(_first_fault(rows, line_numbers) or str(error)) from None


def _sort_lines(lines: Iterable[str]) -> tuple[list[str], list[int], list[tuple[int, str]]]:
    rows: list[str] = []
    line_numbers, headings = [], []
    for number, line in enumerate(lines, start=1):
        line = line.strip(" \r\n\x1a")
        if _NOT_NUMERIC.search(line):
            line = _QUOTED_COMMA.sub(r"\1.\2", line).replace('"', "").replace("−", "-")
            line = _MISSING.sub("nan", line)
            if _is_heading(line, may_be_title=not rows):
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


def _is_heading(line: str, may_be_title: bool) -> bool:
    """A row with one damaged cell is still a row, to be reported and not skipped."""
    if line.lstrip().startswith(("#", "%", "//")):
        return True
    cells = re.findall(r"[^,;\s]+", re.split("[#%]", line)[0])
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    is_title = may_be_title and 0 < len(cells) <= 2 * MAX_CLOUD_COLUMNS and cells[0][0].isalpha()
    return (is_title and not numbers[0]) or 2 * sum(numbers) <= len(cells)


def _delimiter(sample: list[str]) -> str | None:
    """Return None for white space. Where a comma is not the delimiter, it is the decimal mark."""
    text = "\n".join(sample)
    if ";" in text:
        return ";"
    if "," in text and not re.search(r"\w[ \t]+[-+\w]", text):
        return ","
    has_empty_cells = re.search(r"\t\t", text) and " " not in text
    same_tabs = len({row.count("\t") for row in sample}) == 1
    return "\t" if has_empty_cells and same_tabs else None


def _with_commas(row: str, delimiter: str | None) -> str:
    if delimiter != ",":
        row = ",".join(row.replace(",", ".").split(delimiter))
    row = ",".join(cell.strip() for cell in row.split(",")) if " " in row else row
    return f",{row},".replace(",,", ",nan,").replace(",,", ",nan,")[1:-1]


def _first_fault(rows: list[str], line_numbers: list[int]) -> str | None:
    columns = int(np.median([row.count(",") + 1 for row in rows[:9]]))
    for row, number in zip(rows, line_numbers, strict=True):
        cells = row.split(",")
        if len(cells) != columns:
            return (
                f"line {number} has {len(cells)} values where the others have {columns}: "
                "the file is truncated or damaged"
            )
        for cell in cells:
            if not _NUMBER.fullmatch(cell):
                return f"line {number} has {cell[:20]!r}, which is not a number"
    return None
