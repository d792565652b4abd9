"""Give each part its final size, hidden side included."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from geon_lab.geometry.solids import SHAPES
from geon_lab.primitives.solid_fitting import distance
from geon_lab.primitives.solid_fitting.distance import AXES, HIGH, LOW, ORIGIN
from geon_lab.primitives.solid_fitting.fitting import Fit, bounding_box, is_plausible, spill_of
from geon_lab.primitives.solid_fitting.pixel_sets import spread
from geon_lab.primitives.solid_fitting.surface import Surface

FLAT_SIDES = {
    "box": list(product((LOW, HIGH), range(3))),
    "cylinder": [(LOW, 2), (HIGH, 2)],
    "cone": [(LOW, 2)],
}


def measure(surface: Surface, fit: Fit, pixels: np.ndarray) -> np.ndarray:
    """Fit the solid once more, to more points, and close it at the part's true outline."""
    points, tolerance = surface.points(spread(pixels, 800)), fit.sample.tolerance
    if fit.shape not in SHAPES:
        firm = surface.clear_of(pixels, 3.0)  # mixed pixels would stretch the box
        return bounding_box(surface.points(spread(firm, 2000)) if len(firm) > 20 else points)
    faces = fit.faces.copy()
    if fit.shape == "box":  # square it up, should its faces have been allowed to tilt
        left, _, right = np.linalg.svd(faces[AXES])
        faces[AXES] = left @ right
    inner = surface.clear_of(fit.sample.pixels, 1.0)
    if len(inner) > 40:
        # Smoothing shrinks a curved surface, so the last word goes to the points as measured.
        raw = surface.points(spread(inner, 1000), smoothed=False)
        for _ in range(3):
            faces = distance.refine(
                faces, distance.noise_along_normals(faces, raw), 1.5 * tolerance, 1
            )
    on_it = points[np.abs(distance.distances(fit.faces, points)) < max(tolerance, fit.inside)]
    model = distance.closed(faces, on_it, 4 * tolerance, np.inf)
    if len(on_it) > 100:
        # A few stray pixels must not set the size: see where the crowd of them thins out.
        along = np.sort((on_it - faces[ORIGIN]) @ faces[AXES].T, axis=0)
        few = len(along) // 60
        for side, ordered, tighter in (LOW, along, np.maximum), (HIGH, along[::-1], np.minimum):
            end = ordered[few] + 0.5 * (ordered[few] - ordered[4 * few])
            is_free = np.isinf(faces[side]) & np.isfinite(model[side])
            model[side, is_free] = tighter(model[side], end)[is_free]
    return model if is_plausible(model) else fit.model


def complete(
    surface: Surface,
    fits: Sequence[Fit],
    models: Sequence[np.ndarray],
    planes: Sequence[np.ndarray],
) -> list[np.ndarray]:
    """Move each unseen side to where it probably is.

    One that has run into a neighbour is pulled back. One that faces a table goes down to it, and a
    lone flat face gets a body, as far as the sensor would not have seen that.
    """
    models, sides = list(models), list(_unseen_sides(fits))
    for i, j in combinations(range(len(fits)), 2):
        if distance.gap_between(distance.shrunk(models[i], 0.008), models[j]) == 0:
            cuts = [
                (*_cut_short(fits[n], models[n], side, k, models[i + j - n]), n)
                for n, side, k in sides
                if n in (i, j)
            ]
            lost, shorter, n = min(cuts, key=lambda cut: cut[0], default=(1.0, models[i], i))
            if lost < 0.35:
                models[n] = shorter
    # Flat faces get their bodies first, so that what stands on them does not reach the table.
    sides.sort(key=lambda s: models[s[0]][HIGH, s[2]] - models[s[0]][LOW, s[2]])
    for i, side, k in sides:
        for reach in _reaches(models[i], side, k, planes, fits[i].sample.tolerance):
            longer = models[i].copy()
            longer[side, k] += reach if side == HIGH else -reach
            if _is_hidden(surface, fits[i], models[i], longer, models):
                models[i] = longer
                break
    return models


def _unseen_sides(fits: Sequence[Fit]) -> Iterator[tuple[int, int, int]]:
    """Yield the part, the row and the axis of each flat side that no pixel lies on."""
    for i, fit in enumerate(fits):
        for side, k in FLAT_SIDES.get(fit.shape, []):
            if np.isinf(fit.faces[side, k]):
                yield i, side, k


def _cut_short(
    fit: Fit, model: np.ndarray, side: int, k: int, other: np.ndarray
) -> tuple[float, np.ndarray]:
    """End a solid where another begins. Return the share of its points that it loses, and it."""
    sign, shorter = 1 if side == HIGH else -1, model.copy()
    outward = sign * model[k]
    level = distance.extent(other, outward)[0]
    shorter[side, k] = sign * (level - outward @ model[ORIGIN])
    lost = np.mean(fit.sample.points @ outward > level) if is_plausible(shorter) else 1
    return float(lost), shorter


def _reaches(
    model: np.ndarray, side: int, k: int, planes: Sequence[np.ndarray], tolerance: float
) -> list[float]:
    """Suggest how far to move one side, the most likely first."""
    outward, reaches = model[k] * (1 if side == HIGH else -1), []
    lengths = (model[HIGH] - model[LOW]).tolist()
    is_flat = lengths[k] < 2.5 * tolerance
    width = sorted(lengths)[1] if np.isfinite(lengths[0]) else 2 * model[distance.ROUND, 0]
    for plane in planes:
        if plane[2] @ outward < -0.98:
            end = model[ORIGIN] + model[side, k] * model[k]
            height = float(distance.distances(plane, end[None])[0])
            if 0 < height < (1.5 * width if is_flat else 0.02 + 3 * lengths[k]):
                reaches.append(height)
    return reaches + ([width * share for share in (1, 0.5, 0.25)] if is_flat else [])


def _is_hidden(
    surface: Surface, fit: Fit, model: np.ndarray, longer: np.ndarray, others: Sequence[np.ndarray]
) -> bool:
    """Say whether a solid could be longer without showing, or running into another."""
    if not is_plausible(longer):
        return False
    if spill_of(surface, fit.sample, longer) > spill_of(surface, fit.sample, model) + 0.02:
        return False
    inner = distance.shrunk(longer, 0.01)
    return all(other is model or distance.gap_between(inner, other) > 0 for other in others)
