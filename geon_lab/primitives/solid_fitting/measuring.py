"""Give each part its final sizes, hidden sides included, and tell which of them are guesses."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from geon_lab.primitives.solid_fitting.fitting import (
    FLAT,
    GOOD_SCORE,
    LARGEST,
    Fit,
    fit_shape,
    with_ends,
)
from geon_lab.primitives.solid_fitting.frame import Frame, Region
from geon_lab.primitives.solid_fitting.judges import Evidence, Judges
from geon_lab.primitives.solid_fitting.model import (
    FREE,
    HIGH,
    LOW,
    UPRIGHT,
    Model,
    extent,
    nearest_faces,
    noise_along_normals,
    refine,
    residuals,
)
from geon_lab.primitives.solid_fitting.naming import Candidate, log_odds
from geon_lab.primitives.solid_fitting.shapes import FITTED, bounding_box
from geon_lab.primitives.solid_fitting.surface import spread

POINTS = 600  # for the last fit
HANGING = 0.02  # of the depth: how far behind a neighbour a pixel of a solid may lie
STRAY_SHARE = 1 / 60  # of the points at either end, which do not set the size
SIZE_PRECISION = 0.015  # metres: a size that may be further out than this is called guessed
LEVEL = float(np.cos(np.radians(12)))  # a face this close to parallel can rest on a plane
LONGEST_DROP = 4.0  # widths: how far down to a support a hidden side is taken
BODIES = (0.6, 0.3, 0.15)  # depths to try for a lone face, as shares of its width
UPRIGHT_SHARE = 0.8  # of a poor free fit's score, at which the upright one is taken
SEEN_THROUGH = 0.1  # the share of a hidden extension that may be so, by noise

SURE_SIZE = 0.9  # a size that is less likely than this to be right is called guessed
WIDEST_SPAN = 1.5  # of a size: points that reach further are outliers, however far


class Measured(NamedTuple):
    """A part's closed model, before and after its hidden sides were inferred."""

    seen: Model
    model: Model


def stood_up(frame: Frame, part: Candidate) -> Candidate:
    """Prefer the upright solid to a leaning one that fits poorly too.

    A camera rounds off the rim and the inside of a mug, and a free fit then leans to follow them.
    """
    fit = part.fit
    if fit is None or fit.is_upright or fit.inliers > GOOD_SCORE:
        return part
    upright = fit_shape(frame, part.region, fit.shape, most_starts=1)
    is_close = upright and upright.is_upright and upright.score > UPRIGHT_SHARE * fit.score
    return replace(part, fit=upright) if is_close else part


def measure_parts(frame: Frame, parts: Sequence[Candidate]) -> list[Measured]:
    """Return the models of the parts, in their order."""
    seen = [_as_seen(frame, part) for part in parts]
    models = []
    for part, model in zip(parts, seen, strict=True):
        others = [other for other in seen if other is not model]
        models.append(
            _completed(frame, part.region, part.fit, model, others) if part.fit else model
        )
    return list(map(Measured, seen, models))


def _as_seen(frame: Frame, part: Candidate) -> Model:
    """Fit once more, to more points, and close the solid at the part's outline."""
    region, fit = part.region, part.fit
    if fit is None:
        return bounding_box(_firm_points(frame, spread(region.inner, 3 * POINTS)))
    # Smoothing shrinks a curved surface, so the last word goes to the points as measured.
    raw, faces = frame.surface.points(spread(region.inner, POINTS), smooth=False), fit.faces
    for _ in range(2):
        steadied = noise_along_normals(faces, raw)
        faces = refine(faces, steadied, 2 * region.tolerance, UPRIGHT if fit.is_upright else FREE)
    if not math.isclose(faces.radius, fit.faces.radius, abs_tol=2 * region.tolerance):
        faces = fit.faces  # it is running away again
    points = _firm_points(frame, spread(region.pixels, POINTS))
    off_faces, places, _ = nearest_faces(faces, points)
    if np.ptp(places[:, 2]) < FLAT * region.tolerance and not faces.bulge:
        # Only a flat end is in view, and the fit has left out the pixels of its outline.
        outline = np.quantile(np.hypot(places[:, 0], places[:, 1]), 1 - STRAY_SHARE)
        radius = np.clip(outline + region.pitch / 2, faces.radius, faces.radius + region.pitch)
        faces = faces._replace(radius=float(radius))
    is_on = np.abs(off_faces) < region.tolerance
    is_on |= np.abs(residuals(fit.model, points)) < region.tolerance / 2
    if not is_on.any():
        return fit.model
    # A few stray points must not set the size: see where the crowd of them thins out.
    places, few = np.sort(places[is_on], axis=0), int(STRAY_SHARE * np.count_nonzero(is_on))
    low, high = (
        ordered[few] + (ordered[few] - ordered[3 * few]) / 2 for ordered in (places, places[::-1])
    )
    model = with_ends(faces, low, high)
    return model if all(0 < length < LARGEST for length in model.lengths) else fit.model


def _firm_points(frame: Frame, pixels: np.ndarray) -> np.ndarray:
    """Leave out the pixels that hang between a thing and its background: they would stretch it."""
    depth = frame.surface.depth
    around = depth.take(pixels[:, None] + [1, -1, depth.shape[1], -depth.shape[1]], mode="clip")
    is_hanging = (around < (1 - HANGING) * depth.take(pixels)[:, None]).any(axis=1)
    return frame.surface.points(pixels if is_hanging.mean() > 0.5 else pixels[~is_hanging])


def _completed(frame: Frame, region: Region, fit: Fit, model: Model, others: list[Model]) -> Model:
    """Take each unseen side down to what it stands on, or give a lone face a body."""
    for end, axis in FITTED[fit.shape].flat_ends:
        outward = model.outward(end, axis)
        if np.isfinite(fit.faces.bounds[end, axis]):
            continue
        lengths = model.lengths.tolist()
        length = lengths.pop(axis)
        is_face = length < FLAT * region.tolerance and np.isfinite(fit.faces.bounds[1 - end, axis])
        reaches = [min(lengths) * share - length for share in BODIES] if is_face else []
        if region.ground and outward @ region.ground.normal < -LEVEL:
            drop = _drop(model, outward, region, others)
            if -SIZE_PRECISION < drop < LONGEST_DROP * max(min(lengths), length / 2):
                reaches = [drop, *(reach for reach in reaches if reach < drop)]
        for reach in reaches:
            longer = model.moved_out(end, axis, reach)
            longer = with_ends(longer, *longer.bounds)  # a longer cone is wider too
            added = longer.moved_out(1 - end, axis, -length)
            is_hidden = reach < region.tolerance or frame.sight(region, added).empty < SEEN_THROUGH
            if is_hidden and region.pitch < length + reach < LARGEST:
                model = longer
                break
    return model


def _drop(model: Model, down: np.ndarray, region: Region, others: list[Model]) -> float:
    """Return how far a solid's foot is above the ground, or above a part that lies between."""
    assert region.ground
    top, foot = extent(model, down)
    sole = model.center + (foot - model.center @ down) * down
    drop = float(
        (region.ground.point - sole) @ region.ground.normal / (down @ region.ground.normal)
    )
    for other in others:
        level = extent(other, down)[0]
        if max(top + region.tolerance, foot - SIZE_PRECISION) < level < foot + drop:
            # Its top may be seen only at the rim, so ask whether the sole's middle is over it.
            over = np.abs(other.local(sole + (level - foot) * down) - other.local(other.center))
            if (over < other.lengths / 2 + region.tolerance).all():
                drop = level - foot
    return drop


def _slab(model: Model, end: int, axis: int, reach: float) -> Model:
    """Return the piece that moving one side out by ``reach`` would add."""
    piece = model.moved_out(end, axis, reach)
    piece.bounds[1 - end, axis] = model.bounds[end, axis]
    is_flat = (end, axis) in ((LOW, 2), (HIGH, 2)) and not model.bulge
    return piece if is_flat and not (model.taper and end == HIGH) else piece._replace(radius=np.inf)


def guessed_sizes(judges: Judges, evidence: dict[str, Evidence]) -> tuple[str, ...]:
    """Return the names of the sizes that the judge doubts."""
    sureness = judges.probabilities("is_measured", evidence.values())
    return tuple(name for name, sure in zip(evidence, sureness, strict=True) if sure < SURE_SIZE)


def size_evidence(frame: Frame, part: Candidate, measured: Measured) -> dict[str, Evidence]:
    """Return, for each size by its name, what tells whether the image shows it."""
    region, fit, lengths = part.region, part.fit, measured.model.lengths
    if fit is None:
        return {}
    spans = np.ptp(measured.model.local(region.points), axis=0) / lengths
    about_part = [
        *(float(fit.shape == shape) for shape in ("box", "cone", "cylinder")),
        *map(log_odds, (part.confidence, fit.inliers)),
        *map(math.log, (len(region.pixels), region.pitch, region.tolerance)),
        *fit.sight,
        *region.outline.tolist(),
        float(fit.is_upright),
        float(np.isfinite(fit.faces.bounds).sum()),  # faces seen
    ]
    evidence = {}
    for name, axis in FITTED[fit.shape].sizes(measured.model).items():
        near, far = sorted(_about_end(frame, region, fit, measured, e, axis) for e in (LOW, HIGH))
        span = min(spans[:2].max() if name == "radius" else spans[axis], WIDEST_SPAN)
        length = math.log(lengths[axis]), math.log(lengths[axis] / lengths.max())
        size = [float(name == "radius"), *length, span]
        evidence[name] = {"part": about_part, "size": size, "near_end": near, "far_end": far}
    return evidence


def _about_end(
    frame: Frame, region: Region, fit: Fit, measured: Measured, end: int, axis: int
) -> list[float]:
    (seen, model), ground = measured, region.ground
    outward, clearance = model.outward(end, axis), 1.0
    if ground and outward @ ground.normal < -LEVEL:
        foot = extent(model, ground.normal)[0]
        clearance = abs(foot - ground.point @ ground.normal) / SIZE_PRECISION
    return [
        float(outward @ (model.center / np.linalg.norm(model.center))),  # does it face away?
        float(np.isfinite(fit.faces.bounds[end, axis])),  # was its face seen?
        math.tanh(abs(model.bounds[end, axis] - seen.bounds[end, axis]) / SIZE_PRECISION),
        math.tanh(clearance),
        *frame.sight(region, _slab(model, end, axis, SIZE_PRECISION)),  # could it hide more?
    ]
