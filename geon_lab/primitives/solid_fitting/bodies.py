"""What is known of one thing: its sightings in the world's frame, and the solid that they show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geon_lab.geometry.poses import transformed
from geon_lab.primitives.solid_fitting.fitting import Cloud, Fit
from geon_lab.primitives.solid_fitting.frame import Frame
from geon_lab.primitives.solid_fitting.model import Model
from geon_lab.primitives.solid_fitting.naming import Candidate
from geon_lab.primitives.solid_fitting.shapes import bounding_box
from geon_lab.primitives.solid_fitting.surface import spread

POINTS = 400  # for the last fit, and to find where a thing ends
POOLED_POINTS = 320  # of all its sightings, for the fits that choose its shape
HANGING = 0.02  # of the depth: how far behind a neighbour a pixel of a solid may lie


class Sighting(NamedTuple):
    """A few of the points that one view saw of a thing. Any first few of them are well spread."""

    view: int  # counted from 0
    is_own: np.ndarray  # by that view's segment numbers
    pixels: int
    eye: np.ndarray
    cloud: Cloud
    raw: np.ndarray  # off its outline and not smoothed, for smoothing shrinks a curved surface
    firm: np.ndarray  # out to its outline
    shape: str | None  # these three are what its view alone made of it
    confidence: float
    fit: Fit | None

    def moved(self, pose: np.ndarray) -> "Sighting":
        """Take it from a camera's frame to the world's."""
        eye, raw, firm = (transformed(points, pose) for points in (self.eye, self.raw, self.firm))
        if fit := self.fit:
            fit = fit._replace(faces=fit.faces.moved(pose), model=fit.model.moved(pose))
        return self._replace(eye=eye, cloud=self.cloud.moved(pose), raw=raw, firm=firm, fit=fit)


class Bounds(NamedTuple):
    """A thing's solid as far as it was seen, as inferred, and as large as it can be."""

    seen: Model
    model: Model
    greatest: Model


@dataclass(frozen=True, eq=False)
class Body:
    """A thing that may be a part. ``fit`` is None for a taught shape, and for none."""

    sightings: tuple[Sighting, ...]
    shape: str | None
    fit: Fit | None
    votes: Mapping[str | None, float]  # by shape: the views' confidences, times how much each saw
    weight: float  # how much they saw in all
    bounds: Bounds | None = None  # until it is measured
    id: int = 0  # until it is a part

    @property
    def confidence(self) -> float:
        """The mean confidence in its shape, made firmer by each further view of its surface."""
        mean = self.votes.get(self.shape, 0.0) / self.weight
        # Views err alike, so the odds are raised not to their number but to its root.
        power = max(self.weight / self.cloud.length, 1) ** 0.5
        return float(mean**power / (mean**power + max(1 - mean, 0) ** power))

    @cached_property
    def cloud(self) -> Cloud:
        """Its sightings' points, pooled."""
        return pooled(self.sightings)

    @cached_property
    def model(self) -> Model:
        """Its solid, as well as that is known yet."""
        if self.bounds:
            return self.bounds.model
        return self.fit.model if self.fit else bounding_box(self.cloud.points)

    @property
    def room(self) -> Model:
        """The space within which another view may find more of it."""
        return self.bounds.greatest if self.bounds else self.model


def body_of(sighting: Sighting) -> Body:
    """Return a thing as one sighting shows it."""
    votes = {sighting.shape: sighting.confidence * sighting.cloud.length}
    return Body((sighting,), sighting.shape, sighting.fit, votes, sighting.cloud.length)


def sighting_of(frame: Frame, candidate: Candidate, view: int) -> Sighting:
    """Sample a named region of a view, in the camera's frame."""
    region, name = candidate.region, (candidate.shape, candidate.confidence, candidate.fit)
    raw = frame.surface.points(spread(region.inner, POINTS), smooth=False)
    firm = _firm_points(frame, spread(region.pixels, POINTS))
    return Sighting(view, region.is_own, len(region.pixels), np.zeros(3), region, raw, firm, *name)


def _firm_points(frame: Frame, pixels: np.ndarray) -> np.ndarray:
    """Leave out the pixels that hang between a thing and its background: they would stretch it."""
    depth = frame.surface.depth
    steps = np.array([[1], [-1], [depth.shape[1]], [-depth.shape[1]]])
    around = depth.take(pixels + steps, mode="clip")
    is_firm = ~(around < (1 - HANGING) * depth.take(pixels)).any(axis=0)
    return frame.surface.points(pixels[is_firm] if 2 * is_firm.sum() > len(pixels) else pixels)


def shares(areas: Sequence[int], total: int) -> list[int]:
    """Share out some points. A small area gets more than its due: it may show a new side."""
    widths = [area**0.5 for area in areas]
    return [round(total * width / sum(widths)) for width in widths]


def pooled(sightings: Sequence[Sighting]) -> Cloud:
    """Return one cloud of several sightings, with the ground and the noise of the largest."""
    largest = max(sightings, key=lambda sighting: sighting.pixels).cloud
    if len(sightings) == 1:
        return largest
    clouds = list(
        zip(
            (s.cloud for s in sightings),
            shares([s.pixels for s in sightings], POOLED_POINTS),
            strict=True,
        )
    )
    points = np.vstack([cloud.points[:count] for cloud, count in clouds])
    normals = np.vstack([cloud.normals[:count] for cloud, count in clouds])
    order = spread(np.arange(len(points)), len(points))
    length = float(np.linalg.norm(np.ptp(points, axis=0))) + largest.pitch
    return replace(largest, points=points[order], normals=normals[order], length=length)
