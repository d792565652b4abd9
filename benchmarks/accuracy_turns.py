"""How well a turn's angles are told from its pictures, on COIL's views played back in many ways."""

from pathlib import Path

import numpy as np
import pandas as pd

from geon_lab.errors import InputError
from geon_lab.experiments.fst.turntable import coil_folders
from geon_lab.sensors.photographs import read_photographs
from geon_lab.sensors.turning import measure_turn
from geon_lab.trajectories.angles import angle_error

STEP, NOISE = 5, 2  # degrees between COIL's views; grey levels added afresh to every frame
TURN, TIME = np.arange(0, 360, STEP), np.arange(120) / 120


def eased(start, stop, frames, pause):
    moving = start + (stop - start) * (1 - np.cos(np.linspace(0, np.pi, frames))) / 2
    return np.r_[moving, [stop] * pause]


PLAYS = {
    "video, steady": TURN,
    "video, two turns": np.arange(0, 720, STEP),
    "video, by hand with pauses": np.r_[
        eased(0, 70, 30, 15), eased(70, 200, 25, 20), eased(200, 260, 35, 9), eased(260, 360, 20, 0)
    ],
    "video, wavering speed": 360 * TIME + 25 * np.sin(2 * np.pi * TIME),
    "video, quarter turn": TURN[:18],
    "video, half turn": TURN[:36],
    "12 photographs, even": TURN[::6],
    "24 photographs, ever wider steps": 360 * TIME[::5] ** 1.4,
    "12 photographs, half turn": TURN[:36:3],
}


def rows():
    rng = np.random.default_rng(0)
    for folder in coil_folders().values():
        images, labels, _ = read_photographs(folder)
        for label in pd.unique(labels):
            views = np.array([images[k][::2, ::2] for k in np.flatnonzero(labels == label)])
            for play, angles in PLAYS.items():
                shown = np.rint(angles / STEP).astype(int)
                frames = views[(shown + rng.integers(len(views))) % len(views)]
                frames = (frames + rng.normal(0, NOISE, frames.shape)).clip(0, 255).astype(np.uint8)
                try:
                    kept, told, doubt = measure_turn(list(frames), play.startswith("video"))
                except InputError:
                    yield {"play": play, "refused": True}
                else:
                    error = angle_error(told, STEP * shown[kept]).mean()
                    yield {"play": play, "refused": False, "error": error, "doubt": doubt}


if __name__ == "__main__":
    table = pd.DataFrame(rows())
    table["doubted"] = table["doubt"] > 3.5  # no answer is then settled
    summary = table.groupby("play", sort=False).agg(
        objects=("refused", "size"),
        refused=("refused", "sum"),
        doubted=("doubted", "sum"),
        error=("error", "median"),
        doubt=("doubt", "median"),
    )
    summary.round(1).to_csv(Path(__file__).parent / "tables/turns.csv")
    print(summary)
