"""Put a new view where it belongs: refine a pose that is given, or find one that is not."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from geon_lab.errors import InputError
from geon_lab.geometry.poses import nudged, pose_errors, pose_from, transformed
from geon_lab.primitives.solid_fitting.bodies import Body
from geon_lab.primitives.solid_fitting.frame import Frame
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.measuring import SIZE_PRECISION
from geon_lab.primitives.solid_fitting.model import Model, nearest_faces, residuals
from geon_lab.primitives.solid_fitting.naming import Candidate
from geon_lab.primitives.solid_fitting.views import View, clearance, look, seen_points

THING_POINTS, BACKGROUND_POINTS = 500, 300  # of the new view, that are brought into line
NEAREST_VIEWS = 3  # against which they are
SCALES = (0.02, 0.012, 0.007, 0.004, 0.003)  # metres at 1 m: a point farther off counts for less
FACING = 0.25  # the cosine at which a camera saw a surface too obliquely to be compared with
ALIGNED = float(np.cos(np.radians(35)))  # a point's normal must be this close to a solid's
# Where the surfaces leave it free, a pose stays as given. It weighs as much as two points, at 1 m.
GIVEN_WEIGHT = 2.0
AGREEMENT = 0.012  # metres at 1 m, within which two views show the same surface
FARTHEST_MOVE = 20.0  # metres from the nearest earlier camera; more means another unit
MOST_CONFLICTS = 0.25  # of the points, where earlier views saw nothing but air


class Scan(NamedTuple):
    """A sample of a new view, in its camera's frame. Its first ``things`` points are on things."""

    view: View
    points: np.ndarray
    normals: np.ndarray
    things: int


def scan_of(frame: Frame, candidates: Sequence[Candidate]) -> Scan:
    """Take a few points from each region, and from the background."""
    count, (points, normals) = THING_POINTS // max(len(candidates), 1) + 1, frame.background
    on_things = [candidate.region.points[:count] for candidate in candidates]
    facing = [candidate.region.normals[:count] for candidate in candidates]
    points, normals = (
        np.vstack([*some, rest[:BACKGROUND_POINTS]])
        for some, rest in ((on_things, points), (facing, normals))
    )
    return Scan(frame.views[0], points, normals, sum(map(len, on_things)))


def refined_pose(
    scan: Scan, given: np.ndarray, views: Sequence[View], parts: Sequence[Body]
) -> np.ndarray:
    """Refine a pose that is a few millimetres out, or refuse one that the images contradict."""
    advice = "A pose goes from camera (x right, y down, z forward) to world, in metres"
    if (distance := min(pose_errors(given, view.pose)[0] for view in views)) > FARTHEST_MOVE:
        raise InputError(f"this pose is {distance:.0f} m from the earlier views. {advice}")
    pose, _ = aligned(scan, given, views, parts)
    agrees, conflicts = compared(scan, pose, views, parts)
    if conflicts.sum() > max(agrees.sum(), MOST_CONFLICTS * len(conflicts)):
        raise InputError(f"at this pose the view contradicts the earlier ones. {advice}")
    return pose


def aligned(
    scan: Scan, start: np.ndarray, views: Sequence[View], parts: Sequence[Body]
) -> tuple[np.ndarray, np.ndarray]:
    """Move a scan onto the earlier surfaces, and onto the solids' far sides, by Gauss-Newton.

    Also return JᵀWJ, which says how firmly they hold each turn and shift of the camera.
    """
    nearest = sorted(views, key=lambda view: -view.pose[:3, 2] @ start[:3, 2])[:NEAREST_VIEWS]
    things = transformed(scan.points[: scan.things], start)
    nearby = [np.flatnonzero(residuals(part.model, things) < 2 * SCALES[0]) for part in parts]
    solids = [(_firm_faces(p), some) for p, some in zip(parts, nearby, strict=True) if len(some)]
    pose, moved, noise = start, np.zeros(6), np.maximum(scan.points[:, 2], 0.5)
    for scale in SCALES:
        points, normals = transformed(scan.points, pose), scan.normals @ pose[:3, :3].T
        products, scales = np.zeros((7, 7)), scale * noise
        for view in nearest:
            _onto_view(products, view, points, normals, scales, pose[:3, 3])
        for faces, some in solids:
            _onto_solid(products, faces, points[some], normals[some], scales[some], pose[:3, 3])
        products *= scale**2
        firmness = products[:6, :6]
        step = -np.linalg.solve(
            firmness + GIVEN_WEIGHT * np.eye(6), products[:6, 6] + GIVEN_WEIGHT * moved
        )
        pose, moved = nudged(pose, step), moved + step
    return pose, firmness


def _firm_faces(part: Body) -> Model:
    """Return a solid whose guessed ends are open, so that they pull no point."""
    assert part.bounds
    seen, model, greatest = part.bounds
    is_guessed = np.abs(greatest.bounds - seen.bounds) > SIZE_PRECISION
    return model._replace(bounds=np.where(is_guessed, [[-np.inf], [np.inf]], model.bounds))


@kernel
def _onto_view(
    products: np.ndarray,
    view: View,
    points: np.ndarray,
    normals: np.ndarray,
    scales: np.ndarray,
    eye: np.ndarray,
) -> None:
    clearances, pixels = look(view, points)
    others = seen_points(view, pixels)
    for i in range(len(points)):
        off = facing = distance = 0.0
        for k in range(3):
            off += normals[i, k] * (points[i, k] - others[i, k])
            facing += normals[i, k] * (view.pose[k, 3] - points[i, k])
            distance += (view.pose[k, 3] - points[i, k]) ** 2
        if facing > FACING * np.sqrt(distance) and abs(clearances[i]) < 5 * scales[i]:
            _add_point(products, points[i], normals[i], off, scales[i], eye)


@kernel
def _onto_solid(
    products: np.ndarray,
    faces: Model,
    points: np.ndarray,
    normals: np.ndarray,
    scales: np.ndarray,
    eye: np.ndarray,
) -> None:
    found, _, sides = nearest_faces(faces, points)
    outward = np.ascontiguousarray(sides[:, :3]) @ faces.axes.T
    for i, agreement in enumerate((outward * normals).sum(axis=1)):
        if agreement > ALIGNED:
            _add_point(products, points[i], outward[i], found[i], scales[i], eye)


@kernel
def _add_point(
    products: np.ndarray,
    point: np.ndarray,
    n: np.ndarray,
    off: float,
    scale: float,
    eye: np.ndarray,
) -> None:
    """Add to JᵀWJ and JᵀWd a point that lies ``off`` metres outside a surface with normal n."""
    x, y, z = point[0] - eye[0], point[1] - eye[1], point[2] - eye[2]
    # How fast it leaves the surface: p × n for a turn of the camera, n for a shift.
    row = (y * n[2] - z * n[1], z * n[0] - x * n[2], x * n[1] - y * n[0], n[0], n[1], n[2], off)
    weight = 1 / (scale + off**2 / scale) ** 2  # Geman and McClure's, over the variance
    for j in range(7):
        for k in range(7):
            products[j, k] += weight * row[j] * row[k]


def compared(
    scan: Scan, pose: np.ndarray, views: Sequence[View], parts: Sequence[Body]
) -> tuple[np.ndarray, np.ndarray]:
    """Say which points lie on earlier surfaces or solids, and which where there was only air."""
    points, reach = transformed(scan.points, pose), AGREEMENT * np.maximum(scan.points[:, 2], 0.5)
    clear = clearance(views, points)
    agrees = np.abs(clear) < reach
    for part in parts:
        off = residuals(part.model, points[: scan.things])
        agrees[: scan.things] |= np.abs(off) < reach[: scan.things] / 2
    return agrees, ~agrees & (clear > 4 * reach)


MOST_LANDMARKS = 8  # the surest parts of each side, from whose centres poses are proposed
SAME_SPOT = 0.03  # metres: a solid's centre from one view is seldom farther out
MOST_TRIALS = 6  # of the proposed poses, which are refined and compared
DISTINCT = (0.04, 3.0)  # metres and degrees, beyond either of which two poses are rivals
CONFLICT_COST = 3.0  # a point in mid-air undoes this many that agree
LEAST_SCORE = 0.3  # of the things' points
RIVAL_SHARE = 0.85  # of the best score, from which a rival leaves the pose in doubt
SLIDE = 0.25  # radians or metres along the direction that the surfaces hold least


def registered_pose(
    scan: Scan,
    sighted: Sequence[Candidate],
    views: Sequence[View],
    parts: Sequence[Body],
    ups: tuple[np.ndarray, np.ndarray] | None,
) -> np.ndarray:
    """Find a view's pose from its solids and ``ups``, its own and the world's; never guess it."""
    trials = [views[-1].pose]  # the camera may hardly have moved
    for pose in _proposed(sighted, parts, ups):
        if len(trials) <= MOST_TRIALS and all(_is_distinct(pose, other) for other in trials):
            trials.append(pose)
    poses = [aligned(scan, pose, views, parts)[0] for pose in trials]
    scores = [_score(scan, pose, views, parts) for pose in poses]
    best, firmness = aligned(scan, poses[np.argmax(scores)], views, parts)
    if (score := _score(scan, best, views, parts)) < LEAST_SCORE:
        raise InputError("this view shares too little with the earlier ones; give its `pose`")
    # A lone can looks the same from all round it, which no proposal would show.
    slid, step = best, np.linalg.eigh(firmness)[1][:, 0] * SLIDE / 8
    for _ in range(8):  # a turn about the can carries the camera round a curve
        slid, step[3:] = nudged(slid, step), Rotation.from_rotvec(step[:3]).apply(step[3:])
    poses.append(aligned(scan, slid, views, parts)[0])
    scores.append(_score(scan, poses[-1], views, parts))
    for pose, other in zip(poses, scores, strict=True):
        if other > RIVAL_SHARE * score and _is_distinct(pose, best):
            raise InputError("this view fits the earlier ones in several places; give its `pose`")
    return best


def _is_distinct(pose: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.greater(pose_errors(pose, other), DISTINCT).any())


def _score(scan: Scan, pose: np.ndarray, views: Sequence[View], parts: Sequence[Body]) -> float:
    agrees, conflicts = compared(scan, pose, views, parts)
    score = (agrees[: scan.things].sum() - CONFLICT_COST * conflicts.sum()) / max(scan.things, 1)
    if parts:  # nor may the new view see through the earlier parts
        earlier = np.vstack([part.cloud.points[:40] for part in parts])
        is_gone = look(scan.view._replace(pose=pose), earlier)[0] > 4 * AGREEMENT
        score -= CONFLICT_COST * is_gone.mean()
    return float(score)


def _proposed(
    sighted: Sequence[Candidate], parts: Sequence[Body], ups: tuple[np.ndarray, np.ndarray] | None
) -> Iterator[np.ndarray]:
    """Yield the poses that put two new solids on two old ones, or three without an up.

    Those that put most others on their like come first.
    """
    new = sorted((c for c in sighted if c.fit), key=lambda c: -c.confidence)[:MOST_LANDMARKS]
    old = sorted(parts, key=lambda part: -part.confidence)[:MOST_LANDMARKS]
    if not (new and old):
        return
    here, there = (
        np.array([c.fit.model.center for c in new]),
        np.array([p.model.center for p in old]),
    )
    is_alike = np.array([[c.shape == part.shape for part in old] for c in new])
    pairs, proposals = np.argwhere(is_alike), []
    apart = [np.linalg.norm(c[k, None] - c[k], axis=2) for c, k in zip((here, there), pairs.T)]
    goes_with = (np.abs(apart[0] - apart[1]) < SAME_SPOT) & (apart[0] * apart[1] > 0)
    for chosen in combinations(range(len(pairs)), 2 if ups else 3):
        if all(goes_with[a, b] for a, b in combinations(chosen, 2)):
            a, b = here[pairs[chosen, 0]], there[pairs[chosen, 1]]
            proposals.append(_kabsch(a, b, ups))

    def misfit(pose):
        gaps = np.linalg.norm(transformed(here, pose)[:, None] - there, axis=2)
        return np.minimum(np.where(is_alike, gaps, np.inf).min(axis=1), SAME_SPOT).sum()

    yield from sorted(proposals, key=misfit)


def _kabsch(a: np.ndarray, b: np.ndarray, ups: tuple[np.ndarray, np.ndarray] | None) -> np.ndarray:
    moments = (b - b.mean(axis=0)).T @ (a - a.mean(axis=0))
    left, _, right = np.linalg.svd(moments + (100 * np.outer(ups[1], ups[0]) if ups else 0))
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return pose_from(rotation, b.mean(axis=0) - rotation @ a.mean(axis=0))
