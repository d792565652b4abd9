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
    ragged = table.loc["meshes, masks roughened", "defaults"]
    return (
        f"{ours['named']:.0%} of their real photographs, with a median error of "
        f"{ours['median_error']:.0f}° in the angle. DINOv2 names {theirs['named']:.0%}, at "
        f"{theirs['median_error']:.0f}°. These photographs come with masks, and ragged ones cut "
        f"our score to {ragged['named']:.0%}"
    )
