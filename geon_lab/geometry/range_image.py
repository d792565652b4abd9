"""A range image: one 3-D point per pixel."""

import functools
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from geon_lab.files import write_npz
from geon_lab.geometry.camera import Camera

CAPTURE_FORMAT = 1


@dataclass(frozen=True, eq=False)
class RangeImage:
    """``points`` is (H, W, 3) in metres, in the camera frame, and NaN where nothing returned.

    A time-of-flight camera adds ``amplitude`` and ``confidence``, (H, W), on its own scales.
    """

    points: np.ndarray
    amplitude: np.ndarray | None = None
    confidence: np.ndarray | None = None

    def __post_init__(self) -> None:
        if np.ndim(self.points) != 3 or self.points.shape[2] != 3:
            raise ValueError(
                f"points must have shape (H, W, 3), not {np.shape(self.points)}; "
                "RangeImage.from_depth takes a depth map"
            )
        if any(layer.shape != self.shape for layer in self._layers().values()):
            raise ValueError(f"amplitude and confidence must have the image's shape, {self.shape}")

    @classmethod
    def from_depth(cls, depth: np.ndarray, camera: Camera, depth_unit: float | None = None) -> Self:
        """Lift a map of z values to points.

        Integers are millimetres and floats are metres, unless ``depth_unit`` gives the metres in
        one unit. Zero, 65535, NaN, infinity and negative values all mean no return.
        """
        depth = np.asarray(depth)
        if not isinstance(camera, Camera):
            raise ValueError(f"from_depth needs a Camera(fx, fy, cx, cy), not {camera!r}")
        if depth.ndim != 2:
            raise ValueError(f"depth must have shape (H, W), not {depth.shape}")
        returned = np.isfinite(depth) & (depth > 0) & (depth != np.uint16(65535))
        z = np.multiply(depth, unit_of(depth, depth_unit), dtype=np.float32)
        z[~returned | (z == np.float32(65.535))] = np.nan  # 65535 mm, converted to metres
        across, down = _slopes(camera, depth.shape)
        return cls(np.stack([across * z, down * z, z], axis=-1))

    @property
    def depth(self) -> np.ndarray:
        """The z of each pixel, (H, W)."""
        return self.points[..., 2]

    @property
    def shape(self) -> tuple[int, int]:
        """(H, W)."""
        return self.points.shape[0], self.points.shape[1]

    def where(self, keep: np.ndarray) -> Self:
        """Return a copy in which only the pixels of the mask ``keep`` have a return."""
        return replace(self, points=np.where(keep[..., None], self.points, np.float32(np.nan)))

    def crop(self, rows: slice, columns: slice) -> Self:
        """Return a window of the image. Its points keep their place in space."""
        layers = {name: layer[rows, columns] for name, layer in self._layers().items()}
        return type(self)(self.points[rows, columns], **layers)

    def save(self, path: str | PathLike[str], **labels: np.ndarray) -> Path:
        """Write a capture that `read_range_image` opens, adding ``.npz`` to a name without it."""
        path = Path(path)
        if path.suffix.lower() != ".npz":
            path = path.with_name(f"{path.name}.npz")
        arrays: dict = {"format": CAPTURE_FORMAT, "points": self.points, **self._layers(), **labels}
        return write_npz(path, arrays)

    def _layers(self) -> dict[str, np.ndarray]:
        layers = {"amplitude": self.amplitude, "confidence": self.confidence}
        return {name: layer for name, layer in layers.items() if layer is not None}


@functools.lru_cache(maxsize=1)
def _slopes(camera: Camera, shape: tuple[int, int]) -> np.ndarray:
    """x / z and y / z of each pixel, (2, H, W), kept for the camera's next frame."""
    return np.moveaxis(camera.rays(shape, np.float32), -1, 0)[:2].copy()


def unit_of(values: np.ndarray, depth_unit: float | None = None) -> float:
    """Return the metres in one stored unit: as stated, else 0.001 for integers and 1 for floats."""
    if depth_unit is None:
        return 0.001 if values.dtype.kind in "iu" else 1.0
    if not 0 < depth_unit < np.inf:
        raise ValueError(f"the depth unit is a positive number of metres, not {depth_unit}")
    return depth_unit
