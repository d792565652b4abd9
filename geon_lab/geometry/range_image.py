"""A range image: one 3-D point per pixel."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geon_lab.geometry.camera import Camera


@dataclass(frozen=True, eq=False)
class RangeImage:
    """``points`` is (H, W, 3) in metres, in the camera frame, and NaN where nothing returned."""

    points: np.ndarray

    @classmethod
    def from_depth(cls, depth: np.ndarray, camera: Camera) -> Self:
        """Lift a map of z values in metres to points."""
        depth = np.asarray(depth, dtype=np.float32)
        z = np.where(np.isfinite(depth) & (depth > 0), depth, np.nan)
        return cls(camera.rays(depth.shape).astype(np.float32) * z[..., None])

    @property
    def depth(self) -> np.ndarray:
        """The z of each pixel, (H, W)."""
        return self.points[..., 2]

    @property
    def shape(self) -> tuple[int, int]:
        """(H, W)."""
        return self.points.shape[0], self.points.shape[1]
