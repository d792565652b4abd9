"""Tell the sizes that the image shows from those that are guesses."""

import math

import numpy as np

from geon_lab.primitives.solid_fitting.evidence import log_odds
from geon_lab.primitives.solid_fitting.fitting import Fit
from geon_lab.primitives.solid_fitting.frame import Frame, Region
from geon_lab.primitives.solid_fitting.judges import Judges
from geon_lab.primitives.solid_fitting.measuring import LEVEL, SIZE_PRECISION, Measured, slab
from geon_lab.primitives.solid_fitting.model import HIGH, LOW, extent
from geon_lab.primitives.solid_fitting.naming import Candidate
from geon_lab.primitives.solid_fitting.shapes import FITTED

SURE_SIZE = 0.9  # a size that is less likely than this to be right is called guessed
WIDEST_SPAN = 1.5  # of a size: points that reach further are outliers, however far


def guessed_sizes(judges: Judges, evidence: dict[str, list[float]]) -> tuple[str, ...]:
    """Return the names of the sizes that the judge doubts."""
    sureness = judges.probabilities("is_measured", list(evidence.values()))
    return tuple(name for name, sure in zip(evidence, sureness, strict=True) if sure < SURE_SIZE)


def size_evidence(frame: Frame, part: Candidate, measured: Measured) -> dict[str, list[float]]:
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
        evidence[name] = [*about_part, float(name == "radius"), *length, span, *near, *far]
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
        *frame.sight(region, slab(model, end, axis, SIZE_PRECISION)),  # could it hide more?
    ]
