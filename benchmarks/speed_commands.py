"""The commands as a user types them, start-up included."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from timing import Row, median_seconds

from geon_lab.paths import bundled


def rows() -> Iterator[Row]:
    sample = bundled("data/samples") / "tabletop_depth.png"
    with tempfile.TemporaryDirectory() as out:
        segment = ["geon-lab", "segment", sample, "--camera", "sr4000", "--out", out]
        commands = {
            "`import geon_lab`": ([sys.executable, "-c", "import geon_lab"], "1 s"),
            "`geon-lab --help`": (["geon-lab", "--help"], "1 s"),
            "`geon-lab segment`, one frame": (segment, "3 s"),
        }
        for work, (command, target) in commands.items():
            run = partial(subprocess.run, command, check=True, capture_output=True)
            yield Row(work, median_seconds(run, repeats=3), target=target)
