"""The large planes of the background: tables, floors, shelves and walls."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geon_lab.geometry.planes import principal_axes
from geon_lab.primitives.solid_fitting.pixel_sets import spread
from geon_lab.primitives.solid_fitting.surface import Surface

MOST_PLANES = 6
POINTS, SEEDS = 1000, 24  # background points, and those of them that each propose a plane
FEWEST_INLIERS = 15  # of those points: a shelf's floor may be little of the frame
SEED_CHORD = 8  # pixels: long, because a stereo camera's ripple tilts a short one
THICKNESS = 0.006  # of the depth: real cameras bend a flat table by about this much
ALIGNED = float(np.cos(np.radians(30)))  # a point's normal must be this close to its plane's
# To choose the plane under a thing, a metre of air beneath the thing weighs as much as:
METRES_ASIDE = 4.0  # this far from it to where the plane was seen
UPSIDE_DOWN = 0.06  # and a plane that faces down in the image costs this many metres


class Plane(NamedTuple):
    """A point on a plane, its unit normal on the camera's side, and the points seen on it."""

    point: np.ndarray
    normal: np.ndarray
    inliers: np.ndarray


def background_planes(surface: Surface, segments: np.ndarray) -> list[Plane]:
    """Take the plane with most inliers from the pixels of no thing, and so on from the rest."""
    pixels = spread(np.flatnonzero((segments == 0) & (surface.depth > 0)), POINTS)
    points, normals = surface.points(pixels), surface.normals(pixels, segments, SEED_CHORD)
    planes: list[Plane] = []
    while len(planes) < MOST_PLANES and len(points) >= FEWEST_INLIERS:
        seeds, thickness = slice(SEEDS), THICKNESS * points[:, 2]
        heights = normals[seeds] @ points.T - (normals[seeds] * points[seeds]).sum(1)[:, None]
        is_on = (np.abs(heights) < 2 * thickness) & (normals[seeds] @ normals.T > ALIGNED)
        is_on = is_on[np.count_nonzero(is_on, axis=1).argmax()]
        for _ in range(2):  # fit, and gather again
            if np.count_nonzero(is_on) < FEWEST_INLIERS:
                return planes
            inliers = points[is_on]
            point, normal = inliers.mean(axis=0), principal_axes(inliers)[0]
            normal *= -np.sign(normal @ point)
            heights = np.abs((points - point) @ normal)
            is_on = (heights < thickness) & (normals @ normal > ALIGNED)
        planes.append(Plane(point, normal, inliers))
        points, normals = points[heights > 2 * thickness], normals[heights > 2 * thickness]
    return planes


def plane_under(points: np.ndarray, planes: Sequence[Plane]) -> Plane | None:
    """Return the plane on which a thing most probably stands; None if it is behind them all."""
    middle, best, least = points.mean(axis=0), None, np.inf
    for plane in planes:
        heights = np.sort(points @ plane.normal) - plane.point @ plane.normal
        lowest = heights[len(heights) // 20]  # a few points of an outline may be anywhere
        if lowest > -2 * THICKNESS * middle[2]:
            offsets = plane.inliers - middle
            aside = np.sqrt(np.einsum("ij,ij->i", offsets, offsets).min())
            cost = lowest + aside / METRES_ASIDE + UPSIDE_DOWN * (1 + plane.normal[1]) / 2
            if cost < least:
                best, least = plane, cost
    return best
