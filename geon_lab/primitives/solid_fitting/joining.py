"""Mend the segments: cut what is two things, and join the pieces of something half hidden."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from geon_lab.geometry.planes import principal_axes
from geon_lab.primitives.solid_fitting.fitting import Fit, fit_shape, ways_apart
from geon_lab.primitives.solid_fitting.frame import Frame, Region
from geon_lab.primitives.solid_fitting.judges import Evidence
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.model import Model, nearest_faces, residuals
from geon_lab.primitives.solid_fitting.naming import (
    FEW_STARTS,
    FEWEST_PIXELS,
    Candidate,
    Namer,
    log_odds,
)
from geon_lab.primitives.solid_fitting.segmenting import KINDS
from geon_lab.primitives.solid_fitting.shapes import FITTED

# A pair is worth a fit if the segmenter's links between the two say "one thing" this often,
LINKED = 0.2
# or if this share of the smaller one lies on the larger one's faces, continued,
IN_LINE = 0.6
DRIFT = 0.1  # metres that a fitted face may be out, for each metre that it is continued
SURE = 0.9  # a piece this confident of another shape continues nothing
WIDEST_GAP = 0.25  # metres: and no farther off than this
ONE_THING = 1 / 3  # the chance from which a pair is joined; at ½, real things stay in pieces
GAP_SAMPLES = 20  # pixels that are looked at between two pieces
MOST_TRIALS = 10  # for each piece, on average: it bounds the time, and real frames need far fewer

# A cut is tried on a region of this many pixels that looks like a part, but fits its solid poorly.
PIXELS, CONFIDENCE, POOR_INLIERS = 400, 0.15, 0.8
SECOND_SHAPE = 0.08  # and to which the segmenter gives this probability of a second shape
END_SHARE = 0.38  # of its points, at either end of its length, from which the two solids start
GOOD_INLIERS = 0.65  # each end must fit this well, or the trial is given up
OVERRUN_PENALTY = 0.1  # a solid claims a pixel less readily the farther it must be lengthened


class Trial(NamedTuple):
    """Two candidates, the one that they would make, and the evidence that they should."""

    pair: tuple[Candidate, Candidate]
    union: Candidate
    evidence: Evidence


def join_pieces(namer: Namer, candidates: list[Candidate]) -> tuple[list[Candidate], list[Trial]]:
    """Return the candidates after joining, and every trial that was made."""
    trials: list[Trial] = []
    seen: set[tuple[Candidate, Candidate]] = set()
    most_trials = MOST_TRIALS * len(candidates)
    while True:
        for trial in _trials(namer, candidates, seen):
            trials.append(trial)
            if len(trials) > most_trials:
                return candidates, trials
            if chance_of_one_thing(namer, trial) > ONE_THING:
                candidates = [trial.union, *(c for c in candidates if c not in trial.pair)]
                break
        else:
            return candidates, trials


def _trials(
    namer: Namer, candidates: list[Candidate], seen: set[tuple[Candidate, Candidate]]
) -> Iterator[Trial]:
    """Try the likely pairs that are not yet in ``seen``, those with a large piece first."""
    ordered = sorted(candidates, key=lambda candidate: -len(candidate.region.pixels))
    owns = np.array([c.region.is_own for c in ordered], np.float32, ndmin=2)
    if len(ordered) < 2:
        return
    counts = owns @ namer.frame.link_counts @ owns.T
    linked = owns @ namer.frame.agreement @ owns.T / (counts + 1)
    middles = np.array([c.region.points.mean(axis=0) for c in ordered])
    apart = np.linalg.norm(middles[:, None] - middles, axis=2)
    for (i, large), (j, small) in combinations(enumerate(ordered), 2):
        if apart[i, j] > WIDEST_GAP + large.region.width or (large, small) in seen:
            continue
        seen.add((large, small))
        # The links span a ball, and a loose fit to one ball would swallow its neighbours.
        is_open = large.fit and FITTED[large.fit.shape].flat_ends
        may_continue = is_open and (small.shape == large.shape or small.confidence < SURE)
        if linked[i, j] < LINKED and not may_continue:
            continue
        if linked[i, j] > LINKED or (
            _share_on_faces(small, large) > IN_LINE and _gap_is_hidden(namer, large, small)
        ):
            union = namer.name(np.flatnonzero(owns[i] + owns[j]).tolist())
            if union.fit and ways_apart(union.fit, large.region, small.region) > 1:
                continue
            yield trial_of(large, small, union, links=(linked[i, j], counts[i, j]))


def trial_of(
    a: Candidate, b: Candidate, union: Candidate, links: tuple[float, float] | None
) -> Trial:
    """Gather the evidence on a pair.

    ``links`` is the mean probability of the segmenter's links between the two, and their count.
    It is None where the two were cut from one segment.
    """
    small, large = sorted((a, b), key=lambda candidate: len(candidate.region.pixels))
    linked, count = links or (0.5, 0)
    apart = np.linalg.norm(a.region.points.mean(axis=0) - b.region.points.mean(axis=0))
    spacing = math.log(apart / union.region.width + 0.01)
    evidence = {
        "between": [float(links is None), log_odds(linked), math.log1p(count), spacing],
        "in_line": [_share_on_faces(small, large)],
        "large": _about(large, union),
        "small": _about(small, union),
        "union": _about(union, union),
    }
    return Trial((large, small), union, evidence)


def chance_of_one_thing(namer: Namer, trial: Trial) -> float:
    """Ask the judge."""
    return float(namer.judges.probabilities("is_one_thing", [trial.evidence])[0])


def _share_on_faces(piece: Candidate, other: Candidate) -> float:
    if other.fit is None:
        return 0.0
    return _share_in_line(
        other.fit.faces, other.fit.model, piece.region.points, other.region.tolerance
    )


@kernel
def _share_in_line(faces: Model, model: Model, points: np.ndarray, tolerance: float) -> float:
    beyond = np.maximum(nearest_faces(model, points)[0], 0)
    return (np.abs(nearest_faces(faces, points)[0]) < 2 * tolerance + DRIFT * beyond).mean()


def _gap_is_hidden(namer: Namer, a: Candidate, b: Candidate) -> bool:
    """Say whether the camera saw nothing behind the line between two regions. It saves a fit."""
    depth = namer.frame.surface.depth
    ends = [np.divmod(c.region.inner[len(c.region.inner) // 2], depth.shape[1]) for c in (a, b)]
    seen = depth[*np.linspace(np.array(ends[0]), np.array(ends[1]), GAP_SAMPLES).astype(int).T]
    line = 1 / np.linspace(1 / seen[0], 1 / seen[-1], len(seen))
    return int(np.count_nonzero(seen > line + 3 * a.region.tolerance)) <= 1  # one may be noise


def _about(candidate: Candidate, union: Candidate) -> list[float]:
    fit, region = candidate.fit, candidate.region
    explained = _share_on_faces(candidate, union)
    return [
        log_odds(candidate.confidence),
        float(candidate.shape == union.shape),
        math.log(len(region.pixels)),
        explained,
        *((fit.inliers, *fit.sight) if fit else (0.0, 0.0, 0.0, 0.0)),
        *region.outline.tolist(),
    ]


def split_segments(
    namer: Namer, candidates: list[Candidate]
) -> tuple[list[Candidate], list[Trial]]:
    """Cut what has no crease, such as a cone on a can of its width. Also return every trial."""
    frame, result, trials = namer.frame, [], []
    for whole in candidates:
        is_poor = whole.fit and whole.fit.inliers < POOR_INLIERS and whole.confidence > CONFIDENCE
        is_worth_it = (
            is_poor
            and len(whole.region.pixels) > PIXELS
            and np.sort(frame.kinds(whole.region.is_own)[1:-1])[-2] > SECOND_SHAPE
        )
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
    fits = [fit_shape(frame.views, region, KINDS[k], FEW_STARTS + 2) for k in likeliest]
    return max(filter(None, fits), key=lambda fit: fit.score, default=None)
