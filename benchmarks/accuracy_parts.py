"""Repeat the FST paper's figures over five seeds, and write the two committed tables.

Run as ``benchmarks/run accuracy parts``. The first table is the search behind
`SOCKET_DIFFERENCE`, and the second holds what notebooks 20 to 22 record.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from geon_lab.experiments.cache import RUN_CACHE_VARIABLE
from geon_lab.experiments.fst.machined_parts import published_recognizer
from geon_lab.experiments.tables import table_path
from geon_lab.trajectories.planning import expected_pose_errors

SEEDS = range(5)
DIFFERENCES = (0.25, 0.3, 0.35, 0.4, 1.0)
PUBLISHED_LEAST_ERROR = 16.1


def least_error(difference: float, seed: int) -> float:
    """Return the lowest point of Figure 5's curve."""
    recognizer = published_recognizer(seed=seed, difference=difference)
    sigma, rng = recognizer.likelihood_.sigma_, np.random.default_rng(seed)
    return expected_pose_errors(recognizer.fst_, 12, sigma, 2000, rng).min()


def search() -> None:
    errors = [np.mean([least_error(d, seed) for seed in SEEDS]) for d in DIFFERENCES]
    table = pd.DataFrame({"difference": DIFFERENCES, "least_error": errors}).round(2)
    table.to_csv(table_path("socket_difference"), index=False)
    found = np.interp(-PUBLISHED_LEAST_ERROR, -np.array(errors), DIFFERENCES)
    print(table.to_string(index=False), f"SOCKET_DIFFERENCE should be {found:.2f}", sep="\n")


def records(seed: int, folder: Path) -> pd.DataFrame:
    lessons = ["20", "21", "22"][bool(seed) :]  # what 20 records does not depend on the seed
    command = ["geon-lab", "reproduce", *lessons, "-p", "seed", str(seed), "--out", str(folder)]
    subprocess.run(command, check=True)
    return pd.read_csv(folder / "figures" / "results.csv")


def figures(folder: Path) -> None:
    rows = pd.concat(records(seed, folder / f"seed_{seed}") for seed in SEEDS)
    table = rows.groupby(["figure", "quantity"], sort=False).agg(
        published=("published", "first"), mean=("ours", "mean"), spread=("ours", "std")
    )
    table.round(4).to_csv(table_path("machined_parts"))
    print(table.to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[RUN_CACHE_VARIABLE] = f"{scratch}/cache"
        if sys.argv[1:] != ["figures"]:
            search()
        if sys.argv[1:] != ["search"]:
            figures(Path(scratch))
