"""The commands as a user types them, start-up included."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from timing import Row, median_seconds

from geon_lab.paths import bundled
from geon_lab.simulation.studio import toy_photographs


def rows() -> Iterator[Row]:
    sample = bundled("data/samples") / "tabletop_depth.png"
    with tempfile.TemporaryDirectory() as out:
        segment = ["geon-lab", "segment", sample, "--camera", "sr4000", "--out", out]
        folder, saved = Path(out, "toys"), Path(out, "toys.npz")
        images, labels, angles = toy_photographs(range(0, 360, 30), np.random.default_rng(0))
        for image, label, angle in zip(images, labels, angles, strict=True):
            (photo := folder / label / f"{angle:g}.jpg").parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).resize((2000, 2000)).save(photo)
        commands = {
            "`import geon_lab`": ([sys.executable, "-c", "import geon_lab"], "1 s"),
            "`geon-lab --help`": (["geon-lab", "--help"], "1 s"),
            "`geon-lab segment`, one frame": (segment, "3 s"),
            "`geon-lab learn`, 10 objects × 12 photographs of 4 megapixels": (
                ["geon-lab", "learn", folder, "--out", saved],
                "",
            ),
            "`geon-lab recognize`, one of them": (["geon-lab", "recognize", saved, photo], "3 s"),
        }
        for work, (command, target) in commands.items():
            run = partial(subprocess.run, command, check=True, capture_output=True)
            yield Row(work, median_seconds(run, repeats=3), target=target)
