"""Photographs by ray tracing: what each pixel sees, how it is lit, and a part on a turntable."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from geon_lab.geometry.solids import Mesh
from geon_lab.simulation.raycast import RayCaster

DISTANCE = 6.0  # from the camera to the part, in radii of the part's bounding sphere
MARGIN = 1.1  # the picture's width, in widths of what it frames
LAMP = np.array([-1.6, 2.4, -3.6])  # from the part: right, up and away, as the camera sees it


class Finish(NamedTuple):
    """The share of each kind of light that a surface returns."""

    room: float  # comes from everywhere
    facing: float  # comes from behind the camera
    open_air: float  # holes shut this out
    sky: float  # falls from above
    matt: float  # the lamp's, scattered
    gloss: float  # the lamp's, mirrored
    shininess: int  # the higher, the smaller the highlight


METAL = Finish(0.11, 0.05, 0.2, 0.05, 0.3, 0.4, 14)  # brushed, so mostly a broad highlight
PAINT = Finish(0.5, 0, 0, 0.08, 0.5, 0.22, 30)


class Surface(NamedTuple):
    """Each pixel's mesh, from 1 (0 for none), and three (n, 3) arrays for the pixels with one."""

    ids: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    to_eye: np.ndarray


def camera_axes(angle: float, depression: float) -> np.ndarray:
    """Return the rows right, up and forward. Carrying the camera round is turning the object."""
    a, d = np.radians([angle, depression])
    forward = np.array([-np.sin(a) * np.cos(d), np.cos(a) * np.cos(d), -np.sin(d)])
    right = np.array([np.cos(a), np.sin(a), 0])
    return np.array([right, np.cross(right, forward), forward], np.float32)


def look(
    caster: RayCaster, eye: np.ndarray, axes: np.ndarray, across: np.ndarray, down: np.ndarray
) -> Surface:
    """Follow a ray from each pixel; ``across`` and ``down`` are the columns' and rows' slopes."""
    rays = (axes[2] + across[:, None] * axes[0] - down[:, None, None] * axes[1]).astype(np.float32)
    hits = caster.cast(eye, rays)
    seen = np.flatnonzero(hits.ids)
    rays, normals = rays.reshape(-1, 3).take(seen, 0), hits.normals.reshape(-1, 3).take(seen, 0)
    normals *= -np.sign(_dot(normals, rays))  # a file may wind its triangles either way
    return Surface(hits.ids, eye + hits.depth.take(seen)[:, None] * rays, normals, _unit(-rays))


def shade(
    caster: RayCaster, surface: Surface, lamp: np.ndarray, up: np.ndarray, finish: Finish
) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's Blinn-Phong light, (n, 1): what its paint tints, and its highlight."""
    _, points, normals, to_eye = surface
    to_lamp, lifted = _unit(lamp - points), points + 1e-3 * normals
    lit = caster.cast(lifted, to_lamp).ids[:, None] == 0
    is_open = caster.cast(lifted, normals + 0.9 * up).ids[:, None] == 0 if finish.open_air else 1
    ambient = finish.room + finish.facing * _dot(normals, to_eye)
    ambient += is_open * (finish.open_air + finish.sky * (normals @ up)[:, None])
    diffuse = np.maximum(_dot(normals, to_lamp), 0)
    highlight = np.maximum(_dot(normals, _unit(to_lamp + to_eye)), 0.1) ** finish.shininess
    return ambient + finish.matt * lit * diffuse, finish.gloss * lit * highlight


class Turntable:
    """A metal part before a fixed camera and lamp, on black.

    The part has z up and its front towards −y, and the camera looks down by ``depression`` degrees.
    Seen from above, a rising angle turns the part clockwise. Pictures are uint8, ``size`` a side.
    """

    def __init__(self, mesh: Mesh, depression: float = 10.0, size: int = 240) -> None:
        used = mesh.vertices[np.flatnonzero(np.bincount(mesh.triangles.ravel()))]
        self.center = (used.min(axis=0) + used.max(axis=0)) / 2
        self.radius = np.linalg.norm(used - self.center, axis=1).max()
        self.depression, self.size = depression, size
        self.rest = np.eye(3)  # a rotation that lays the part on another side
        self.caster = RayCaster([Mesh((mesh.vertices - self.center) / self.radius, mesh.triangles)])
        points = (used - self.center) / self.radius
        self._corners = points[ConvexHull(points, qhull_options="QJ").vertices]  # QJ: even if flat

    def render(self, angle: float) -> np.ndarray:
        """Return a clean grey view."""
        return quantized(self._trace(angle, self.depression))

    def cut_out(self, angle: float) -> np.ndarray:
        """Return a clean RGBA view that the part fills, with a transparent background."""
        image = self._trace(angle, self.depression, close_up=True)
        return quantized(np.dstack([image, image, image, image > 0]))

    def photograph(
        self, angle: float, rng: np.random.Generator, disturbance: float = 1.0
    ) -> np.ndarray:
        """Return a view with faults of placing, light, outline and sensor, times `disturbance`."""

        def error(size: float, *shape: int) -> np.ndarray:
            return disturbance * rng.normal(0, size, shape)

        depression, lamp = self.depression + float(error(0.5)), LAMP + error(0.25, 3)
        image = self._trace(angle, depression, lamp, error(0.03, 3) * (1, 1, 0))
        # Segmentation errors at the foot: the part's reflection in the table, which lies straight
        # below it and passes the threshold, and a dull patch of metal that does not.
        below = np.logical_or.accumulate(image > 0, axis=0) & (image == 0)
        rows, columns = np.nonzero(image)
        foot = np.flatnonzero(rows >= np.quantile(rows, 0.97)) if rows.size else rows
        y, x = np.ogrid[: self.size, : self.size]
        for value, where in ((0.2, below), (0.0, image > 0)) if len(foot) else ():
            at, reach = rng.choice(foot), abs(error(0.012 * self.size)) + 1e-9
            blot = np.hypot((x - columns[at]) / 4, y - rows[at]) < reach
            image[blot & where] = value
        image = ndimage.gaussian_filter(image, 0.5 * disturbance) * np.exp(error(0.1))
        return quantized(image + error(0.012, *image.shape))

    def _trace(
        self,
        angle: float,
        depression: float,
        lamp: np.ndarray = LAMP,
        misplacement: np.ndarray | float = 0.0,
        close_up: bool = False,
    ) -> np.ndarray:
        rest = self.rest.astype(np.float32)
        axes = camera_axes(angle, depression) @ rest
        eye = (misplacement - DISTANCE * axes[2]).astype(np.float32)
        seen = axes @ self._corners.T - (axes @ eye)[:, None]
        outline = seen[:2] * [[1], [-1]] / seen[2]  # the corners' slopes, across and down
        middle, half = (outline.min(axis=1) + outline.max(axis=1)) / 2, np.ptp(outline, axis=1) / 2
        steps = np.linspace(-MARGIN, MARGIN, self.size)[:, None]
        slopes = middle + steps * half.max() if close_up else steps / DISTANCE * np.ones(2)
        columns, rows = (np.abs(slopes - middle) <= half).T  # rays outside this box would miss
        image = np.zeros((self.size, self.size))
        if columns.any() and rows.any():
            surface = look(self.caster, eye, axes, slopes[columns, 0], slopes[rows, 1])
            body, gloss = shade(self.caster, surface, lamp.astype("f4") @ axes, rest[2], METAL)
            patch = np.zeros(surface.ids.shape)
            patch[surface.ids > 0] = (body + gloss).ravel()
            image[np.ix_(rows, columns)] = patch
        return image


def quantized(image: np.ndarray) -> np.ndarray:
    """Return brightnesses from 0 to 1 as uint8."""
    return np.rint(255 * np.clip(image, 0, 1)).astype(np.uint8)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)[:, None]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(_dot(vectors, vectors))
