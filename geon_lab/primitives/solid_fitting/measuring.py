"""Give each part its final sizes, hidden sides included, and say how wrong each may be."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from geon_lab.geometry.planes import Plane
from geon_lab.primitives.solid_fitting.bodies import POINTS, Body, Bounds, shares
from geon_lab.primitives.solid_fitting.fitting import FLAT, LARGEST, with_ends
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.model import (
    FREE,
    HIGH,
    LOW,
    UPRIGHT,
    Model,
    near_pairs,
    nearest_faces,
    noise_along_normals,
    refine,
    residuals,
)
from geon_lab.primitives.solid_fitting.shapes import COMPASS, FITTED, bounding_box
from geon_lab.primitives.solid_fitting.views import View, clearance, probes_in

STRAY_SHARE = 1 / 60  # of the points at either end, which do not set the size
# Among this many sightings, a lone one that adds under this share of a length has strayed.
MANY_SIGHTINGS, STRAY_LENGTH = 4, 0.3
TAKEN = 0.35  # of an end that one sighting adds; with more in air or in another part, it is cut off
SIZE_PRECISION = 0.015  # metres: a size that may be further out than this is called guessed

# An unseen end is pushed outwards by these steps, in metres, until something stops it.
REACHES = np.append(-0.004, np.geomspace(0.008, LARGEST, 26) - 0.008)
ACROSS = np.linspace(-1, 1, 5)  # where its probes lie, each way across it
ASKEW = 0.04  # radians by which a solid may be turned wrongly, so the probes draw in as they go
SEEN_THROUGH = 3  # probes; noise may clear one or two
LEVEL = float(np.cos(np.radians(12)))  # an end this close to parallel can rest on the ground
SQUARE_ON = float(np.cos(np.radians(25)))  # and this close, against another part
LONGEST_DROP = 4.0  # widths: how far a hidden side is taken to reach what it rests on
BODY = 0.6  # of its width: the depth that a lone face is given, if there is room

# Even between two seen ends, a size may be out by the noise, and by a share of itself for points
# that are off the solid and for doubt of its shape. These shares make the limits hold 95% of the
# sizes of simulated things, in scenes that are never scored.
MISFIT_ERROR, DOUBT_ERROR = 0.6, 0.2
NARROWING = 0.35  # noise falls as this power of the views; it would be ½ if they were unrelated
USUAL_ERROR = 0.4  # of that allowance, which is made for the worst cases


def measured(bodies: Sequence[Body], views: Sequence[View]) -> list[Body]:
    """Give bounds to the bodies that have none."""
    rough = [body.model for body in bodies]
    is_near = near_pairs(rough, rough, margin=max((m.lengths.max() for m in rough), default=0))
    np.fill_diagonal(is_near, False)
    seen = [
        body.bounds.seen if body.bounds else _as_seen(body, [*compress(rough, near)], views)
        for body, near in zip(bodies, is_near, strict=True)
    ]
    return [
        body
        if body.bounds
        else replace(body, bounds=_bounds(body, model, [*compress(seen, near)], views))
        for body, model, near in zip(bodies, seen, is_near, strict=True)
    ]


def _as_seen(body: Body, others: list[Model], views: Sequence[View]) -> Model:
    """Fit once more, to more points, and close the solid at the part's outline."""
    cloud, fit, sightings = body.cloud, body.fit, body.sightings
    if fit is None:
        return bounding_box(np.vstack([sighting.firm for sighting in sightings]))
    faces, counts = fit.faces, shares([sighting.pixels for sighting in sightings], POINTS)
    for _ in range(2):
        steadied = [
            noise_along_normals(faces, sighting.raw[:count], sighting.eye)
            for sighting, count in zip(sightings, counts, strict=True)
        ]
        damping = UPRIGHT if fit.is_upright else FREE
        faces = refine(faces, np.concatenate(steadied), 2 * cloud.tolerance, damping)
    if not math.isclose(faces.radius, fit.faces.radius, abs_tol=2 * cloud.tolerance):
        faces = fit.faces  # with only a lid in view, least squares can run away
    ends = np.array([_ends(faces, fit.model, s.firm, cloud.tolerance) for s in sightings])
    ends = ends[np.isfinite(ends).all(axis=(1, 2))]  # a sighting may have no point on the solid
    if not len(ends):
        return fit.model
    low, high = ends[0] if len(ends) == 1 else _agreed(ends)
    if high[2] - low[2] < FLAT * cloud.tolerance and np.isfinite(faces.radius) and not faces.bulge:
        # Only a flat end is in view, and the fit has left out the pixels of its outline.
        outline = np.quantile(np.hypot(*faces.local(sightings[0].firm).T[:2]), 1 - STRAY_SHARE)
        radius = np.clip(outline + cloud.pitch / 2, faces.radius, faces.radius + cloud.pitch)
        faces = faces._replace(radius=float(radius))
    model = with_ends(faces, low, high)
    if len(ends) > 1:
        model = _trimmed(model, body, ends, others, views)
    return model if all(0 < length < LARGEST for length in model.lengths) else fit.model


def _trimmed(
    model: Model, body: Body, ends: np.ndarray, others: list[Model], views: Sequence[View]
) -> Model:
    """Draw an end in to where another sighting put it, if what lies beyond cannot be there.

    One view may have run two things together.
    """
    assert body.fit
    for end, axis in FITTED[body.fit.shape].flat_ends:
        for level in np.sort(ends[:, end, axis])[:: 1 if end == LOW else -1]:
            cut = (model.bounds[end, axis] - level) * (1 if end == HIGH else -1)
            if SIZE_PRECISION < cut < model.lengths[axis]:
                probes = probes_in(model.moved_out(1 - end, axis, cut - model.lengths[axis]), 0.0)
                is_taken = clearance(views, probes) > body.cloud.tolerance
                for other in others:
                    is_taken |= residuals(other, probes) < 0
                if is_taken.sum() > TAKEN * len(probes):
                    shorter = model.moved_out(end, axis, -cut)
                    model = with_ends(shorter, *shorter.bounds)
    return model


def _agreed(ends: np.ndarray) -> np.ndarray:
    """Average the sightings that reach each end, since the farthest alone is too far."""
    outwards = np.sort(ends * [[-1], [1]], axis=0)
    farthest = outwards[-1]
    if len(ends) >= MANY_SIGHTINGS:
        is_stray = farthest - outwards[-2] < STRAY_LENGTH * farthest.sum(axis=0)
        farthest = np.where(is_stray, outwards[-2], farthest)
    reaches_it = np.abs(outwards - farthest) <= SIZE_PRECISION
    return np.mean(outwards, axis=0, where=reaches_it) * [[-1], [1]]


@kernel
def _ends(faces: Model, rough: Model, points: np.ndarray, tolerance: float) -> np.ndarray:
    """Return where the points on some faces end along each axis, as bounds."""
    off_faces, places, _ = nearest_faces(faces, points)
    off_rough = nearest_faces(rough, points)[0]
    places = places[(np.abs(off_faces) < tolerance) | (np.abs(off_rough) < tolerance / 2)]
    ends, few = np.empty((2, 3)), int(STRAY_SHARE * len(places))
    for end, sign in (LOW, 1), (HIGH, -1):
        for k in range(3):
            outermost = np.full(3 * few + 1, np.inf)  # kept in order, by insertion
            for place in places[:, k]:
                i = len(outermost)
                while i and sign * place < outermost[i - 1]:
                    i -= 1
                    outermost[min(i + 1, 3 * few)], outermost[i] = outermost[i], sign * place
            # A few stray points must not set the size: see where the crowd of them thins out.
            edge = outermost[few] + (outermost[few] - outermost[-1]) / 2
            ends[end, k] = sign * (edge if len(places) else np.inf)
    return ends


def _bounds(body: Body, seen: Model, others: list[Model], views: Sequence[View]) -> Bounds:
    """Push each unseen end out, until it is seen through or meets the ground or another part."""
    cloud, fit, lengths = body.cloud, body.fit, seen.lengths.tolist()
    flat_ends = FITTED[fit.shape if fit else "box"].flat_ends
    ends = [end for end in flat_ends if fit is None or np.isinf(fit.faces.bounds[end])]
    if not ends:
        return Bounds(seen, seen, seen)
    probes = _pushed_out(
        seen, np.array(ends), math.hypot(cloud.pitch, cloud.tolerance)
    )  # (ends, reaches, probes, 3)
    is_clear = clearance(views, probes.reshape(-1, 3)).reshape(probes.shape[:3]) > cloud.tolerance
    # Where the solid itself was seen through, it is too wide, and that says nothing of its length.
    is_sound = ~is_clear[:, :1] | (is_clear[:, :1].mean(axis=2, keepdims=True) > 0.5)
    is_stopped = (is_clear & is_sound).sum(axis=2) >= SEEN_THROUGH
    is_stopped[:, :-2] &= is_stopped[:, 1:-1] & is_stopped[:, 2:]  # noise soon ends; air goes on
    is_stopped[:, 0] = False
    is_stopped[:, -1] = True
    likely, greatest = seen.bounds.copy(), seen.bounds.copy()
    for (end, axis), last, path in zip(ends, is_stopped.argmax(axis=1), probes, strict=True):
        sign, length = (1 if end == HIGH else -1), lengths[axis]
        width = min(lengths[axis - 1], lengths[axis - 2])
        room, reach = min(REACHES[last], LARGEST - length), 0.0
        stop, rests = _first_contact(
            path[: last + 2], seen.outward(end, axis), cloud.ground, others
        )
        if fit and length < FLAT * cloud.tolerance and np.isfinite(fit.faces.bounds[1 - end, axis]):
            reach = max(min(BODY * width - length, room / 2, stop), 0)  # a lone face has a body
        if stop < room + cloud.tolerance:
            room = max(stop, 0)
            is_in_reach = max(-1.5 * cloud.tolerance, -length / 2) < stop
            if fit and rests and is_in_reach and stop < LONGEST_DROP * max(width, length / 2):
                reach = stop
        likely[end, axis] += sign * reach
        greatest[end, axis] += sign * room
    # A longer cone is wider too.
    return Bounds(seen, *(with_ends(seen._replace(bounds=b), *b) for b in (likely, greatest)))


@kernel
def _pushed_out(model: Model, ends: np.ndarray, margin: float) -> np.ndarray:
    """Return probes across each (end, axis) at each of `REACHES`, ``margin`` inside the sides."""
    probes, place = np.empty((len(ends), len(REACHES), len(ACROSS) ** 2, 3)), np.empty(3)
    middle = (model.bounds[HIGH] + model.bounds[LOW]) / 2
    half = model.bounds[HIGH] - middle
    for e, (end, axis) in enumerate(ends):
        for n in range(probes.shape[2]):
            u, v = ACROSS[n // len(ACROSS)], ACROSS[n % len(ACROSS)]
            if np.isfinite(model.radius):  # draw the square's corners in to a circle
                shrink = max(abs(u), abs(v)) / (np.hypot(u, v) + 1e-9)
                u, v = u * shrink, v * shrink
            for r, reach in enumerate(REACHES):
                place[axis] = model.bounds[end, axis] + (reach if end == HIGH else -reach)
                for k, share in ((axis + 1) % 3, u), ((axis + 2) % 3, v):
                    wide = half[k] + model.taper * reach
                    place[k] = middle[k] + share * max(wide - margin - ASKEW * reach, wide / 3)
                for k in range(3):
                    probes[e, r, n, k] = model.origin[k]
                    for j in range(3):
                        probes[e, r, n, k] += model.axes[k, j] * place[j]
    return probes


def _first_contact(
    path: np.ndarray, outward: np.ndarray, ground: Plane | None, others: list[Model]
) -> tuple[float, bool]:
    """Return how far an end can move before it meets something, and whether it could rest there."""
    contacts = [_contact(other, path, outward) for other in others]
    if ground and (descent := -outward @ ground.normal) > SQUARE_ON:
        heights = (path[1] - ground.point) @ ground.normal
        contacts.append((heights[len(heights) // 2] / descent, descent > LEVEL))
    return min(contacts, default=(np.inf, False))


@kernel
def _contact(other: Model, path: np.ndarray, outward: np.ndarray) -> tuple[float, bool]:
    """The same, for one other part: it must lie in the way of the end's middle."""
    distances, _, faces = nearest_faces(other, path[:, path.shape[1] // 2].copy())
    facing = np.ascontiguousarray(faces[:, :3]) @ (-outward @ other.axes)
    for r, distance in enumerate(distances):
        if distance < 0 or (r + 1 < len(distances) and distance < REACHES[r + 1] - REACHES[r]):
            if facing[r] > SQUARE_ON:
                return REACHES[r] + distance / facing[r], True
            if distance < 0 and r:
                return REACHES[r], False
    return np.inf, False


def limits(body: Body) -> tuple[dict[str, tuple[float, float]], tuple[str, ...]]:
    """Return each size's least and greatest value by its name, and the names of the guesses."""
    assert body.bounds
    (seen, model, _), cloud = body.bounds, body.cloud
    inliers = body.fit.inliers if body.fit else 0.0
    share = MISFIT_ERROR * (1 - inliers) + DOUBT_ERROR * (1 - body.confidence)
    found, guessed, views = {}, [], len({sighting.view for sighting in body.sightings})
    for name, axis in FITTED[body.fit.shape if body.fit else "box"].sizes(model).items():
        least, size, most = (float(m.bounds[HIGH, axis] - m.bounds[LOW, axis]) for m in body.bounds)
        if name == "radius" or (model.taper and body.fit):
            # What a round side does beyond its points, up to a cone's apex, is extrapolated.
            unseen = _extrapolated(seen, cloud.points, axis, cloud.pitch)
            least, most = least - unseen, most + unseen
        error = (cloud.pitch + cloud.tolerance / 2) / views**NARROWING + share * size
        if (
            max(size - least, most - size) + USUAL_ERROR * error > SIZE_PRECISION
            or body.fit is None
        ):
            guessed.append(name)
        scale = 0.5 if name == "radius" else 1.0
        found[name] = scale * max(min(least, size) - error, 0), scale * (max(most, size) + error)
    return found, tuple(guessed)


def _extrapolated(model: Model, points: np.ndarray, axis: int, pitch: float) -> float:
    """Return by how much a diameter, or a cone's height, may be out for want of points."""
    places = model.local(points)
    if axis == 2:
        return max(model.bounds[HIGH, 2] - places[:, 2].max(), 0) / 3
    span = np.ptp(places[:, :2] @ COMPASS[:, ::8], axis=0).max() + 3 * pitch
    return max(model.lengths[0] - span, 0) / 3
