"""Train the cut-out's network on simulated snapshots that are composed as it goes.

    python training/train_cutout.py cutout.onnx

It needs the ``training`` extra, and about half an hour on one core with bfloat16 instructions.
"""

from collections import deque
from itertools import pairwise

import numpy as np
import torch
from optimizing import fast_numbers, onnx_bytes, optimize, read_options
from PIL import Image
from snapshots import random_snapshot
from sprites import painted_sprites
from torch import Tensor, nn
from torch.nn import functional
from unet import Residual, layer

from geon_lab.files import write_whole
from geon_lab.trajectories.cutout.network import CHANNELS, SIDE, network_input

WIDTHS = (16, 32, 48, 64, 96)  # channels at 1/2, 1/4 … 1/32 of the picture's size
BATCH, NEW_EACH_STEP = 24, 8  # so a snapshot is seen three times, on average
SNAPSHOTS_KEPT = 3000  # about 0.9 GB
MOST_OBJECTS, PAINTINGS = 2500, 4  # of each object


class CutoutNet(nn.Module):
    """A U-Net from `network_input` to the log odds that each pixel shows the object."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList([layer(CHANNELS, WIDTHS[0], 4, 2)])
        self.down.extend(
            nn.Sequential(layer(a, b, 3, 2), layer(b, b) if a == WIDTHS[0] else Residual(b))
            for a, b in steps
        )
        # Convolutions cannot tell where they are, but the object is the thing near the middle.
        self.place = nn.Parameter(torch.zeros(WIDTHS[2], SIDE // 8, SIDE // 8))
        self.narrow = nn.ModuleList(layer(b, a, 1) for a, b in steps)
        self.up = nn.ModuleList(layer(a, a) for a in WIDTHS[:-1])
        self.pixels = nn.Conv2d(WIDTHS[0], 4, 1)  # one for each of 2 × 2 pixels

    def forward(self, x: Tensor) -> Tensor:
        levels = []
        for k, level in enumerate(self.down):
            levels.append(x := level(x + self.place.to(x.dtype) if k == 3 else x))
        for k in reversed(range(len(self.up))):
            coarse = functional.interpolate(self.narrow[k](levels[k + 1]), scale_factor=2)
            levels[k] = self.up[k](levels[k] + coarse)
        return functional.pixel_shuffle(self.pixels(levels[0]), 2)


def random_sprites(n_objects: int, rng: np.random.Generator) -> list[Image.Image]:
    """Return several paintings of each of so many objects."""
    return [sprite for _ in range(n_objects) for sprite in painted_sprites(rng, PAINTINGS)]


def train_cutout(
    network: CutoutNet, sprites: list[Image.Image], steps: int, rng: np.random.Generator
) -> None:
    """Train the network in place."""
    network.to(memory_format=torch.channels_last)

    def example() -> Tensor:
        pixels, mask, usual, variation = random_snapshot(sprites, rng)
        layers = np.vstack([network_input(pixels, usual, variation), mask[None]])
        return torch.from_numpy(layers).bfloat16().permute(1, 2, 0).contiguous()

    kept = deque((example() for _ in range(min(10 * steps, 500))), SNAPSHOTS_KEPT)

    def loss_at(step: int) -> Tensor:
        kept.extend(example() for _ in range(NEW_EACH_STEP))
        batch = torch.stack([kept[k] for k in rng.integers(len(kept), size=BATCH)])
        batch = (batch.flip(2) if step % 2 else batch).permute(0, 3, 1, 2)
        with fast_numbers():
            logits = network(batch[:, :-1].float().contiguous(memory_format=torch.channels_last))
        logits, truth = logits.float().flatten(1), batch[:, -1].float().flatten(1)
        # The overlap makes a small object count as much as a large one.
        chance = logits.sigmoid()
        both = (chance * truth).sum(1)
        overlap = (both + 20) / (chance.sum(1) + truth.sum(1) - both + 20)
        return 2 * functional.binary_cross_entropy_with_logits(logits, truth) + 1 - overlap.mean()

    optimize(network, loss_at, steps)


def onnx_from_network(network: CutoutNet) -> bytes:
    """Return the network as a file for ONNX Runtime."""
    return onnx_bytes(network, torch.zeros(1, CHANNELS, SIDE, SIDE), "picture")


if __name__ == "__main__":
    options = read_options("Train the network that cuts objects out.", steps=14_000)
    torch.manual_seed(options.seed)
    generator, trained = np.random.default_rng(options.seed), CutoutNet()
    objects = random_sprites(min(options.steps, MOST_OBJECTS), generator)
    train_cutout(trained, objects, options.steps, generator)
    write_whole(options.out, onnx_from_network(trained))
