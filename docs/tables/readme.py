"""The README's findings, each from the table that the manual gives in full."""

import runpy
from pathlib import Path

from geon_lab.experiments.tables import read_table

HERE = Path(__file__).parent
DISSERTATION = runpy.run_path(str(HERE / "dissertation.py"))


def accuracy(row, table="ablations"):
    return f"{DISSERTATION['smoothed'](row, table).mean():.0f}%"


def controls():
    trained, untrained, pixels = map(accuracy, ["trained", "untrained", "pixels, unwhitened"])
    return f"{trained} of patches rightly, an untrained one {untrained}, and raw pixels {pixels}"


def real_frames():
    return accuracy("trained", "real_frames")


def meshes():
    table = read_table("views_positions").set_index(["test", "method"])
    ours, theirs = (table.loc["meshes", name] for name in ("defaults", "DINOv2, nearest view"))
    return f"{ours['named']:.0%} of real photographs, and DINOv2 {theirs['named']:.0%}"
