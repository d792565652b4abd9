"""How often is a depth map's unit misread, and how often is the user asked for it?

Each real frame is stored again in the units of several cameras, and read with a bare camera and no
unit. The frames are those of ``range/wild`` and ``range/multi`` in the data folder.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from geon_lab.geometry.depth_units import unit_of
from geon_lab.paths import data_folder

UNITS = {"metres": 1.0, "1 mm": 0.001, "0.25 mm": 0.00025, "0.2 mm": 0.0002, "0.1 mm": 0.0001}


def frames_in(folder: Path) -> Iterator[np.ndarray]:
    """Yield, in metres, each frame that a table in one of the subfolders lists."""
    for table in sorted([*folder.glob("*/frames.csv"), *folder.glob("*/views.csv")]):
        rows = pd.read_csv(table, dtype=str)
        for name, unit in zip(rows.iloc[:, 0], rows["depth_unit"], strict=True):
            yield np.asarray(Image.open(table.with_name(f"{name}_depth.png"))) * float(unit)


def outcome(metres: np.ndarray, unit: float) -> str:
    """Store a frame as a camera would, with 0 for what 16 bits cannot hold, and read its unit."""
    stored = metres
    if unit < 1:
        stored = np.where(metres < 65535 * unit, np.rint(metres / unit), 0).astype(np.uint16)
    try:
        return "right" if unit_of(stored) == unit else "misread"
    except ValueError:
        return "asked"


def outcomes(frames: Iterable[np.ndarray]) -> pd.DataFrame:
    """Return the percentage of frames with each outcome, for each unit."""
    table = pd.DataFrame({name: outcome(f, unit) for name, unit in UNITS.items()} for f in frames)
    shares = {kind: 100 * (table == kind).mean() for kind in ("right", "asked", "misread")}
    return pd.DataFrame(shares).assign(frames=len(table))


if __name__ == "__main__":
    for name in ("wild", "multi"):
        if not (folder := data_folder() / "range" / name).is_dir():
            raise SystemExit(f"This needs real frames in {folder}.")
        print(name, outcomes(frames_in(folder)).round(1), sep="\n")
