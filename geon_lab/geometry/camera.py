"""The pinhole camera with radial distortion: pixels to rays and points to pixels."""

from dataclasses import dataclass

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

    def rays(self, shape: tuple[int, ...] | None = None) -> np.ndarray:
        """Return each pixel's ray, scaled to z = 1, as (H, W, 3); ``shape`` is (H, W)."""
        height, width = shape or (self.height, self.width)
        if height is None or width is None:
            raise ValueError("this camera has no image size: give it a width and a height")
        rays = np.ones((height, width, 3))
        rays[..., 0] = (np.arange(width) - self.cx) / self.fx
        rays[..., 1] = (np.arange(height)[:, None] - self.cy) / self.fy
        if any(self.distortion):
            k1, k2 = self.distortion
            seen = np.maximum(np.hypot(rays[..., 0], rays[..., 1]), 1e-12)
            r = seen.copy()
            for _ in range(12):  # Newton on r (1 + k1 r² + k2 r⁴) = seen
                r -= (r * self._stretch(r * r) - seen) / (1 + 3 * k1 * r**2 + 5 * k2 * r**4)
            rays[..., :2] *= (r / seen)[..., None]
        return rays

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return the fractional (row, column) of camera-frame points (..., 3)."""
        a, b = points[..., 0] / points[..., 2], points[..., 1] / points[..., 2]
        stretch = self._stretch(a * a + b * b)
        return np.stack([self.cy + self.fy * b * stretch, self.cx + self.fx * a * stretch], axis=-1)

    def _stretch(self, r2: np.ndarray) -> np.ndarray:
        k1, k2 = self.distortion
        return 1 + k1 * r2 + k2 * r2**2


KINECT_CAMERA = Camera(525.0, 525.0, 319.5, 239.5, 640, 480)
SR4000_CAMERA = Camera(251.0, 251.0, 87.5, 71.5, 176, 144, distortion=(-0.9, 0.68))
