"""The committed tables: what `benchmarks/` measured, and our labels for OSD."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd


def table_path(name: str) -> Path:
    """Return the CSV file of a table."""
    return Path(__file__).parent / f"{name}.csv"


def read_table(name: str) -> pd.DataFrame:
    """Return a table as a data frame."""
    return pd.read_csv(table_path(name))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table as Markdown, for the pages that quote these figures."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
