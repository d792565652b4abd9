"""Fit a solid to a set of pixels, and measure how well it explains them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from geon_lab.geometry.solids import SHAPES
from geon_lab.primitives.solid_fitting import distance
from geon_lab.primitives.solid_fitting.distance import BOX, CONE, HIGH, LOW, RADIUS, ROUND, TAPER
from geon_lab.primitives.solid_fitting.guesses import guesses, principal_axes
from geon_lab.primitives.solid_fitting.pixel_sets import spread
from geon_lab.primitives.solid_fitting.surface import Surface

LARGEST = 0.75  # metres: anything longer is furniture or architecture
SLACK = 0.0025  # metres
SPILL_COST = 1.5  # a pixel seen through a solid undoes this many that lie on it
TRUST = 0.05  # the worth of one nat of the classifier's vote, in units of `Fit.quality`
GOOD = 0.9  # a fidelity at which the search stops
UNKNOWNS = {"sphere": 4, "cylinder": 7, "cone": 7, "box": 7}  # each costs two pixels


@dataclass(frozen=True, eq=False)
class Sample:
    """A set of pixels, and the few of its points that stand for it."""

    pixels: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    pitch: float  # metres between pixels
    tolerance: float  # metres from a surface within which a point is on it

    @classmethod
    def of(cls, surface: Surface, pixels: np.ndarray, crease: float = 1.0) -> Self:
        """Take points that are clear of any ``crease`` this strong, if there are enough."""
        inner = surface.clear_of(pixels, crease)  # an outline is mixed with what is behind it
        few = spread(inner if len(inner) > max(0.4 * len(pixels), 20) else pixels, 160)
        points = surface.points(few)
        pitch = float(points[:, 2].sum()) / len(few) / surface.focal
        noise = float(surface.noise.ravel()[few].sum()) / len(few)
        size = min(pitch * math.sqrt(len(pixels)), 0.3)
        # Sensor noise, and by how much real things stray from an ideal solid, large ones more.
        tolerance = math.hypot(3 * noise, SLACK, 0.5 * pitch, 0.02 * size)
        return cls(pixels, points, surface.normals(few), pitch, tolerance)

    @property
    def width(self) -> float:
        """The side, in metres, of a square that would cover as many pixels."""
        return self.pitch * math.sqrt(len(self.pixels))

    def heights(self, model: np.ndarray) -> np.ndarray:
        """Return how far outside a model each point lies, in tolerances."""
        return distance.distances(model, self.points) / self.tolerance


@dataclass(frozen=True, eq=False)
class Fit:
    """One explanation of a sample. ``faces`` is the model with its unseen sides still open."""

    sample: Sample
    shape: str
    faces: np.ndarray
    model: np.ndarray
    agreement: float  # about the share of the pixels that lie on the solid
    spill: float  # pixels at which the sensor saw through the solid, for each of its own
    inside: float = 0.0  # how deep in ``faces`` points were taken for a face seen edge-on
    doubt: float = 0.0  # how contrived the explanation is, in units of agreement
    vote: float = 1.0  # the classifier's probability for this shape

    @property
    def fidelity(self) -> float:
        """Geometry's verdict: 1 for a perfect explanation, and 0 or less for a useless one."""
        return self.agreement - SPILL_COST * self.spill

    @property
    def quality(self) -> float:
        """That verdict together with Occam's and the classifier's."""
        return self.fidelity - self.doubt + TRUST * math.log(self.vote)

    @property
    def worth(self) -> float:
        """The quality in pixels, which can be added over parts."""
        return max(self.quality, 0) * len(self.sample.pixels)


def best_fit(
    surface: Surface, sample: Sample, votes: Mapping[str, float], starts: Sequence[Fit] = ()
) -> Fit | None:
    """Try the shapes in the order of their votes, until no later one could win."""
    best = None
    for shape, vote in sorted(votes.items(), key=lambda item: -item[1]):
        if vote < 0.05 or (best and best.quality > 0.98 + TRUST * math.log(vote)):
            break
        if shape == "background":
            continue
        if shape in SHAPES:
            models = [fit.faces for fit in starts if fit.shape == shape]
            fit = fit_shape(surface, sample, shape, models)
        else:
            # A learned shape has no surface to check, so its vote stands in for the agreement.
            box = bounding_box(sample.points)
            fit = Fit(sample, shape, box, box, 0.75 + 0.2 * vote, 0.0) if vote > 0.2 else None
        if fit and (fit := replace(fit, vote=vote)).quality > (best.quality if best else 0):
            best = fit
    return best


def fit_shape(
    surface: Surface, sample: Sample, shape: str, starts: Sequence[np.ndarray] = ()
) -> Fit | None:
    """Return the best primitive of one shape, from the given models or from fresh guesses."""
    best = None
    for start in chain(starts, guesses(SHAPES.index(shape), sample.points, sample.normals)):
        faces = distance.refine(start, sample.points, sample.tolerance, 7)
        best = _better(surface, sample, shape, faces, best)
        if shape == "box" and not (best and best.agreement > GOOD):
            faces = distance.skewed(faces, sample.points, sample.tolerance)
            best = _better(surface, sample, shape, faces, best, handicap=0.02)
        if shape == "cone" and np.isfinite(faces[LOW, 2]) and not (best and best.fidelity > GOOD):
            for taper in (0.3, 0.5, 0.9):  # seen from below, its taper is anyone's guess
                best = _better(surface, sample, shape, _with_taper(faces, taper), best)
        if best and best.fidelity > GOOD:
            break
    return best


def _better(
    surface: Surface,
    sample: Sample,
    shape: str,
    faces: np.ndarray,
    best: Fit | None,
    handicap: float = 0.0,
) -> Fit | None:
    """Close an open model, and return its fit if that beats the best so far."""
    points, tolerance = sample.points, sample.tolerance
    # A face too thin to show its normal still shows as points inside the open model.
    for inside in (tolerance, np.inf) if shape in ("box", "cylinder") else (tolerance,):
        model = distance.closed(faces, points, tolerance, inside)
        agreement = distance.agreement(model, points, tolerance) - handicap
        if agreement > (best.quality + 0.01 if best else 0.2) and is_plausible(model):
            doubt = 2 * UNKNOWNS[shape] / len(sample.pixels)
            if shape == "cylinder":
                doubt += _doubt_of_disc(surface, sample, faces, model)
            fit = Fit(
                sample,
                shape,
                faces,
                model,
                agreement,
                spill_of(surface, sample, model),
                inside,
                doubt,
            )
            best = fit if best is None or fit.quality > best.quality else best
    return best


def _doubt_of_disc(surface: Surface, sample: Sample, faces: np.ndarray, model: np.ndarray) -> float:
    """A thin disc is seldom a cylinder, unless the view could be hiding a longer side."""
    radius = model[ROUND, RADIUS]
    if model[HIGH, 2] - model[LOW, 2] > max(2.5 * sample.tolerance, 0.8 * radius):
        return 0.0
    longer = model.copy()
    far, sign = (LOW, -1) if np.isinf(faces[LOW, 2]) else (HIGH, 1)
    longer[far, 2] += sign * 1.5 * radius
    return min(spill_of(surface, sample, longer), 0.1)


def _with_taper(cone: np.ndarray, taper: float) -> np.ndarray:
    """Return a cone on the same base."""
    other = cone.copy()
    other[ROUND, RADIUS] += (taper - cone[ROUND, TAPER]) * cone[LOW, 2]
    other[ROUND, TAPER] = taper
    return other


def spill_of(surface: Surface, sample: Sample, model: np.ndarray) -> float:
    """Return the pixels at which the sensor saw through a solid, for each of the sample's own."""
    margins = 0.8 * sample.pitch, 1.5 * sample.tolerance
    through = distance.seen_through(model, sample.pixels, surface.rays, surface.depth, *margins)
    return through / len(sample.pixels)


def is_plausible(model: np.ndarray) -> bool:
    """Say whether a closed model is a proper solid of a size that a part can have."""
    radius, taper, kind = model[ROUND].tolist()
    lengths = [
        high - low for low, high in zip(model[LOW].tolist(), model[HIGH].tolist(), strict=True)
    ]
    if kind == CONE:
        base = radius - taper * model[LOW, 2]
        lengths = [2 * base, base / taper] if 0.08 < taper < 3 else [0]
    elif kind != BOX:
        lengths = [2 * radius, 2 * radius if kind == distance.SPHERE else lengths[2]]
    return all(0 < length < LARGEST for length in lengths)


def bounding_box(points: np.ndarray) -> np.ndarray:
    """Return the box round some points that lies along their principal axes, as a model."""
    middle = points.mean(axis=0)
    axes = principal_axes(points)
    axes[0] *= np.sign(np.linalg.det(axes))
    model = distance.open_model(BOX, axes, middle, 0.0, 0.0)
    along = (points - middle) @ axes.T
    model[LOW], model[HIGH] = along.min(axis=0), along.max(axis=0)
    return model
