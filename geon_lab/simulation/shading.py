"""Ray-traced intensity images of a metal part on a turntable."""

import numpy as np
from scipy import ndimage

from geon_lab.geometry.solids import Mesh
from geon_lab.simulation.raycast import RayCaster

DISTANCE = 6.0  # from the camera to the part, in radii of the part's bounding sphere
LAMP = np.array([-1.6, 2.4, -3.6])  # from the part: right, up and away, as the camera sees it


class Turntable:
    """A part before a fixed camera and lamp, on black.

    Parameters
    ----------
    mesh : Mesh
        The part, with z up and its front towards −y. The camera is set back to suit its size.
    depression : float
        Degrees by which the camera looks down.
    size : int
        Pixels a side.
    """

    def __init__(self, mesh: Mesh, depression: float = 10.0, size: int = 240) -> None:
        used = mesh.vertices[np.unique(mesh.triangles)]
        center = (used.min(axis=0) + used.max(axis=0)) / 2
        radius = np.linalg.norm(used - center, axis=1).max()
        self.depression, self.size = depression, size
        self._corners = (used - center) / radius
        self._caster = RayCaster([Mesh((mesh.vertices - center) / radius, mesh.triangles)])

    def render(self, angle: float) -> np.ndarray:
        """Return a clean view.

        Parameters
        ----------
        angle : float
            Degrees. Seen from above, a rising angle turns the part clockwise.

        Returns
        -------
        ndarray of uint8, shape (size, size)
        """
        return _quantize(self._trace(angle, self.depression, LAMP, np.zeros(3)))

    def photograph(
        self, angle: float, rng: np.random.Generator, disturbance: float = 1.0
    ) -> np.ndarray:
        """Return a view with the faults of a real one: of placing, light, outline and sensor.

        Parameters
        ----------
        angle : float
            As for `render`.
        rng : numpy.random.Generator
            The source of the faults.
        disturbance : float
            Scales them all; 0 is none.

        Returns
        -------
        ndarray of uint8, shape (size, size)
        """

        def error(size: float, *shape: int) -> np.ndarray:
            return disturbance * rng.normal(0, size, shape)

        depression, lamp = self.depression + float(error(0.5)), LAMP + error(0.25, 3)
        image = self._trace(angle, depression, lamp, misplacement=error(0.03, 3))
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
        return _quantize(image + error(0.012, *image.shape))

    def _trace(
        self, angle: float, depression: float, lamp: np.ndarray, misplacement: np.ndarray
    ) -> np.ndarray:
        # Carrying the camera and lamp round the part gives the same picture as turning the part.
        a, d = np.radians([angle, depression])
        forward = np.array([-np.sin(a) * np.cos(d), np.cos(a) * np.cos(d), -np.sin(d)])
        right = np.array([np.cos(a), np.sin(a), 0])
        axes = np.array([right, np.cross(right, forward), forward], np.float32)
        eye = (misplacement * (1, 1, 0) - DISTANCE * forward).astype(np.float32)

        # Rays that pass outside the part's outline box would all miss.
        slopes = np.linspace(-1.1, 1.1, self.size, dtype=np.float32) / DISTANCE
        seen = (self._corners - eye) @ axes.T
        across, upward = seen[:, 0] / seen[:, 2], seen[:, 1] / seen[:, 2]
        columns = np.flatnonzero((across.min() <= slopes) & (slopes <= across.max()))
        rows = np.flatnonzero((upward.min() <= -slopes) & (-slopes <= upward.max()))
        rays = axes[2] + slopes[columns, None] * axes[0] - slopes[rows, None, None] * axes[1]
        image = np.zeros((self.size, self.size))
        if rays.size:
            hits = self._caster.cast(eye, rays)
            hit, patch = hits.ids > 0, np.zeros(rays.shape[:2])
            points = eye + hits.depth[hit, None] * rays[hit]
            light = (lamp @ axes).astype(np.float32)
            patch[hit] = self._shade(points, hits.normals[hit], _unit(-rays[hit]), light)
            image[np.ix_(rows, columns)] = patch
        return image

    def _shade(
        self, points: np.ndarray, normals: np.ndarray, to_eye: np.ndarray, lamp: np.ndarray
    ) -> np.ndarray:
        """Blinn-Phong shading: brushed metal is mostly a broad highlight."""
        normals = normals * np.sign(_dot(normals, to_eye))[:, None]  # a file may wind either way
        to_lamp = _unit(lamp - points)
        to_room = normals + np.array([0, 0, 0.9], np.float32)
        # One shadow ray for the lamp, and one for the room's light, which holes shut out.
        lit, open_air = (
            self._caster.cast(points + 1e-3 * normals, np.array([to_lamp, to_room])).ids == 0
        )
        diffuse = np.maximum(_dot(normals, to_lamp), 0)
        highlight = np.maximum(_dot(normals, _unit(to_lamp + to_eye)), 0.1) ** 14
        room = 0.11 + 0.05 * _dot(normals, to_eye) + open_air * (0.2 + 0.05 * normals[:, 2])
        return room + lit * (0.3 * diffuse + 0.4 * highlight)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(_dot(vectors, vectors))[:, None]


def _quantize(image: np.ndarray) -> np.ndarray:
    return np.rint(255 * np.clip(image, 0, 1)).astype(np.uint8)
