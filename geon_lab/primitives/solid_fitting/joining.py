"""Join the regions that are pieces of one thing, such as the two ends of something half hidden."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from geon_lab.primitives.solid_fitting.evidence import log_odds
from geon_lab.primitives.solid_fitting.model import residuals
from geon_lab.primitives.solid_fitting.naming import Candidate, Namer

# A pair is worth a fit if the segmenter's links between the two say "one thing" this often,
LINKED = 0.2
# or if this share of the smaller one lies on the larger one's faces, continued,
IN_LINE = 0.6
DRIFT = 0.1  # metres that a fitted face may be out, for each metre that it is continued
SURE = 0.9  # a piece this confident of another shape continues nothing
WIDEST_GAP = 0.25  # metres: and no farther off than this
ONE_THING = 1 / 3  # the chance from which a pair is joined; at ½, real things stay in pieces
GAP_SAMPLES = 20  # pixels that are looked at between two pieces
MOST_TRIALS = 60  # bounds the time that a frame takes; later pairs stay two parts


class Trial(NamedTuple):
    """Two candidates, the one that they would make, and the evidence that they should."""

    pair: tuple[Candidate, Candidate]
    union: Candidate
    evidence: list[float]


def join_pieces(namer: Namer, candidates: list[Candidate]) -> tuple[list[Candidate], list[Trial]]:
    """Return the candidates after joining, and every trial that was made."""
    trials: list[Trial] = []
    seen: set[tuple[Candidate, Candidate]] = set()
    while True:
        for trial in _trials(namer, candidates, seen):
            trials.append(trial)
            if len(trials) > MOST_TRIALS:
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
        may_continue = large.fit and (small.shape == large.shape or small.confidence < SURE)
        if linked[i, j] < LINKED and not may_continue:
            continue
        if linked[i, j] > LINKED or (
            _share_on_faces(small, large) > IN_LINE and _gap_is_hidden(namer, large, small)
        ):
            union = namer.name(np.flatnonzero(owns[i] + owns[j]).tolist())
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
    between = [float(links is None), log_odds(linked), math.log1p(count), spacing]
    about = [value for candidate in (large, small, union) for value in _about(candidate, union)]
    return Trial((large, small), union, [*between, _share_on_faces(small, large), *about])


def chance_of_one_thing(namer: Namer, trial: Trial) -> float:
    """Ask the judge."""
    return float(namer.judges.probabilities("is_one_thing", [trial.evidence])[0])


def _share_on_faces(piece: Candidate, other: Candidate) -> float:
    if other.fit is None:
        return 0.0
    off = np.abs(residuals(other.fit.faces, piece.region.points))
    beyond = np.maximum(residuals(other.fit.model, piece.region.points), 0)
    return np.count_nonzero(off < 2 * other.region.tolerance + DRIFT * beyond) / len(off)


def _gap_is_hidden(namer: Namer, a: Candidate, b: Candidate) -> bool:
    """Say whether the camera saw nothing behind the line from one region to the other."""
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
