"""Repeat the FST paper's experiments over five seeds, and write the committed tables.

Run as ``benchmarks/run accuracy parts [search] [trade_off] [figures]``; all three by default.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from geon_lab.experiments.cache import RUN_CACHE_VARIABLE
from geon_lab.experiments.fst.machined_parts import published_recognizer, sigma_trade_off, turntable
from geon_lab.experiments.tables import table_path
from geon_lab.simulation.parts import SOCKET_DIFFERENCE
from geon_lab.trajectories.planning import expected_pose_errors

SEEDS = range(5)
DIFFERENCES = (0.25, 0.3, 0.35, 0.4, 1.0)
PUBLISHED_LEAST_ERROR = 16.1
THIN_DIFFERENCE = 0.46  # gives the thin-walled sockets about that least error
N_DRAWS = 30


def least_error(difference: float, seed: int) -> float:
    """Return the lowest point of Figure 5's curve."""
    recognizer = published_recognizer(seed=seed, difference=difference)
    sigma, rng = recognizer.likelihood_.sigma_, np.random.default_rng(seed)
    return expected_pose_errors(recognizer.fst_, 12, sigma, 2000, rng).min()


def search() -> None:
    """Find the `SOCKET_DIFFERENCE` that gives the published least error."""
    errors = [np.mean([least_error(d, seed) for seed in SEEDS]) for d in DIFFERENCES]
    table = pd.DataFrame({"difference": DIFFERENCES, "least_error": errors}).round(2)
    table.to_csv(Path(__file__).parent / "tables/socket_difference.csv", index=False)
    found = np.interp(-PUBLISHED_LEAST_ERROR, -np.array(errors), DIFFERENCES)
    print(table.to_string(index=False), f"SOCKET_DIFFERENCE should be {found:.2f}", sep="\n")


def scaled_sigmas(thin_walls: bool, seed: int) -> pd.DataFrame:
    design = THIN_DIFFERENCE if thin_walls else SOCKET_DIFFERENCE, thin_walls
    recognizer = published_recognizer(3, 80, 10.0, 1.0, seed, *design)
    rng = np.random.default_rng([seed, 5])

    def shoot(label: int, angle: float) -> np.ndarray:
        return turntable(label, 10.0, *design).photograph(angle, rng)

    return sigma_trade_off(recognizer, shoot, N_DRAWS, seed)


def trade_off() -> None:
    """Scale σ, for the usual sockets and for those whose holes show obliquely."""
    runs = {(thin, seed): scaled_sigmas(thin, seed) for thin in (False, True) for seed in SEEDS}
    table = pd.concat(runs, names=["thin_walls", "seed"])
    table.round(3).to_csv(table_path("sigma_trade_off"))
    print(table.groupby(["thin_walls", "σ factor"]).mean().round(2).to_string())


def records(seed: int, folder: Path) -> pd.DataFrame:
    lessons = ["20", "21", "22"][bool(seed) :]  # what 20 records does not depend on the seed
    command = ["geon-lab", "reproduce", *lessons, "-p", "seed", str(seed), "--out", str(folder)]
    subprocess.run(command, check=True)
    return pd.read_csv(folder / "figures" / "results.csv").assign(seed=f"seed {seed}")


def figures() -> None:
    """Keep what notebooks 20 to 22 record, with a column for each seed."""
    with tempfile.TemporaryDirectory() as folder:
        rows = pd.concat(records(seed, Path(folder, str(seed))) for seed in SEEDS)
    keys = ["figure", "quantity"]
    published = rows.groupby(keys, sort=False)[["published"]].first()
    table = published.join(rows.pivot_table("ours", keys, "seed"))
    table.round(4).to_csv(table_path("machined_parts"))
    print(table.to_string())


if __name__ == "__main__":
    steps = {"search": search, "trade_off": trade_off, "figures": figures}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault(RUN_CACHE_VARIABLE, scratch)
        for name in sys.argv[1:] or steps:
            steps[name]()
