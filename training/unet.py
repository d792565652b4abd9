"""The segmenter's U-Net and its loss. Only training needs PyTorch; ONNX Runtime runs the result."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from geon_lab.primitives.solid_fitting.segmenting import CHANNELS, KINDS, LINKS, NODE_SPACING

WIDTHS = (16, 48, 64, 96, 128)  # channels at 1/2, 1/4 … 1/32 of the image's size
# Few pairs of pixels straddle two things, and those are the ones that matter.
APART_WEIGHT = 2.0
# Beside "is it a thing?". There are 2 joins but 16 links, so each link counts for less.
JOIN_WEIGHT, KIND_WEIGHT, LINK_WEIGHT = 2.0, 0.7, 0.5


def layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    """Return a convolution, its normalisation and a ReLU."""
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    """Two layers that add a change to their input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(layer(width, width), layer(width, width)[:2])

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.change(x))


class UNet(nn.Module):
    """From relief maps to the logits that `segmenter.Opinions` describes."""

    def __init__(self) -> None:
        super().__init__()
        first = nn.Sequential(layer(CHANNELS, WIDTHS[0], 4, 2), layer(WIDTHS[0], WIDTHS[0]))
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList(
            [first, *(nn.Sequential(layer(a, b, 3, 2), Residual(b)) for a, b in steps)]
        )
        self.narrow = nn.ModuleList(layer(b, a, 1) for a, b in steps)
        self.up = nn.ModuleList(
            Residual(a) if a in WIDTHS[1:3] else layer(a, a) for a in WIDTHS[:-1]
        )
        self.pixels = nn.Conv2d(WIDTHS[0], 3 * 4, 1)  # three logits for each of 2×2 pixels
        self.nodes = nn.Sequential(
            layer(WIDTHS[1], 64, 1), nn.Conv2d(64, len(KINDS) + len(LINKS), 1)
        )

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        levels = [x := level(x) for level in self.down]
        for k in reversed(range(len(self.up))):
            coarse = functional.interpolate(self.narrow[k](levels[k + 1]), scale_factor=2)
            levels[k] = self.up[k](levels[k] + coarse)
        return functional.pixel_shuffle(self.pixels(levels[0]), 2), self.nodes(levels[1])


def loss_of(pixels: Tensor, nodes: Tensor, ids: Tensor, kinds: Tensor, weights: Tensor) -> Tensor:
    """Return the cross-entropy of every output, given each pixel's thing, kind and weight."""
    loss = _cross_entropy(pixels[:, 0], ids > 0, weights) / weights.sum()
    for logits, link in zip(pixels.unbind(1)[1:], LINKS, strict=False):
        loss = loss + JOIN_WEIGHT * _link_loss(logits, ids, weights, link) / weights.sum()
    first = NODE_SPACING // 2
    ids, kinds, weights = (
        layer[:, first::NODE_SPACING, first::NODE_SPACING] for layer in (ids, kinds, weights)
    )
    naming = functional.cross_entropy(nodes[:, : len(KINDS)], kinds.long(), reduction="none")
    linking = sum(
        _link_loss(logits, ids, weights, link)
        for logits, link in zip(nodes[:, len(KINDS) :].unbind(1), LINKS, strict=True)
    )
    return loss + (KIND_WEIGHT * (naming * weights).sum() + LINK_WEIGHT * linking) / weights.sum()


def _link_loss(logits: Tensor, ids: Tensor, weights: Tensor, link: tuple[int, int]) -> Tensor:
    """Of the pairs that are both on things, which are on the same one?"""
    (down, across), (height, width), rim = link, ids.shape[1:], max(link)
    others = functional.pad(ids, (rim, rim, 0, rim))
    others = others[:, down : down + height, rim + across : rim + across + width]
    same, both = ids == others, (ids > 0) & (others > 0)
    return _cross_entropy(logits, same, weights * both * torch.where(same, 1.0, APART_WEIGHT))


def _cross_entropy(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    return (functional.softplus(torch.where(truth, -logits, logits)) * weights).sum()
