"""From the segmenter's opinions to segments: the pixels of each thing.

Nodes that surely belong together make fragments. Fragments are merged while the links between them
say "the same thing" on average. The result is then grown out to the things' outlines.
"""

import numpy as np
from scipy.special import expit, logit

from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.segmenter import LINKS, Opinions, at_nodes

# Doubtful pixels count as things: the judges can drop a region, but not find a missing one.
LEAST_ODDS = float(logit(0.3))
TILE = 4  # nodes: no fragment is wider, so that one wrong link cannot join two things
SURE_LINK = float(logit(0.9))
# Outlines are reached through the surest joins first, so that two things meet at the weakest.
JOIN_LEVELS = (4.0, 2.0, 1.0, 0.0, -1.0, -3.0, -np.inf)  # log odds
# Fragments merge at these mean probabilities, in turn. Closer calls wait for solids to be fitted.
MERGE_LEVELS = (0.95, 0.9, 0.8, 0.7, 0.6)
FEWEST_NODES = 3  # a segment with fewer is a speck on an outline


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
        done = 0
        while done < end:
            r, c, done = queue[done, 0], queue[done, 1], done + 1
            for i, j in ((r, c + 1), (r, c - 1), (r + 1, c), (r - 1, c)):
                is_free = 0 <= i < height and 0 <= j < width and is_thing[i, j] > segments[i, j]
                if is_free and joins[int(i != r), min(i, r), min(j, c)] > level:
                    segments[i, j] = segments[r, c]
                    queue[end, 0], queue[end, 1], end = i, j, end + 1
