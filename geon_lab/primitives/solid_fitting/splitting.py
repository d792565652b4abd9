"""Cut in two a segment that is two things with no crease between: a cone on a can of its width."""

from dataclasses import replace

import numpy as np

from geon_lab.geometry.planes import principal_axes
from geon_lab.primitives.solid_fitting.fitting import Fit, fit_shape
from geon_lab.primitives.solid_fitting.frame import Frame, Region
from geon_lab.primitives.solid_fitting.joining import Trial, chance_of_one_thing, trial_of
from geon_lab.primitives.solid_fitting.model import residuals
from geon_lab.primitives.solid_fitting.naming import FEW_STARTS, FEWEST_PIXELS, Candidate, Namer
from geon_lab.primitives.solid_fitting.segmenter import KINDS

# A cut is tried on a region of this many pixels that looks like a part, but fits its solid poorly.
PIXELS, CONFIDENCE, POOR_INLIERS = 400, 0.15, 0.8
END_SHARE = 0.38  # of its points, at either end of its length, from which the two solids start
GOOD_INLIERS = 0.65  # each end must fit this well, or the trial is given up
OVERRUN_PENALTY = 0.1  # a solid claims a pixel less readily the farther it must be lengthened


def split_segments(
    namer: Namer, candidates: list[Candidate]
) -> tuple[list[Candidate], list[Trial]]:
    """Return the candidates after cutting, and every trial that was made. Each is one segment."""
    frame, result, trials = namer.frame, [], []
    for whole in candidates:
        is_poor = whole.fit and whole.fit.inliers < POOR_INLIERS and whole.confidence > CONFIDENCE
        is_worth_it = is_poor and len(whole.region.pixels) > PIXELS and frame.spare_numbers
        second = _second_half(frame, whole.region) if is_worth_it else None
        if second is None:
            result.append(whole)
            continue
        number, spare = int(whole.region.is_own.argmax()), frame.spare_numbers[-1]
        frame.renumber(second, number, spare)
        trial = trial_of(namer.name([number]), namer.name([spare]), whole, links=None)
        trials.append(trial)
        if chance_of_one_thing(namer, trial) > 0.5:
            frame.renumber(second, spare, number)
            result.append(whole)
        else:
            frame.spare_numbers.pop()
            result += trial.pair
    return result, trials


def _second_half(frame: Frame, region: Region) -> np.ndarray | None:
    """Fit a solid to each end of a region, and return the pixels that are nearer to the second."""
    order = np.argsort(region.points @ principal_axes(region.points)[2])
    count, points, gaps = round(END_SHARE * len(order)), frame.surface.points(region.pixels), []
    for end in np.sort(order[:count]), np.sort(order[-count:]):
        fit = _best_fit(
            frame, replace(region, points=region.points[end], normals=region.normals[end])
        )
        if fit is None or fit.inliers < GOOD_INLIERS:
            return None
        overrun = np.maximum(residuals(fit.model, points), 0)
        gaps.append(np.abs(residuals(fit.faces, points)) + OVERRUN_PENALTY * overrun)
    second = region.pixels[gaps[1] < gaps[0]]
    return second if FEWEST_PIXELS <= len(second) <= len(points) - FEWEST_PIXELS else None


def _best_fit(frame: Frame, region: Region) -> Fit | None:
    """Try the two shapes that the segmenter saw most of."""
    likeliest = 1 + np.argsort(-frame.kinds(region.is_own)[1:-1])[:2]
    fits = [fit_shape(frame, region, KINDS[k], FEW_STARTS + 1) for k in likeliest]
    return max(filter(None, fits), key=lambda fit: fit.score, default=None)
