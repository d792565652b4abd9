"""Grow the parts back over the creases that parted them, out to their true outlines."""

from collections.abc import Sequence

import numpy as np

from geon_lab.geometry.solids import SHAPES
from geon_lab.primitives.solid_fitting.distance import HIGH, LOW, first_hit, local, nearest_face
from geon_lab.primitives.solid_fitting.fitting import Fit
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.surface import Surface

REACH = 5  # pixels that a surface may run on past the region that it was fitted to


def label_pixels(surface: Surface, fits: Sequence[Fit], planes: Sequence[np.ndarray]) -> np.ndarray:
    """Return the working grid with ``fits[k - 1]``'s pixels set to k, and all others to 0."""
    labels = np.zeros(surface.depth.shape, np.int32)
    gaps = np.full(labels.shape, np.inf, np.float32)
    backdrop = np.array(planes).reshape(-1, 7, 3)
    for k, fit in enumerate(fits, start=1):
        labels.ravel()[fit.sample.pixels] = k
    cores = labels.copy()
    for k, fit in enumerate(fits, start=1):
        if fit.shape in SHAPES:
            models = _extended(fit.faces, fit.model, REACH * fit.sample.pitch)
            limit = 2 * fit.sample.tolerance
            _claim(k, fit.sample.pixels, models, limit, backdrop, surface.rays, surface.depth,
                   cores, labels, gaps)  # fmt: skip
    models = np.array([fit.model for fit in fits]).reshape(-1, 7, 3)
    for _ in range(3):
        labels = _settle(
            labels, models, backdrop, surface.rays, surface.depth, surface.crease, surface.focal
        )
    return labels


@kernel
def _extended(faces: np.ndarray, model: np.ndarray, reach: float) -> np.ndarray:
    """Return the model, it with all its unseen sides moved out, and with only the far ones."""
    models, camera = np.stack((model, model, model)), local(model, 0.0, 0.0, 0.0)
    for k in range(3):
        for side, sign in ((LOW, -1), (HIGH, 1)):
            if np.isinf(faces[side, k]):
                models[1, side, k] += sign * reach
                if sign * (camera[k] - model[side, k]) < 0:
                    models[2, side, k] += sign * reach
    return models


@kernel
def _signed(model: np.ndarray, a: float, b: float, z: float) -> float:
    x, y, z = local(model, a * z, b * z, z)
    return nearest_face(model, x, y, z)[0]


@kernel
def _claim(
    label: int,
    core: np.ndarray,
    models: np.ndarray,
    limit: float,
    planes: np.ndarray,
    rays: np.ndarray,
    depth: np.ndarray,
    cores: np.ndarray,
    labels: np.ndarray,
    gaps: np.ndarray,
) -> None:
    """Flood out from a core over the pixels that are nearer to its solid than to anything else."""
    width = depth.shape[1]
    seen, queue, end = np.zeros(depth.shape, np.bool_), np.empty(depth.size, np.intp), len(core)
    for i, pixel in enumerate(core):
        queue[i] = pixel
    owner, done = cores.ravel(), 0
    shut, wide, deep = models[0], models[1], models[2]
    while done < end:
        for pixel in (queue[done] - 1, queue[done] + 1, queue[done] - width, queue[done] + width):
            if not 0 <= pixel < depth.size or owner[pixel]:
                continue
            r, c = divmod(pixel, width)
            if seen[r, c] or np.isnan(depth[r, c]):
                continue
            seen[r, c] = True
            a, b, z = float(rays[r, c, 0]), float(rays[r, c, 1]), float(depth[r, c])
            outside = _signed(shut, a, b, z)
            gap = min(abs(_signed(wide, a, b, z)), abs(_signed(deep, a, b, z)))
            gap = min(gap + 0.15 * max(outside, 0), abs(outside))
            if outside < 0:  # the inside of a cup is the cup's, unless something has a better claim
                gap = min(gap, 0.9 * limit)
            rival = min(limit, gaps[r, c])
            for k in range(len(planes)):
                rival = min(rival, abs(_signed(planes[k], a, b, z)))
            if gap < rival:
                labels[r, c], gaps[r, c], queue[end] = label, gap, pixel
                end += 1
        done += 1


@kernel
def _settle(
    labels: np.ndarray,
    models: np.ndarray,
    planes: np.ndarray,
    rays: np.ndarray,
    depth: np.ndarray,
    crease: np.ndarray,
    focal: float,
) -> np.ndarray:
    """Give each unclaimed pixel of a crease to the neighbour, part or not, nearest in depth."""
    height, width = labels.shape
    settled = labels.copy()
    for r in range(1, height - 1):
        for c in range(1, width - 1):
            beside = labels[r - 1, c] | labels[r + 1, c] | labels[r, c - 1] | labels[r, c + 1]
            if labels[r, c] or not beside or np.isnan(depth[r, c]):
                continue
            a, b, z = float(rays[r, c, 0]), float(rays[r, c, 1]), float(depth[r, c])
            label, gap = 0, np.inf
            for k in range(len(planes)):
                if _signed(planes[k], a, b, z) < 2 * z / focal:
                    gap = 0.0
                gap = min(gap, abs(first_hit(planes[k], a, b) - z))
            for i in range(r - 1, r + 2):
                for j in range(c - 1, c + 2):
                    known = labels[i, j] or (crease[i, j] < 1 and (i != r or j != c))
                    if known and abs(depth[i, j] - z) < gap:
                        label, gap = labels[i, j], abs(depth[i, j] - z)
            # A mixed pixel can be far from both of its surfaces, but it is on the solid's outline.
            if label and (gap < 4 * z / focal or first_hit(models[label - 1], a, b) < z):
                settled[r, c] = label
    return settled
