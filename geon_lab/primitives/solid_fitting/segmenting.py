"""Cut a surface into segments, the pixels of each thing, with the help of a small U-Net.

That network, the *segmenter*, is shown the relief round each pixel. It answers at every pixel, and
at *nodes*: every fourth pixel of every fourth row. ``training/train_segmenter.py`` makes it.

Nodes that surely belong together make fragments. Fragments are merged while the links between them
say "the same thing" on average. The result is then grown out to the things' outlines.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from geon_lab.libraries import run_network
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.surface import Surface

SHIPPED_SEGMENTER = Path(__file__).with_name("shipped_segmenter.onnx")
KINDS = ("background", "box", "cone", "cylinder", "sphere", "other")
NODE_SPACING = 4  # pixels
# From a node to those that it is compared with, in nodes down and across. The first two are its
# neighbours; the long links reach over holes, and past whatever stands in front of a thing.
LINKS = [(r * d, c * d) for d in (1, 3, 7, 15) for r, c in ((0, 1), (1, 0), (1, 1), (1, -1))]
COARSEST = 32  # pixels: the network halves the image five times

CHANNELS = 8
NEAR, WIDE = 3, 12  # radii, in pixels, of the windows that a pixel is compared with
TYPICAL_PITCH = 0.003  # metres between pixels: a Kinect at 0.8 m, at half its resolution

# Doubtful pixels count as things: the judges can drop a region, but not find a missing one.
LEAST_ODDS = float(logit(0.3))
TILE = 4  # nodes: no fragment is wider, so that one wrong link cannot join two things
SURE_LINK = float(logit(0.9))
# Outlines are reached through the surest joins first, so that two things meet at the weakest.
JOIN_LEVELS = (4.0, 2.0, 1.0, 0.0, -1.0, -3.0, -np.inf)  # log odds
# Fragments merge at these mean probabilities, in turn. Closer calls wait for solids to be fitted.
MERGE_LEVELS = (0.95, 0.9, 0.8, 0.7, 0.6)
FEWEST_NODES = 3  # a segment with fewer is a speck on an outline


class Opinions(NamedTuple):
    """The network's answers. All but ``kinds`` are log odds, so that above 0 means "yes"."""

    is_thing: np.ndarray  # (H, W): rather than a table, a wall, a tote or furniture?
    joins: np.ndarray  # (2, H, W): the same thing as the pixel to the right, and the one below?
    kinds: np.ndarray  # (len(KINDS), h, w): the probability of each kind at each node
    links: np.ndarray  # (len(LINKS), h, w): the same thing as the node at the link's end?


def ask_segmenter(surface: Surface) -> Opinions:
    """Run the shipped network on a surface."""
    (height, width), (rows, columns) = surface.raw.shape, at_nodes(surface.raw).shape
    maps = relief_maps(surface.raw, surface.rays, surface.focal, COARSEST)
    pixels, nodes = run_network(SHIPPED_SEGMENTER, maps)
    pixels, nodes = pixels[:, :height, :width], nodes[:, :rows, :columns]
    return Opinions(pixels[0], pixels[1:], softmax(nodes[: len(KINDS)], 0), nodes[len(KINDS) :])


def at_nodes(image: np.ndarray) -> np.ndarray:
    """Return a view of an image's values at the nodes."""
    return image[NODE_SPACING // 2 :: NODE_SPACING, NODE_SPACING // 2 :: NODE_SPACING]


@kernel
def relief_maps(depth: np.ndarray, rays: np.ndarray, focal: float, block: int = 1) -> np.ndarray:
    """Return (`CHANNELS`, H, W) numbers of about −1 to 1; all are 0 where nothing returned.

    They are the scale, the step to the right and the step down, the normal, and how far the pixel
    stands out from a near and a wide window. All are taken from the disparity 1 / z, because a
    plane is linear in it, and measured in pitches, the distance between neighbouring pixels.
    The maps are padded to whole blocks.
    """
    height, width = depth.shape
    disparity = np.full((height + 2, width + 2), np.nan, np.float32)
    disparity[1:-1, 1:-1] = 1 / depth
    sums = np.zeros((height + 1, width + 1, 2))  # of disparity and returns, above and to the left
    for r in range(height):
        total = count = 0.0
        for c in range(width):
            if depth[r, c] > 0:
                total, count = total + disparity[r + 1, c + 1], count + 1
            sums[r + 1, c + 1, 0] = sums[r, c + 1, 0] + total
            sums[r + 1, c + 1, 1] = sums[r, c + 1, 1] + count
    maps = np.zeros((CHANNELS, height + -height % block, width + -width % block), np.float32)
    for r in range(height):
        for c in range(width):
            if not depth[r, c] > 0:
                continue
            here, pitches = disparity[r + 1, c + 1], focal * depth[r, c]  # Δz / pitch = f·z·Δ(1/z)
            right, left = disparity[r + 1, c + 2] - here, here - disparity[r + 1, c]
            below, above = disparity[r + 2, c + 1] - here, here - disparity[r, c + 1]
            # On a plane 1/z = n · (x/z, y/z, 1), so its slopes give n up to a factor.
            nx, ny = pitches * _slope(left, right), pitches * _slope(above, below)
            nz = 1 - nx * rays[r, c, 0] - ny * rays[r, c, 1]
            unit = 1 / np.sqrt(nx * nx + ny * ny + nz * nz)
            maps[0, r, c] = 2 / (1 + depth[r, c] * (1 / focal / TYPICAL_PITCH)) + 0.25
            maps[1, r, c], maps[2, r, c] = _squash(pitches * right, 4), _squash(pitches * below, 4)
            maps[3, r, c], maps[4, r, c], maps[5, r, c] = nx * unit, ny * unit, nz * unit
            maps[6, r, c] = _squash(pitches * (here - _window_mean(sums, r, c, NEAR)), 1.5)
            maps[7, r, c] = _squash(pitches * (here - _window_mean(sums, r, c, WIDE)), 5)
    return maps


@kernel
def _slope(before: float, after: float) -> float:
    """The mean of the steps to either side, of those that exist."""
    if np.isnan(before):
        return 0.0 if np.isnan(after) else after
    return before if np.isnan(after) else (before + after) / 2


@kernel
def _squash(value: float, half: float) -> float:
    return 0.0 if np.isnan(value) else 2 * value / (abs(value) + half)


@kernel
def _window_mean(sums: np.ndarray, r: int, c: int, radius: int) -> float:
    top, bottom = max(r - radius, 0), min(r + radius + 1, sums.shape[0] - 1)
    left, right = max(c - radius, 0), min(c + radius + 1, sums.shape[1] - 1)
    total = (
        sums[bottom, right, 0] - sums[top, right, 0] - sums[bottom, left, 0] + sums[top, left, 0]
    )
    count = (
        sums[bottom, right, 1] - sums[top, right, 1] - sums[bottom, left, 1] + sums[top, left, 1]
    )
    return total / count


def segment(opinions: Opinions, has_return: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return an image in which the pixels of each segment hold its number, from 1; the rest, 0.

    With it come two tables by pairs of numbers: the summed probability that the links between the
    two segments join one thing, and the count of those links.
    """
    is_thing = opinions.is_thing > LEAST_ODDS
    fragments = _fragments(at_nodes(is_thing & has_return), opinions.links)
    agreement, counts = _tally(fragments, expit(opinions.links), np.array(LINKS))
    nodes = _average_linkage(agreement, counts)[fragments]
    is_kept = np.bincount(nodes.ravel()) >= FEWEST_NODES
    is_kept[0] = False
    segments = np.zeros(is_thing.shape, np.int32)
    at_nodes(segments)[:] = (is_kept * is_kept.cumsum())[nodes]
    _grow(segments, is_thing, opinions.joins)
    kept = np.flatnonzero(np.append(True, is_kept[1:]))
    return segments * has_return, agreement[np.ix_(kept, kept)], counts[np.ix_(kept, kept)]


@kernel
def _fragments(is_thing: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Number the nodes from 1. Each takes the number of a sure neighbour in its tile, if it can."""
    fragments, count = np.zeros(is_thing.shape, np.int32), 0
    for r, c in np.argwhere(is_thing):
        if c % TILE and is_thing[r, c - 1] and links[0, r, c - 1] > SURE_LINK:
            fragments[r, c] = fragments[r, c - 1]
        elif r % TILE and is_thing[r - 1, c] and links[1, r - 1, c] > SURE_LINK:
            fragments[r, c] = fragments[r - 1, c]
        else:
            fragments[r, c] = count = count + 1
    return fragments


@kernel
def _tally(
    fragments: np.ndarray, probabilities: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of fragments, sum the probabilities of the links between them, and count."""
    size, (height, width) = fragments.max() + 1, fragments.shape
    agreement, counts = np.zeros((size, size), np.float32), np.zeros((size, size), np.float32)
    for r, c in np.argwhere(fragments):
        for k, (down, across) in enumerate(steps):
            if r + down < height and 0 <= c + across < width:
                a, b = fragments[r, c], fragments[r + down, c + across]
                if b and a != b:
                    agreement[a, b] = agreement[b, a] = agreement[a, b] + probabilities[k, r, c]
                    counts[a, b] = counts[b, a] = counts[a, b] + 1
    return agreement, counts


@kernel
def _average_linkage(agreement: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Merge groups, the surest first, while their links agree. Return each one's group."""
    groups = np.arange(len(counts))
    for level in MERGE_LEVELS:
        for a in range(1, len(groups)):
            while groups[a] == a:
                b, best = 0, level
                for other in range(1, len(groups)):
                    if agreement[a, other] > best * counts[a, other]:
                        b, best = other, agreement[a, other] / counts[a, other]
                if not b:
                    break
                for table in (agreement, counts):
                    for other in range(len(groups)):
                        if counts[b, other]:
                            joint = 0 if other == a else table[a, other] + table[b, other]
                            table[a, other] = table[other, a] = joint
                            table[b, other] = table[other, b] = 0
                for other in range(len(groups)):
                    groups[other] = a if groups[other] == b else groups[other]
    return groups


@kernel
def _grow(segments: np.ndarray, is_thing: np.ndarray, joins: np.ndarray) -> None:
    """Flood the things' pixels from those that have a number, in place."""
    height, width = segments.shape
    queue, end = np.empty((segments.size, 2), np.intp), 0
    for r, c in np.argwhere(segments):
        queue[end, 0], queue[end, 1], end = r, c, end + 1
    for level in JOIN_LEVELS:
        done = waiting = 0
        while done < end:
            r, c, done, must_wait = queue[done, 0], queue[done, 1], done + 1, False
            for i, j in ((r, c + 1), (r, c - 1), (r + 1, c), (r - 1, c)):
                is_free = 0 <= i < height and 0 <= j < width and is_thing[i, j] > segments[i, j]
                if is_free and joins[int(i != r), min(i, r), min(j, c)] > level:
                    segments[i, j] = segments[r, c]
                    queue[end, 0], queue[end, 1], end = i, j, end + 1
                elif is_free:
                    must_wait = True
            if must_wait:  # for the next level
                queue[waiting, 0], queue[waiting, 1], waiting = r, c, waiting + 1
        end = waiting
