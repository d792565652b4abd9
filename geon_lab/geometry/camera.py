"""The pinhole camera with radial distortion: pixels to rays and points to pixels."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels. ``distortion`` holds the radial coefficients (k1, k2)."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int | None = None
    height: int | None = None
    distortion: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        if not np.isfinite([self.fx, self.fy, self.cx, self.cy]).all():
            raise ValueError("a camera's fx, fy, cx and cy must be finite numbers")
        if min(self.fx, self.fy) <= 0:
            raise ValueError("a camera's focal lengths fx and fy must be positive")
        size = (self.width, self.height)
        if size != (None, None) and not all(isinstance(n, Integral) and n > 0 for n in size):
            raise ValueError("a camera's width and height must both be whole numbers above 0")
        if np.shape(self.distortion) != (2,) or not np.isfinite(self.distortion).all():
            raise ValueError("a camera's distortion is two radial coefficients, (k1, k2)")
        object.__setattr__(self, "distortion", tuple(self.distortion))  # so that it hashes

    @property
    def shape(self) -> tuple[int, int] | None:
        """(H, W) of its images, if it says."""
        return (self.height, self.width) if self.height and self.width else None

    def rays(self, shape: tuple[int, ...] | None = None, dtype: type = np.float64) -> np.ndarray:
        """Return each pixel's ray, scaled to z = 1, as (H, W, 3); ``shape`` is (H, W)."""
        shape = shape or self.shape
        if shape is None:
            raise ValueError("this camera has no image size: give it a width and a height")
        height, width = shape
        if self.shape not in (None, (height, width)):
            raise ValueError(
                f"the camera is for images of {self.width}×{self.height} pixels, but this one has "
                f"{width}×{height}: give the camera that took it, at that size (--camera)"
            )
        rays: np.ndarray = np.ones((height, width, 3), dtype)
        rays[..., 0] = (np.arange(width) - self.cx) / self.fx
        rays[..., 1] = (np.arange(height)[:, None] - self.cy) / self.fy
        if any(self.distortion):
            seen = np.maximum(np.hypot(rays[..., 0], rays[..., 1]), 1e-12)
            rays[..., :2] *= (self._undistort(seen) / seen)[..., None]
        return rays

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return the fractional (row, column) of camera-frame points (..., 3)."""
        a, b = points[..., 0] / points[..., 2], points[..., 1] / points[..., 2]
        stretch = self._stretch(a * a + b * b)
        return np.stack([self.cy + self.fy * b * stretch, self.cx + self.fx * a * stretch], axis=-1)

    def _stretch(self, r2: np.ndarray) -> np.ndarray:
        k1, k2 = self.distortion
        return 1 + k1 * r2 + k2 * r2**2

    def _undistort(self, seen: np.ndarray) -> np.ndarray:
        """Solve r (1 + k1 r² + k2 r⁴) = seen for r, by Newton's method."""
        k1, k2 = self.distortion
        r = seen.copy()
        for _ in range(20):
            r2 = r * r
            excess = r * self._stretch(r2) - seen
            r -= excess / (1 + 3 * k1 * r2 + 5 * k2 * r2 * r2)
            if np.abs(excess).max() < 1e-6 and r.min() > 0:
                return r
        raise ValueError(f"the distortion {self.distortion} folds the image over near its edge")


KINECT_CAMERA = Camera(525.0, 525.0, 319.5, 239.5, 640, 480)
SR4000_CAMERA = Camera(251.0, 251.0, 87.5, 71.5, 176, 144, distortion=(-0.9, 0.68))
