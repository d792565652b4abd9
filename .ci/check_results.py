"""Fail if a fresh run has left the committed results: ``check_results.py FOLDER [tables]``.

With ``tables``, only the tables that lessons keep are compared, and not the papers' figures.
"""

import sys
from pathlib import Path

import pandas as pd

from geon_lab.commands.runner import results
from geon_lab.course.index import FIGURES

REPEATS = ("seed", "run")  # columns that number the repeats of one row
LEEWAY = 0.03  # of a column's largest value, on top of the spread: another processor moves a point


def drift(committed: Path, fresh: Path) -> list[str]:
    """List the committed figures that are missing and the numbers that left their tolerance."""
    faults = [
        f"figure {figure.number} is missing from {folder}"
        for figure in FIGURES.values()
        for folder in (committed, fresh)
        if not (folder / f"{figure.stem}.png").exists()
    ]
    both = results.read(committed).merge(
        results.read(fresh), "outer", ["figure", "quantity"], suffixes=("", "_now")
    )
    moved = both[~((both.ours - both.ours_now).abs() <= both.tolerance)]  # a lost row is NaN
    return faults + [
        f"figure {row.figure}, {row.quantity}: {row.ours} ± {row.tolerance} is now {row.ours_now}"
        for row in moved.itertuples()
    ]


def table_drift(committed: Path, fresh: Path) -> list[str]:
    """List the means that left their spread, and the verdicts that turned round, in one table."""
    then, now = pd.read_csv(committed), pd.read_csv(fresh)
    if list(then) != list(now):
        return [f"{fresh.name} has other columns"]
    if "verdict" in then:  # a claim at the edge may become inconclusive, or stop being so
        both = then.merge(now, "outer", "claim").fillna("missing")
        unsure = (both[["verdict_x", "verdict_y"]] == "inconclusive").any(axis=1)
        turned = both[(both.verdict_x != both.verdict_y) & ~unsure]
        return [
            f"{row.claim}: {row.verdict_x} is now {row.verdict_y}" for row in turned.itertuples()
        ]
    names, repeats = list(then.select_dtypes(exclude="number")), [c for c in REPEATS if c in then]
    then, now = then.set_index(names + repeats), now.set_index(names + repeats)
    allowed = then.groupby(names).std().fillna(0) + LEEWAY * then.abs().max()
    # A fresh run may have fewer seeds, so each is set beside its own committed row.
    change = (now - then).groupby(names).mean().abs()
    is_lost = change.isna() & then.groupby(names).mean().notna()
    moved = ((change > allowed.reindex_like(change)) | is_lost).stack()
    return [f"{fresh.name}: {place} has moved or is missing" for place in moved[moved].index]


if __name__ == "__main__":
    committed, fresh = Path(__file__).parents[1] / "figures", Path(sys.argv[1])
    tables = [path for path in fresh.glob("*.csv") if path.name != "results.csv"]
    faults = [fault for path in tables for fault in table_drift(committed / path.name, path)]
    if sys.argv[2:] != ["tables"]:
        faults += drift(committed, fresh)
    elif not tables:
        faults.append(f"{fresh} holds no table")
    if faults:
        sys.exit("\n".join(faults))
    print("Every result is within its tolerance.")
