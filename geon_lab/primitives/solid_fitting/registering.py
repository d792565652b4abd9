"""Find the pose of a view that comes without one, or refuse to. It is never guessed."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from geon_lab.errors import InputError
from geon_lab.geometry.poses import pose_errors, pose_from, transformed
from geon_lab.libraries import open3d
from geon_lab.primitives.solid_fitting.aligning import ALIGNED, Match, Scan, aligned, matched
from geon_lab.primitives.solid_fitting.bodies import Body
from geon_lab.primitives.solid_fitting.model import residuals
from geon_lab.primitives.solid_fitting.shapes import flattest
from geon_lab.primitives.solid_fitting.surface import spread
from geon_lab.primitives.solid_fitting.views import View, seen_points

MOST_LANDMARKS = 8  # the surest solids of each side, from whose centres poses are proposed
SAME_SPOT = 0.03  # metres: a solid's centre from one view is seldom farther out
UP_WEIGHT, LAST_WEIGHT = 100.0, 1e-6  # square metres: up is all but exact, the last pose a hint
MOST_TRIALS = 6  # of the proposed poses, which are refined and compared
DISTINCT = (0.04, 3.0)  # metres and degrees, beyond either of which two poses are rivals
CONFLICT_COST = 3.0  # a point in mid-air undoes this many that agree
# Of the things' points. With under a half, real views of a shelf were placed up to 15° out.
LEAST_SCORE, SURE_SCORE = 0.5, 0.7
ICP_POINTS, ICP_ROUNDS, ICP_REACHES = 600, 6, (0.2, 0.08)  # the last are metres
FEWEST_TELLING = 0.05  # of all the points
# A rival is not ruled out by agreeing less, for it may show sides that no earlier view saw.
OTHER_SIDE = 20.0  # degrees from the best pose, beyond which it may
RIVAL_AGREEMENT, RIVAL_CONFLICTS = 0.4, 0.04  # times the best pose's, and more than the best pose's


def registered_pose(
    scan: Scan,
    sighted: Sequence[Body],
    views: Sequence[View],
    parts: Sequence[Body],
    ups: tuple[np.ndarray, np.ndarray] | None,
) -> np.ndarray:
    """Find a view's pose from the solids ``sighted`` in it and ``ups``, its own and the world's."""
    trials: list[np.ndarray] = []
    for pose in [*_proposed(sighted, parts, ups, views[-1].pose), views[-1].pose]:
        if len(trials) < MOST_TRIALS and all(_is_distinct(pose, other) for other in trials):
            trials.append(pose)
    matches = [matched(scan, pose, views, parts) for pose in trials]
    if max(map(_score, matches)) < SURE_SCORE:
        # With few solids to go by, a proposal may be too far out for `aligned`.
        for start in trials[0], views[-1].pose:
            matches.append(matched(scan, _after_icp(scan, start, views[-1]), views, parts))
    best = max(matches, key=_score)
    if _score(best) < LEAST_SCORE:
        raise InputError("this view shares too few things with the earlier ones: it needs a pose")
    # A primitive on a table looks alike from several sides, so something else must agree too.
    own_up, is_telling = ups[0] if ups else flattest(scan.normals[::-1].copy()), best.agrees.copy()
    is_telling[scan.things :] &= scan.normals[scan.things :] @ own_up < ALIGNED
    if parts:
        points = transformed(scan.points, best.pose)
        is_on = np.array([residuals(part.room, points) < SAME_SPOT / 2 for part in parts])
        main = (is_on & best.agrees).sum(axis=1).argmax()
        is_telling &= ~is_on[main]
        # So does a stack of them, which no proposal would show.
        center = parts[main].model.center
        for quarters in 1, 2, 3:
            turn = Rotation.from_rotvec(quarters * np.pi / 2 * best.pose[:3, :3] @ own_up)
            about = pose_from(turn.as_matrix(), center - turn.apply(center))
            matches.append(matched(scan, about @ best.pose, views, parts))
    # A rival may be only the best pose, not yet reached.
    rivals = (matched(scan, m.pose, views, parts) for m in matches if _is_rival(m, best))
    if is_telling.mean() < FEWEST_TELLING or any(_is_rival(match, best) for match in rivals):
        raise InputError("this view fits the earlier ones in several places: it needs a pose")
    return aligned(scan, best.pose, views, parts)


def _score(match: Match) -> float:
    return match.agreement - CONFLICT_COST * match.conflicts


def _is_rival(match: Match, best: Match) -> bool:
    is_possible = match.conflicts < best.conflicts + RIVAL_CONFLICTS
    shows_new_sides = pose_errors(match.pose, best.pose)[1] > OTHER_SIDE
    share = RIVAL_AGREEMENT * (1 if shows_new_sides else 2)
    is_likely = match.agreement > share * best.agreement
    return is_possible and is_likely and _is_distinct(match.pose, best.pose)


def _after_icp(scan: Scan, start: np.ndarray, view: View) -> np.ndarray:
    """Improve a pose by Open3D's point-to-plane ICP, from coarse to fine."""
    o3d = open3d()
    steps, vectors = o3d.pipelines.registration, o3d.utility.Vector3dVector
    earlier = seen_points(view, spread(np.flatnonzero(view.depth > 0), ICP_POINTS))
    source, target = (o3d.geometry.PointCloud(vectors(p)) for p in (earlier, scan.points))
    target.normals, inverse = vectors(scan.normals), np.linalg.inv(start)
    for reach in ICP_REACHES:
        method = steps.TransformationEstimationPointToPlane(steps.TukeyLoss(reach))
        rounds = steps.ICPConvergenceCriteria(max_iteration=ICP_ROUNDS)
        inverse = steps.registration_icp(
            source, target, reach, inverse, method, rounds
        ).transformation
    return np.linalg.inv(inverse)


def _is_distinct(pose: np.ndarray, other: np.ndarray) -> bool:
    metres, degrees = pose_errors(pose, other)
    return metres > DISTINCT[0] or degrees > DISTINCT[1]


def _proposed(
    sighted: Sequence[Body],
    parts: Sequence[Body],
    ups: tuple[np.ndarray, np.ndarray] | None,
    last: np.ndarray,
) -> list[np.ndarray]:
    """List the poses that put one or two new solids on old ones, or three if there is no up.

    What those leave free is as in the ``last`` pose. Poses that match most solids come first.
    """
    new, old = (
        sorted(some, key=lambda b: -b.confidence)[:MOST_LANDMARKS] for some in (sighted, parts)
    )
    if not (new and old):
        return []
    here, there = (np.array([body.model.center for body in some]) for some in (new, old))
    is_alike = np.array([[a.shape == b.shape for b in old] for a in new])
    rows, columns = is_alike.nonzero()
    a, b = here[rows], there[columns]  # a[k] may be b[k]
    goes_with = (np.abs(cdist(a, a) - cdist(b, b)) < SAME_SPOT) & (cdist(a, a) * cdist(b, b) > 0)
    sets = np.argwhere(np.triu(goes_with)).tolist()
    if not ups:
        sets += [[i, j, k] for i, j in sets for k in range(j, len(a)) if goes_with[[i, j], k].all()]
    sets += [[k] for k in range(len(a))]
    leaning = LAST_WEIGHT * last[:3, :3] + (UP_WEIGHT * np.outer(ups[1], ups[0]) if ups else 0)

    def misfit(pose: np.ndarray) -> float:
        gaps = np.where(is_alike, cdist(transformed(here, pose), there), np.inf)
        return np.minimum(gaps.min(axis=1), SAME_SPOT).sum()

    return sorted((_kabsch(a[chosen], b[chosen], leaning) for chosen in sets), key=misfit)


def _kabsch(a: np.ndarray, b: np.ndarray, leaning: np.ndarray) -> np.ndarray:
    """Return the pose that takes some points nearest to others; ``leaning`` adds to Σ b aᵀ."""
    left, _, right = np.linalg.svd((b - b.mean(axis=0)).T @ (a - a.mean(axis=0)) + leaning)
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return pose_from(rotation, b.mean(axis=0) - rotation @ a.mean(axis=0))
