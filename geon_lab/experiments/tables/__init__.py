"""The committed tables: what `benchmarks/` measured, and our labels for OSD."""

from pathlib import Path

import pandas as pd


def table_path(name: str) -> Path:
    """Return the CSV file of a table."""
    return Path(__file__).parent / f"{name}.csv"


def read_table(name: str) -> pd.DataFrame:
    """Return a table as a data frame."""
    return pd.read_csv(table_path(name))
