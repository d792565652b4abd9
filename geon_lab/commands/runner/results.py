"""``results.csv``: the published numbers beside ours."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from geon_lab.course.index import FIGURES

COLUMNS = ["figure", "quantity", "published", "ours", "spread", "tolerance"]


def read(figures_folder: Path) -> pd.DataFrame:
    """Return a folder's results; none yet is an empty table."""
    path = figures_folder / "results.csv"
    return pd.read_csv(path) if path.exists() else pd.DataFrame(columns=COLUMNS)


def updated(figures_folder: Path, remade: Sequence[str], records: Path) -> str:
    """Return a folder's table as text, with a run's records for the ``remade`` figures."""
    rows = [row for row in read(figures_folder).to_dict("records") if row["figure"] not in remade]
    if records.exists():
        rows += map(json.loads, records.read_text(encoding="utf-8").splitlines())
    rows.sort(key=lambda row: list(FIGURES).index(row["figure"]))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.to_csv(index=False, float_format="%.5g", lineterminator="\n")
