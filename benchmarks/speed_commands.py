"""The commands as a user types them, start-up included."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import trimesh
from imageio_ffmpeg import write_frames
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
        film, mesh, other = Path(out, "duck.mp4"), Path(out, "ring.stl"), Path(out, "other.npz")
        frames = toy_photographs(range(0, 360, 2), np.random.default_rng(0), ["duck"]).images
        options = ["-vf", "fps=30,scale=1920:1080", "-preset", "ultrafast"]
        writer = write_frames(film, frames[0].shape[:2], fps=15, output_params=options)
        for frame in [None, *frames]:
            writer.send(frame)
        writer.close()
        trimesh.creation.annulus(0.4, 1, 1, sections=2000).export(mesh)
        commands = {
            "`import geon_lab`": ([sys.executable, "-c", "import geon_lab"], "1 s"),
            "`geon-lab --help`": (["geon-lab", "--help"], "1 s"),
            "`geon-lab segment`, one frame": (segment, "3 s"),
            "`geon-lab learn`, 10 objects × 12 photographs of 4 megapixels": (
                ["geon-lab", "learn", folder, "--out", saved],
                "",
            ),
            "`geon-lab learn`, a video of 12 s at 1080p": (
                ["geon-lab", "learn", film, "--out", other],
                "",
            ),
            "`geon-lab learn`, a mesh of 16,000 faces": (
                ["geon-lab", "learn", mesh, "--out", other],
                "10 s",
            ),
            "`geon-lab recognize`, one photograph": (
                ["geon-lab", "recognize", saved, photo],
                "3 s",
            ),
        }
        for work, (command, target) in commands.items():
            run = partial(subprocess.run, command, check=True, capture_output=True)
            yield Row(work, median_seconds(run, repeats=3), target=target)
