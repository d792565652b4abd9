"""Fail if a committed figure is missing, or a fresh run has left a committed number's tolerance."""

import sys
from pathlib import Path

from geon_lab.commands.runner import results
from geon_lab.course.index import FIGURES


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


if __name__ == "__main__":
    if faults := drift(Path(__file__).parents[1] / "figures", Path(sys.argv[1])):
        sys.exit("\n".join(faults))
    print("Every figure is committed, and every number is within its tolerance.")
