"""Ask a small convolutional network which pixels of a square picture show the object.

It was trained on simulated snapshots alone; ``training/train_cutout.py`` makes it.
"""

from pathlib import Path

import numpy as np

from geon_lab.libraries import run_network
from geon_lab.trajectories.thresholding import border_of

SHIPPED_CUTOUT = Path(__file__).with_name("shipped_cutout.onnx")
SIDE = 128  # pixels
CHANNELS = 8
ROOT = np.sqrt((np.arange(256, dtype=np.float32) + 4) / 259)  # spreads the dark tones out
FAINT = 0.1  # of those roots: the difference at which a pixel clearly departs from the border
CHANGED = 40.0  # grey levels: the same, for a departure from a fixed camera's usual picture
PLAIN = 0.7  # of a border's pixels are of its median colour
ALIKE, UNLIKE = 0.4, 0.95  # the tanh of departures that are slight, and that are nearly 2 × FAINT
BLACK = 45  # grey levels
NUDGE = 4.0  # log odds


def object_odds(
    pixels: np.ndarray, usual: np.ndarray | None = None, variation: np.ndarray | None = None
) -> np.ndarray:
    """Return the log odds that each pixel of a `SIDE` × `SIDE` picture shows the object."""
    maps = network_input(pixels, usual, variation)
    odds = run_network(SHIPPED_CUTOUT, maps)[0][0]
    # Before a plain backdrop two rules decide where the network is in doubt. No
    # shadow is brighter than the backdrop; and on a black one, nothing shows of what is as black.
    is_same = np.abs(maps[3:6]).max(axis=0) < ALIKE
    if border_of(is_same[None]).mean() > PLAIN:
        odds += NUDGE * (maps[3:6].max(axis=0) > UNLIKE)
        odds -= NUDGE * (is_same & (maps[:3].max(axis=0) < 3 * ROOT[BLACK] - 2))
    return odds


def network_input(
    pixels: np.ndarray, usual: np.ndarray | None = None, variation: np.ndarray | None = None
) -> np.ndarray:
    """Return the colours, their departures from the border's, and what a fixed camera adds."""
    maps = np.zeros((CHANNELS, SIDE, SIDE), np.float32)
    roots = ROOT.take(np.moveaxis(pixels, 2, 0))
    maps[:3] = 3 * roots - 2
    maps[3:6] = np.tanh((roots - np.sort(border_of(roots))[:, 2 * SIDE, None, None]) / FAINT)
    if usual is not None and variation is not None:
        red, green, blue = np.moveaxis(np.abs(pixels.astype(np.int16) - usual), 2, 0)
        maps[6] = 2 * np.tanh(np.maximum(np.maximum(red, green), blue) / np.float32(CHANGED)) - 1
        maps[7] = 2 * np.tanh(2 * variation / CHANGED) - 1
    return maps
