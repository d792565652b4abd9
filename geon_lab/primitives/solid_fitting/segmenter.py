"""Ask a small convolutional network which pixels are things, and which of them belong together.

It was trained on simulated scenes alone; ``training/train_segmenter.py`` makes it.
It answers at every pixel, and at *nodes*: every fourth pixel of every fourth row.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from geon_lab.onnx_files import run_network
from geon_lab.primitives.solid_fitting.relief import relief_maps
from geon_lab.primitives.solid_fitting.surface import Surface

SHIPPED_SEGMENTER = Path(__file__).with_name("shipped_segmenter.onnx")
KINDS = ("background", "box", "cone", "cylinder", "sphere", "other")
NODE_SPACING = 4  # pixels
# From a node to those that it is compared with, in nodes down and across. The first two are its
# neighbours; the long links reach over holes, and past whatever stands in front of a thing.
LINKS = [(r * d, c * d) for d in (1, 3, 7, 15) for r, c in ((0, 1), (1, 0), (1, 1), (1, -1))]
COARSEST = 32  # pixels: the network halves the image five times


class Opinions(NamedTuple):
    """The network's answers. All but ``kinds`` are log odds, so that above 0 means "yes".

    Attributes
    ----------
    is_thing : ndarray, shape (H, W)
        Whether a pixel shows a thing, rather than a table, a wall, a tote or furniture.
    joins : ndarray, shape (2, H, W)
        Whether it shows the same thing as the pixel to its right, and as the one below.
    kinds : ndarray, shape (len(KINDS), h, w)
        The probability of each kind at each node.
    links : ndarray, shape (len(LINKS), h, w)
        Whether a node is on the same thing as the node at the end of each link.
    """

    is_thing: np.ndarray
    joins: np.ndarray
    kinds: np.ndarray
    links: np.ndarray


def ask_segmenter(surface: Surface) -> Opinions:
    """Run the shipped network on a surface and on its mirror image, and average the two.

    Their errors differ, so the mean is steadier than either.
    """
    height, width = surface.raw.shape
    margins = [(0, -height % COARSEST), (0, -width % COARSEST)]
    depth = np.pad(surface.raw, margins, constant_values=np.nan)
    rays = np.pad(surface.rays, [*margins, (0, 0)])
    pixels, nodes = _logits(depth, rays, surface.focal)
    # Column c goes to −c, which puts nodes on nodes. The first wraps round, and is its own image.
    mirror = -np.arange(depth.shape[1])
    other_pixels, other_nodes = _logits(
        depth.take(mirror, 1), rays.take(mirror, 1) * np.array([-1, 1], np.float32), surface.focal
    )
    other_pixels, other_nodes = other_pixels.take(mirror, 2), other_nodes[..., ::-1]
    # In the mirror, a link to the right starts at its other end, and the diagonals change places.
    other_pixels[1] = np.roll(other_pixels[1], -1, 1)
    other_links = [
        other_nodes[len(KINDS) + LINKS.index((down, -across))]
        if down
        else np.roll(other_nodes[len(KINDS) + k], -across, 1)
        for k, (down, across) in enumerate(LINKS)
    ]
    rows, columns = at_nodes(surface.raw).shape
    pixels = (pixels + other_pixels)[:, :height, :width] / 2
    nodes = (nodes + np.vstack([other_nodes[: len(KINDS)], other_links]))[:, :rows, :columns] / 2
    return Opinions(pixels[0], pixels[1:], softmax(nodes[: len(KINDS)], 0), nodes[len(KINDS) :])


def _logits(depth: np.ndarray, rays: np.ndarray, focal: float) -> list[np.ndarray]:
    return run_network(SHIPPED_SEGMENTER, relief_maps(depth, rays, focal))


def at_nodes(image: np.ndarray) -> np.ndarray:
    """Return a view of an image's values at the nodes."""
    return image[NODE_SPACING // 2 :: NODE_SPACING, NODE_SPACING // 2 :: NODE_SPACING]
