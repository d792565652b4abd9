"""Refine a new view's pose, by moving its points onto the surfaces and solids seen earlier."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.poses import nudged, pose_errors, transformed
from geon_lab.primitives.solid_fitting.bodies import Body, shares
from geon_lab.primitives.solid_fitting.frame import Frame
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.measuring import SIZE_PRECISION
from geon_lab.primitives.solid_fitting.model import Model, nearest_faces, residuals
from geon_lab.primitives.solid_fitting.naming import Candidate
from geon_lab.primitives.solid_fitting.views import View, clearance, look, seen_points

THING_POINTS, BACKGROUND_POINTS = 500, 300  # of the new view, that are brought into line
NEAREST_VIEWS = 3  # against which they are
SCALES = (0.04, 0.02, 0.01, 0.005, 0.003)  # metres at 1 m: a point farther off counts for less
FACING = 0.25  # the cosine at which a camera saw a surface too obliquely to be compared with
ALIGNED = float(np.cos(np.radians(35)))  # a point's normal must be this close to a solid's
# Where the surfaces leave it free, a pose stays as given. It weighs as much as two points, at 1 m.
GIVEN_WEIGHT = 2.0
AGREEMENT = 0.012  # metres at 1 m, within which two views show the same surface
AIR = 3.0  # times that: a camera which saw so far behind a point saw through it
FARTHEST_MOVE = 20.0  # metres from the nearest earlier camera; more means another unit
FAIR_AGREEMENT = 0.5  # of the things' points
FLIP = np.diag([1.0, -1.0, -1.0, 1.0])  # to a camera with y up, that looks along −z
MOST_CONFLICTS = 0.2  # of the points; fewer may be a thing that was moved


class Scan(NamedTuple):
    """A sample of a new view, in its camera's frame. Its first ``things`` points are on things."""

    view: View
    points: np.ndarray
    normals: np.ndarray
    things: int


def scan_of(frame: Frame, candidates: Sequence[Candidate]) -> Scan:
    """Take a few points from each region, and from the background."""
    regions, (points, normals) = [candidate.region for candidate in candidates], frame.background
    counts = shares([len(region.pixels) for region in regions], THING_POINTS)
    on_things = [region.points[:n] for region, n in zip(regions, counts, strict=True)]
    facing = [region.normals[:n] for region, n in zip(regions, counts, strict=True)]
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
    pose, _, agreement, conflicts = matched(scan, given, views, parts)
    if conflicts > max(agreement, MOST_CONFLICTS):
        raise InputError(f"at this pose the view contradicts the earlier ones. {advice}")
    if agreement < FAIR_AGREEMENT / 2:  # it may show another place, or all poses may be misread
        last, invert = views[-1].pose, np.linalg.inv
        meanings = {
            "the inverses": last @ invert(given),
            "OpenGL's": FLIP @ invert(last) @ given @ FLIP,
        }
        for name, move in meanings.items():
            other = matched(scan, last @ move, views, parts)
            if other.agreement - other.conflicts > FAIR_AGREEMENT:
                raise InputError(f"the views fit only if these poses are {name}. {advice}")
    return pose


def aligned(
    scan: Scan, start: np.ndarray, views: Sequence[View], parts: Sequence[Body]
) -> np.ndarray:
    """Move a scan onto the earlier surfaces, and onto the solids' far sides, by Gauss-Newton."""
    nearest = sorted(views, key=lambda view: -view.pose[:3, 2] @ start[:3, 2])[:NEAREST_VIEWS]
    things = transformed(scan.points[: scan.things], start)
    nearby = [np.flatnonzero(residuals(part.model, things) < SCALES[0]) for part in parts]
    solids = [
        (p.model, _is_firm(p), some) for p, some in zip(parts, nearby, strict=True) if len(some)
    ]
    pose, moved, noise = start, np.zeros(6), np.maximum(scan.points[:, 2], 0.5)
    for scale in SCALES:
        points, normals = transformed(scan.points, pose), scan.normals @ pose[:3, :3].T
        products, scales = np.zeros((7, 7)), scale * noise
        for view in nearest:
            _onto_view(products, view, points, normals, scales, pose[:3, 3])
        for model, is_firm, some in solids:
            near = points[some], normals[some], scales[some]
            _onto_solid(products, model, is_firm, *near, pose[:3, 3])
        products *= scale**2
        step = -np.linalg.solve(
            products[:6, :6] + GIVEN_WEIGHT * np.eye(6), products[:6, 6] + GIVEN_WEIGHT * moved
        )
        pose, moved = nudged(pose, step), moved + step
    return pose


def _is_firm(part: Body) -> np.ndarray:
    """Say which ends of a solid are known. One that is guessed must pull no point."""
    assert part.bounds
    return np.abs(part.bounds.greatest.bounds - part.bounds.seen.bounds) < SIZE_PRECISION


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
    model: Model,
    is_firm: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    scales: np.ndarray,
    eye: np.ndarray,
) -> None:
    found, _, sides = nearest_faces(model, points)
    outward = np.ascontiguousarray(sides[:, :3]) @ model.axes.T
    for i, agreement in enumerate((outward * normals).sum(axis=1)):
        axis = np.abs(sides[i, :3]).argmax()
        if agreement > ALIGNED and (sides[i, 3] or is_firm[int(sides[i, axis] > 0), axis]):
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


class Match(NamedTuple):
    """How well a scan fits the earlier views at some pose."""

    pose: np.ndarray
    agrees: np.ndarray  # which of its points lie on an earlier surface or solid
    agreement: float  # the share of its things' points that do
    conflicts: float  # the share of points, its own or earlier, that the other side sees through


def matched(scan: Scan, start: np.ndarray, views: Sequence[View], parts: Sequence[Body]) -> Match:
    """Align a scan from a start, and compare it with the earlier views there."""
    pose = aligned(scan, start, views, parts)
    points, reach = transformed(scan.points, pose), AGREEMENT * np.maximum(scan.points[:, 2], 0.5)
    agrees = np.any([np.abs(look(view, points)[0]) < reach for view in views], axis=0)
    things = slice(scan.things)
    for part in parts:
        agrees[things] |= np.abs(residuals(part.model, points[things])) < reach[things] / 2
    # Just under the surface, since a point on an outline may seem to be on either side of it.
    under = points - reach[:, None] * scan.normals @ pose[:3, :3].T
    is_in_air = ~agrees & (clearance(views, under) > AIR * reach)
    earlier = [(part.cloud.points - AGREEMENT * part.cloud.normals)[:40] for part in parts]
    clear = look(scan.view._replace(pose=pose), np.vstack([points[:0], *earlier]))[0]
    masks = agrees[things], is_in_air, clear > AIR * AGREEMENT
    agreement, in_air, gone = (mask.sum() / max(len(mask), 1) for mask in masks)
    return Match(pose, agrees, agreement, (in_air + gone) / 2)
