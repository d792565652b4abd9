"""Fit a solid to a set of pixels, and measure how well it explains them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from geon_lab.geometry.solids import SHAPES
from geon_lab.primitives import distance
from geon_lab.primitives.distance import BOX, CONE, HIGH, LOW, ROUND
from geon_lab.primitives.guesses import guesses
from geon_lab.primitives.surface import Surface, spread

LARGEST = 0.8  # metres: anything longer is furniture or architecture
SLACK = 0.003  # metres by which real things stray from an ideal solid
TRUST = 0.06  # the worth of one nat of the classifier's vote, in units of `Fit.quality`
GOOD = 0.85  # a quality at which the search stops
UNMODELLED = 0.75  # the quality granted to a learned shape, which has no surface to check


@dataclass(frozen=True, eq=False)
class Sample:
    """A set of pixels, and the few of its points that stand for it."""

    pixels: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    pitch: float  # metres between pixels
    tolerance: float  # metres from a surface within which a point is on it

    @classmethod
    def of(cls, surface: Surface, pixels: np.ndarray, count: int = 160) -> Self:
        few = spread(pixels, count)
        points = surface.points(few)
        pitch = float(points[:, 2].sum()) / len(few) / surface.focal
        noise = float(surface.noise.ravel()[few].sum()) / len(few)
        tolerance = math.hypot(3 * noise, SLACK, 0.5 * pitch)
        return cls(pixels, points, surface.normals(few), pitch, tolerance)


@dataclass(frozen=True, eq=False)
class Fit:
    """One explanation of a sample. ``faces`` is the model with its unseen sides still open."""

    sample: Sample
    shape: str
    faces: np.ndarray
    model: np.ndarray
    agreement: float  # about the share of the pixels that lie on the solid
    spill: float  # pixels at which the sensor saw through the solid, for each of its own
    vote: float = 1.0  # the classifier's probability for this shape

    @property
    def quality(self) -> float:
        """1 for a perfect explanation, and 0 or less for a useless one."""
        return self.agreement - self.spill + TRUST * math.log(self.vote)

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
        if best and best.quality > 0.95 + TRUST * math.log(vote):
            break
        if shape in SHAPES:
            models = [fit.faces for fit in starts if fit.shape == shape]
            fit = fit_shape(surface, sample, shape, models)
        else:
            box = bounding_box(sample.points)
            fit = Fit(sample, shape, box, box, UNMODELLED + 0.2 * vote, 0.0) if vote > 0.2 else None
        if fit and (fit := replace(fit, vote=vote)).quality > (best.quality if best else 0):
            best = fit
    return best


def fit_shape(
    surface: Surface, sample: Sample, shape: str, starts: Sequence[np.ndarray] = ()
) -> Fit | None:
    """Return the best primitive of one shape, from the given models or from fresh guesses."""
    points, tolerance, best = sample.points, sample.tolerance, None
    for start in (*starts, *guesses(SHAPES.index(shape), points, sample.normals)):
        faces = distance.refine(start, points, tolerance, 7)
        # A face too thin to show its normal still shows as points inside the open model.
        for inside in (tolerance, np.inf)[: 1 if shape in ("cone", "sphere") else 2]:
            model = distance.closed(faces, points, tolerance, inside)
            agreement = distance.agreement(model, points, tolerance)
            if agreement > (best.quality + 0.01 if best else 0.2) and is_plausible(model):
                through = distance.seen_through(
                    model, sample.pixels, surface.rays, surface.depth, sample.pitch, 2 * tolerance
                )
                fit = Fit(sample, shape, faces, model, agreement, through / len(sample.pixels))
                best = fit if best is None or fit.quality > best.quality else best
        if best and best.quality > GOOD:
            break
    return best


def is_plausible(model: np.ndarray) -> bool:
    """Say whether a closed model is a proper solid of a size that a part can have."""
    radius, taper, kind = model[ROUND].tolist()
    lengths = (model[HIGH] - model[LOW]).tolist()
    if kind == CONE:
        base = radius - taper * model[LOW, 2]
        lengths = [2 * base, base / taper] if 0.08 < taper < 3 else [0]
    elif kind != BOX:
        lengths = [2 * radius, 2 * radius if kind == distance.SPHERE else lengths[2]]
    return all(0 < length < LARGEST for length in lengths)


def bounding_box(points: np.ndarray) -> np.ndarray:
    """Return the box round some points that lies along their principal axes, as a model."""
    middle = points.mean(axis=0)
    axes = np.linalg.eigh((points - middle).T @ (points - middle))[1].T.copy()
    axes[0] *= np.sign(np.linalg.det(axes))
    model = distance.open_model(BOX, axes, middle, 0.0, 0.0)
    along = (points - middle) @ axes.T
    model[LOW], model[HIGH] = along.min(axis=0), along.max(axis=0)
    return model
