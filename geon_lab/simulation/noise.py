"""What a time-of-flight camera does to the true depth."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from geon_lab.geometry.camera import SR4000_CAMERA, Camera
from geon_lab.simulation.raycast import Hits


@dataclass(frozen=True)
class SR4000Model:
    """A simulated SR4000; ``noise`` is σ in metres on a surface that faces it from 1 m."""

    noise: float = 0.004
    mixed_pixels: bool = True
    bits: int = 14
    full_scale: float = 5.0
    camera: Camera = SR4000_CAMERA

    def measure(self, hits: Hits, rng: np.random.Generator) -> np.ndarray:
        """Return the z that the sensor would report for each pixel."""
        rays = self.camera.rays()
        ray_length = np.linalg.norm(rays, axis=-1)
        distance = hits.depth * ray_length  # it times light along the ray
        if self.mixed_pixels:
            distance = _mix_edges(distance, rng)
        facing = np.abs(np.sum(hits.normals * rays, axis=-1)) / ray_length
        # Returned light ∝ cos(slant) / r² and shot noise ∝ 1 / √light, so σ ∝ r / √cos(slant).
        sigma = self.noise * distance / np.sqrt(np.maximum(facing, 0.1))
        distance = distance + sigma * rng.standard_normal(distance.shape)
        step = self.full_scale / 2**self.bits
        # Phase wraps, so what lies beyond full scale comes back as near.
        return np.round(distance / step) % 2**self.bits * step / ray_length


def _mix_edges(distance: np.ndarray, rng: np.random.Generator, jump: float = 0.03) -> np.ndarray:
    """Let pixels that straddle a depth jump report something between its two sides."""
    near = ndimage.minimum_filter(np.nan_to_num(distance, nan=np.inf), 2)
    far = ndimage.maximum_filter(np.nan_to_num(distance, nan=-np.inf), 2)
    other_side = np.where(distance - near > far - distance, near, far)
    # The pixel's centre is on its own side, so at most half of it sees the other.
    share = rng.uniform(0, 0.5, distance.shape) * (np.abs(other_side - distance) > jump)
    return distance + share * (other_side - distance)
