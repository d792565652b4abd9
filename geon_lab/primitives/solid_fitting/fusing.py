"""Add a view's bodies to those of earlier views: merge what is one thing, and drop what is not."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from geon_lab.geometry.poses import pose_from
from geon_lab.primitives.solid_fitting.bodies import Body, Sighting, body_of
from geon_lab.primitives.solid_fitting.fitting import Cloud, Fit, fit_shape, stood_up, ways_apart
from geon_lab.primitives.solid_fitting.model import SHIFTING, Model, near_pairs, refine, residuals
from geon_lab.primitives.solid_fitting.shapes import FITTED
from geon_lab.primitives.solid_fitting.views import View, look

MOST_SIGHTINGS = 8  # of a body; with the views that are kept, it bounds the cost of another view
IN_ROOM = 0.35  # of its points: a body with more of them where another may be could be that one
KEPT_INLIERS = 0.7  # of what its own solid explains of each body, a joint solid must explain
RENAMING = 0.25  # and this much more, times the body's confidence, if that has another shape
VOTE = 0.2  # inliers that a sure sighting's word for a shape is worth
FEWEST_INLIERS = 0.45  # and at least this share of its points
MOST_EMPTY = 0.12  # of a joint solid that may have been seen through, by noise
SEEN_THROUGH = 0.2  # of a solid: with more of it seen through, the thing is not there
SAME_PLACE = 0.5  # of its points: a body with more of them inside another cannot be there too
LONGEST_SHIFT, CLEAR_GAIN = 4.0, 0.15  # tolerances; and the share of points that it must bring on
NAMED = 0.3  # the confidence that a piece needs, to be joined across a gap
FORGOTTEN = 0.05  # the confidence below which a body is not even remembered


class Names(NamedTuple):
    """What a view called its pixels: their segments, and each segment's shape and confidence."""

    segments: np.ndarray
    named: Mapping[int, tuple[str | None, float]]


def fused(
    earlier: Sequence[Body],
    sighted: Sequence[Body],
    views: Sequence[View],
    names: Sequence[Names],
    least_confidence: float,
) -> list[Body]:
    """Return the bodies after the last of ``views``, in which some were ``sighted``.

    Those that it changed have lost their bounds, and are to be measured again.
    """
    earlier = [body for old in earlier for body in _survivors(old, views)]
    known = {body: body for body in earlier}  # from each as it was, with its room, to what it is
    new = []
    is_near = near_pairs([body.model for body in sighted], [body.room for body in earlier], 0.0)
    for body, near in zip(sighted, is_near, strict=True):
        overlaps = {
            old: _overlap(body, old, (body.model, old.room))
            for old in np.array(earlier)[near]
            if old in known
        }
        host = None
        for old in sorted(overlaps, key=overlaps.__getitem__, reverse=True):
            if overlaps[old] > IN_ROOM and (union := _merged(known[old], body, views)):
                # One sighting may show that two earlier bodies are pieces of one thing.
                known.pop(host, None) if host else None
                known[old], body, host = union, union, old
        is_new = host is None and body.shape and body.confidence >= least_confidence
        if is_new and not (views[1:] and _is_seen_through(body, views)):
            new.append(body)
    bodies = [_polled(body, views[-1:], names[-1:]) for body in known.values()]
    bodies += [_polled(body, views[:-1], names[:-1]) for body in new]
    bodies = [body for body in bodies if body.confidence > FORGOTTEN or not views[1:]]
    return _without_rivals(bodies) if earlier else bodies


def _survivors(body: Body, views: Sequence[View]) -> list[Body]:
    """A solid that was seen through may have been several things, so ask again of each sighting."""
    if not _is_seen_through(body, views):
        return [body]
    named = [s for s in body.sightings if s.shape and s.confidence > NAMED]
    pieces = [body_of(sighting) for sighting in sorted(named, key=lambda s: -s.pixels)]
    pieces = [piece for piece in pieces if not _is_seen_through(piece, views)]
    return [replace(piece, id=0 if k else body.id) for k, piece in enumerate(pieces)]


def _overlap(a: Body, b: Body, solids: tuple[Model, Model]) -> float:
    """Return the larger share of either's points that lies in the other's solid."""
    return max(
        np.count_nonzero(residuals(solid, cloud.points) < cloud.tolerance) / len(cloud.points)
        for cloud, solid in zip((b.cloud, a.cloud), solids, strict=True)
    )


def _share_on(model: Model, cloud: Cloud) -> float:
    # Two views never agree quite as well as one does with itself.
    errors = residuals(model, cloud.points) / (1.5 * cloud.tolerance)
    return float(np.maximum(1 - errors * errors, 0).sum()) / len(errors)


def _merged(old: Body, new: Body, views: Sequence[View]) -> Body | None:
    """Return the two as one body, if one solid explains both and was not seen through."""
    ids, new = [body.id for body in (old, new) if body.id], _shifted_onto(old, new)
    sightings = _most_varied((*old.sightings, *new.sightings))
    union = replace(old, sightings=sightings, bounds=None, id=min(ids, default=0))
    if old.fit is None:  # a taught shape has no surface to check
        return union if new.shape == old.shape else None
    if new.shape and new.shape not in FITTED:
        return None
    # The evidence settles a conflict of shapes: each is fitted to the points of both.
    earlier = {body.fit.shape: body.fit for body in (new, old) if body.fit}
    fits = [fit_shape(views, union.cloud, shape, earlier=fit) for shape, fit in earlier.items()]
    said = {body.shape: VOTE * body.confidence for body in (new, old)}
    best = max(filter(None, fits), key=lambda fit: fit.score + said.get(fit.shape, 0), default=None)
    if best is None or not all(_explains(best, body) for body in (old, new)):
        return None
    shorter = min(old.cloud.length, new.cloud.length)
    may_bridge = new.confidence > NAMED and not ways_apart(best, old.cloud, new.cloud, shorter)
    if ways_apart(best, old.cloud, new.cloud) > may_bridge:
        return None
    return replace(union, shape=best.shape, fit=stood_up(views, union.cloud, best))


def _shifted_onto(old: Body, new: Body) -> Body:
    """Real cameras bend a scene, so a pose that suits the whole may leave one thing out of line."""
    if old.fit is None or len(new.sightings) > 1:
        return new
    faces, cloud = old.fit.faces, new.cloud
    fitted = refine(faces, cloud.points, 2 * cloud.tolerance, SHIFTING)
    shift = faces.origin - fitted.origin
    is_near = np.linalg.norm(shift) < LONGEST_SHIFT * cloud.tolerance
    if is_near and _share_on(fitted, cloud) > _share_on(faces, cloud) + CLEAR_GAIN:
        return body_of(new.sightings[0].moved(pose_from(np.eye(3), shift)))
    return new


def _explains(fit: Fit, body: Body) -> bool:
    own = _share_on(body.fit.model, body.cloud) if body.fit else 0.0
    needed = KEPT_INLIERS + RENAMING * body.confidence * (fit.shape != body.shape)
    is_on = _share_on(fit.model, body.cloud) > max(needed * own, FEWEST_INLIERS)
    return is_on and fit.sight.empty < MOST_EMPTY


def _most_varied(sightings: tuple[Sighting, ...]) -> tuple[Sighting, ...]:
    """Drop the sightings that add least. The last, which the part map needs, stays."""
    while len(sightings) > MOST_SIGHTINGS:
        # Two are alike if their points have the same mean place and the same mean normal.
        length = max(sighting.cloud.length for sighting in sightings)
        means = [[*s.cloud.points.mean(0) / length, *s.cloud.normals.mean(0)] for s in sightings]
        worth = [sighting.pixels**0.5 for sighting in sightings]
        k = least_needed(np.array(means), np.array(worth))
        sightings = sightings[:k] + sightings[k + 1 :]
    return sightings


def least_needed(descriptions: np.ndarray, worth: np.ndarray | float = 1.0) -> int:
    """Return the row, other than the last, whose worth times its distance to another is least."""
    return int((worth * np.sort(cdist(descriptions, descriptions), axis=1)[:, 1])[:-1].argmin())


def _polled(body: Body, views: Sequence[View], names: Sequence[Names]) -> Body:
    """Ask some views what they called a body's points. One that saw them and named none objects."""
    cloud, votes, weight, bounds = body.cloud, Counter(body.votes), body.weight, body.bounds
    for view, (segments, named) in zip(views, names, strict=True):
        clearances, pixels = look(view, cloud.points)
        is_seen = np.abs(clearances) < 2 * cloud.tolerance
        counts = np.bincount(segments.take(pixels[is_seen])) * cloud.length / len(pixels)
        for number in counts.nonzero()[0].tolist():
            shape, confidence = named.get(number, (None, 0.0))
            votes[shape] += confidence * counts[number]
        weight += counts.sum()
        bounds = None if (pixels >= 0).any() else bounds
    return replace(body, votes=votes, weight=weight, bounds=bounds) if views else body


def _is_seen_through(body: Body, views: Sequence[View]) -> bool:
    return body.cloud.sight(views, body.model).empty > SEEN_THROUGH


def _without_rivals(bodies: list[Body]) -> list[Body]:
    """Of two solids in one place, keep that with more votes, unless one view saw them both."""
    bodies = sorted(bodies, key=lambda body: -body.confidence * body.weight)
    models, beaten = [body.model for body in bodies], set()
    for i, j in np.argwhere(np.triu(near_pairs(models, models, 0.0), 1)).tolist():
        first, second = ({sighting.view for sighting in bodies[k].sightings} for k in (i, j))
        is_rival = i not in beaten and not first & second
        if is_rival and _overlap(bodies[i], bodies[j], (models[i], models[j])) > SAME_PLACE:
            beaten.add(j)
    return [body for k, body in enumerate(bodies) if k not in beaten]
