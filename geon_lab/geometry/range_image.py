"""A range image: one 3-D point per pixel."""

import functools
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from geon_lab.errors import InputError
from geon_lab.files import write_npz
from geon_lab.geometry.camera import Camera
from geon_lab.geometry.depth_units import HOLE, has_return, unit_of

CAPTURE_FORMAT = 1


@dataclass(frozen=True, eq=False)
class RangeImage:
    """One 3-D point for each pixel of a depth camera's image.

    Parameters
    ----------
    points : ndarray, shape (H, W, 3)
        In metres, with x right, y down and z forward, and NaN where nothing returned. A point
        whose z is zero, infinite or a float's maximum is replaced by NaN.
    amplitude, confidence : ndarray, shape (H, W), optional
        What a time-of-flight camera adds, on its own scales.

    Attributes
    ----------
    depth : ndarray, shape (H, W)
        The z of each pixel.
    shape : tuple of int
        (H, W).

    Examples
    --------
    >>> import numpy as np
    >>> millimetres = np.array([[0, 1000, 1000], [2000, 2000, 2000]])
    >>> image = RangeImage.from_depth(millimetres, Camera(fx=2, fy=2, cx=1, cy=0.5))
    >>> image.depth
    array([[nan,  1.,  1.],
           [ 2.,  2.,  2.]], dtype=float32)
    >>> image.points[1, 2]
    array([1. , 0.5, 2. ], dtype=float32)
    """

    points: np.ndarray
    amplitude: np.ndarray | None = None
    confidence: np.ndarray | None = None

    def __post_init__(self) -> None:
        if np.ndim(self.points) != 3 or self.points.shape[2] != 3:
            raise InputError(
                f"points must have shape (H, W, 3), not {np.shape(self.points)}; "
                "RangeImage.from_depth takes a depth map"
            )
        if any(layer.shape != self.shape for layer in self._layers().values()):
            raise InputError(f"amplitude and confidence must have the image's shape, {self.shape}")
        distance = np.abs(self.depth)
        if (holes := (distance == 0) | (distance >= np.float32(HOLE))).any():
            object.__setattr__(self, "points", self.where(~holes).points)

    @classmethod
    def from_depth(
        cls, depth: np.ndarray, camera: Camera | np.ndarray, depth_unit: float | None = None
    ) -> Self:
        """Lift a map of z values to points: point = z × the pixel's ray.

        Parameters
        ----------
        depth : ndarray, shape (H, W)
            Zero, negative values, NaN, infinity, 65535 and the type's maximum mean no return.
        camera : Camera or ndarray of shape (3, 3)
            The camera that took it, or its matrix.
        depth_unit : float, optional
            Metres in one unit of ``depth``. By default it is the camera's; failing that,
            integers are millimetres and floats are metres.

        Returns
        -------
        RangeImage

        Raises
        ------
        ValueError
            If the distances do not fit the unit, or none is given and they fit several.
        """
        depth = np.asarray(depth)
        if depth.ndim != 2 or depth.dtype.kind not in "iuf":
            raise InputError(f"depth is numbers of shape (H, W), not {depth.dtype} {depth.shape}")
        if isinstance(camera, np.ndarray | list):
            camera = Camera.from_matrix(camera)
            camera.check_fit(depth.shape)
        if not isinstance(camera, Camera):
            raise InputError(f"from_depth needs a Camera(fx, fy, cx, cy), not {camera!r}")
        rays = _rays(camera, depth.shape)
        unit = unit_of(depth, depth_unit, camera)
        with np.errstate(over="ignore"):  # only holes overflow
            z = np.multiply(depth, unit, dtype=np.float32)
        z[~has_return(depth) | (z == np.float32(65.535))] = np.nan  # 65535 mm, in metres
        points = np.empty((*depth.shape, 3), np.float32)
        for axis in range(3):  # several times quicker than broadcasting over a last axis of 3
            np.multiply(rays[axis], z, out=points[..., axis])
        return cls(points)

    @property
    def depth(self) -> np.ndarray:
        """The z of each pixel, (H, W)."""
        return self.points[..., 2]

    @property
    def shape(self) -> tuple[int, int]:
        """(H, W)."""
        return self.points.shape[0], self.points.shape[1]

    def where(self, keep: np.ndarray) -> Self:
        """Return a copy that has returns only where the mask ``keep``, (H, W), is true."""
        return replace(self, points=np.where(keep[..., None], self.points, np.float32(np.nan)))

    def crop(self, rows: slice, columns: slice) -> Self:
        """Cut a window from the image. Its points keep their place in space."""
        if self.depth[rows, columns].size == 0:
            raise InputError(
                f"the crop is empty: rows {rows.start}:{rows.stop} and columns {columns.start}:"
                f"{columns.stop} hold no pixel of an image of shape {self.shape}"
            )
        layers = {name: layer[rows, columns] for name, layer in self._layers().items()}
        return type(self)(self.points[rows, columns], **layers)

    def save(self, path: str | PathLike[str], **labels: np.ndarray) -> Path:
        """Write a capture with any ``labels``, and return its path, which ends in ``.npz``."""
        path = Path(path)
        if path.suffix.lower() != ".npz":
            path = path.with_name(f"{path.name}.npz")
        arrays: dict = {"format": CAPTURE_FORMAT, "points": self.points, **self._layers(), **labels}
        return write_npz(path, arrays)

    def _layers(self) -> dict[str, np.ndarray]:
        layers = {"amplitude": self.amplitude, "confidence": self.confidence}
        return {name: layer for name, layer in layers.items() if layer is not None}


@functools.lru_cache(maxsize=1)
def _rays(camera: Camera, shape: tuple[int, int]) -> np.ndarray:
    """The rays' x, y and z, (3, H, W), kept for the camera's next frame."""
    return np.moveaxis(camera.rays(shape, np.float32), -1, 0).copy()
