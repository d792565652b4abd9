"""What the judge of parts is told about a region and a fit. The judges depend on this order."""

import math

import numpy as np

from geon_lab.primitives.solid_fitting.fitting import Fit
from geon_lab.primitives.solid_fitting.frame import Frame, Region
from geon_lab.primitives.solid_fitting.segmenter import KINDS

LEAST_PROBABILITY = 0.005  # keeps log odds finite
CERTAIN = 8  # log odds beyond which the segmenter tells us nothing more
FEW_LINKS = 3  # added to a count of links, so that one or two of them prove little
LONE_LEAD = 0.3  # the lead in score of a fit that had no rival


def log_odds(probability: float) -> float:
    """Return ln(p / (1 − p)), kept finite."""
    return math.log((probability + LEAST_PROBABILITY) / (1 - probability + LEAST_PROBABILITY))


def about_region(
    frame: Frame, region: Region, kinds: dict[str, float], votes: dict[str, float], exposed: float
) -> list[float]:
    """Return the evidence that all of a region's fits share."""
    own, ground = region.is_own, region.ground
    links_out = frame.link_counts[own][:, ~own].sum(axis=0)
    ties = frame.agreement[own][:, ~own].sum(axis=0)  # to each other segment
    heights = (region.points - ground.point) @ ground.normal if ground else np.ones(1)
    return [
        # What the networks think of its being no part.
        *map(log_odds, (kinds["background"], kinds["other"], votes.get("background", 0))),
        # How well it was seen.
        *map(math.log, (len(region.pixels), region.pitch, region.tolerance / region.width)),
        *region.outline.tolist(),
        float(np.minimum(frame.opinions.is_thing.ravel()[region.inner], CERTAIN).mean()),
        # Whether it is only a piece of something.
        float((ties / (links_out + FEW_LINKS)).max()),
        log_odds(float(ties.sum() / (ties.sum() + len(region.pixels)))),
        # Whether it stands on anything, and whether it is a face with no room for a body.
        *np.tanh(np.array([heights.min(), heights.max()]) / region.width).tolist(),
        math.sqrt(exposed),
    ]


def about_fit(
    region: Region, fit: Fit, fits: list[Fit], kinds: dict[str, float], votes: dict[str, float]
) -> list[float]:
    """Return the evidence on one of a region's ``fits``."""
    rival_score = max([0, *(other.score for other in fits if other is not fit)])
    return [
        # Its shape, what the networks think of that, and how well it fits.
        *(float(fit.shape == kind) for kind in KINDS[1:-1]),
        *map(log_odds, (kinds.get(fit.shape, kinds["other"]), votes[fit.shape], fit.inliers)),
        *fit.sight,
        math.sqrt(fit.sight.empty),
        max(fit.score, 0) - rival_score if len(fits) > 1 else LONE_LEAD,
        # Its pose and proportions.
        float(fit.is_upright),
        *np.log(np.sort(fit.model.lengths) / region.width).tolist(),
    ]
