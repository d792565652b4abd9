"""What the commands print: aligned rows, and warnings as plain notes."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from unicodedata import category

from geon_lab.errors import with_flags


def print_row(cells: Sequence[str], widths: Sequence[int]) -> None:
    """Print one line of a table. A negative width aligns its column to the right."""
    padded = (
        printable(cell).ljust(width).rjust(-width)
        for cell, width in zip(cells, widths, strict=True)
    )
    print("  ".join(padded).rstrip(), flush=True)


def printable(text: str) -> str:
    """Spell out the characters in a user's name that a terminal would obey or choke on."""
    return "".join(ascii(c)[1:-1] if category(c) in ("Cc", "Cs") else c for c in text)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Print each warning as it comes, without the line of Python that raised it."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: print(
            f"geon-lab: {printable(with_flags(str(message)))}", file=sys.stderr
        )
        yield
