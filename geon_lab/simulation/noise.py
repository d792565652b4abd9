"""What time-of-flight and triangulating cameras do to the true depth."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from geon_lab.geometry.camera import KINECT_CAMERA, SR4000_CAMERA, Camera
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


@dataclass(frozen=True)
class StereoModel:
    """A simulated sensor that triangulates: a Kinect by default, or a RealSense-class stereo pair.

    ``noise`` is σ in metres at 1 m, ``step`` the spacing of the depths that it can report there,
    ``window`` the radius in pixels over which errors are shared, and ``holes`` the share of
    pixels that it fails to match. Shadows come on top of those.
    """

    noise: float = 0.0012
    step: float = 0.003
    window: float = 1.5
    holes: float = 0.005
    baseline: float = 0.075
    camera: Camera = KINECT_CAMERA

    def measure(self, hits: Hits, rng: np.random.Generator) -> np.ndarray:
        """Return the z that the sensor would report for each pixel."""
        shape = hits.depth.shape
        # It measures disparity, which is proportional to 1 / z. So errors in z grow as z².
        disparity = np.nan_to_num(1 / hits.depth)
        shadow = in_shadow(disparity, self.camera.fx * self.baseline)
        # Matching windows leave outlines ragged and corners round.
        wobble = [0.35 * self.window * smooth_noise(shape, self.window, rng) for _ in shape]
        ragged = np.indices(shape) + wobble
        disparity = ndimage.map_coordinates(disparity, ragged, order=0, mode="nearest")
        rounded = ndimage.gaussian_filter(disparity, self.window / 2)
        disparity = np.where(np.abs(rounded - disparity) < 0.004 * disparity, rounded, disparity)
        lost = shadow | (disparity == 0)
        lost |= smooth_noise(shape, 2 * self.window, rng) < special.ndtri(self.holes)
        lost |= np.abs(np.sum(hits.normals * self.camera.rays(), axis=-1)) < 0.12  # grazing
        disparity += self.noise * smooth_noise(shape, self.window, rng)
        disparity = np.round(disparity / self.step) * self.step
        return 1 / np.where(lost | (disparity <= 0), np.nan, disparity)


Sensor = SR4000Model | StereoModel
REALSENSE = StereoModel(0.003, 0.001, 4.0, 0.02, 0.05, Camera(640, 640, 639.5, 359.5, 1280, 720))


def in_shadow(disparity: np.ndarray, focal_times_baseline: float) -> np.ndarray:
    """Say which pixels a second lens to the right cannot see; ``disparity`` is 1 / z."""
    # A point is in shadow if something to its right lands further left in the second view.
    second_view = np.arange(disparity.shape[1]) - focal_times_baseline * disparity
    return np.minimum.accumulate(second_view[:, ::-1], axis=1)[:, ::-1] < second_view - 1


def smooth_noise(shape: tuple[int, ...], radius: float, rng: np.random.Generator) -> np.ndarray:
    """Return Gaussian noise of unit variance that is alike over about ``radius`` pixels."""
    noise = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), radius, truncate=2.5)
    return noise / noise.std()


def _mix_edges(distance: np.ndarray, rng: np.random.Generator, jump: float = 0.03) -> np.ndarray:
    """Let pixels that straddle a depth jump report something between its two sides."""
    near = ndimage.minimum_filter(np.nan_to_num(distance, nan=np.inf), 2)
    far = ndimage.maximum_filter(np.nan_to_num(distance, nan=-np.inf), 2)
    other_side = np.where(distance - near > far - distance, near, far)
    # The pixel's centre is on its own side, so at most half of it sees the other.
    share = rng.uniform(0, 0.5, distance.shape) * (np.abs(other_side - distance) > jump)
    return distance + share * (other_side - distance)
