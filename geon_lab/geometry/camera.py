"""The pinhole camera with lens distortion: pixels to rays and points to pixels."""

import functools
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from geon_lab.errors import InputError

OFF_CENTER = 0.15  # of an image's side; a principal point farther off is for another image size
LEAST_FOCAL = 0.1  # of an image's side: a view of 157°, or for a fisheye of more than all round


@dataclass(frozen=True)
class Camera:
    """A camera's intrinsics. It looks along z, with x right and y down.

    Parameters
    ----------
    fx, fy : float
        Focal lengths, in pixels.
    cx, cy : float
        The principal point's column and row. The middle of the top left pixel is (0, 0).
    width, height : int, optional
        The size of its images. If given, an image of another size is refused.
    distortion : tuple of float
        The first 2, 4, 5 or 8 of k1, k2, p1, p2, k3, k4, k5 and k6, as in OpenCV and ROS.
    fisheye : bool
        If true, ``distortion`` is k1 to k4 of the equidistant model.
    depth_unit : float, optional
        Metres in one unit of its depth maps, if known.

    Examples
    --------
    >>> import numpy as np
    >>> camera = Camera(fx=500, fy=500, cx=320, cy=240)
    >>> camera.project(np.array([0.1, 0.0, 1.0]))  # row and column
    array([240., 370.])
    >>> camera.rays((480, 640))[240, 370]
    array([0.1, 0. , 1. ])
    """

    fx: float
    fy: float
    cx: float
    cy: float
    width: int | None = None
    height: int | None = None
    distortion: tuple[float, ...] = (0.0, 0.0)
    fisheye: bool = False
    depth_unit: float | None = None

    def __post_init__(self) -> None:
        if not np.isfinite([self.fx, self.fy, self.cx, self.cy]).all():
            raise InputError("a camera's fx, fy, cx and cy must be finite numbers")
        if min(self.fx, self.fy) <= 0:
            raise InputError("a camera's focal lengths fx and fy must be positive")
        size = (self.width, self.height)
        if size != (None, None) and not all(isinstance(n, Integral) and n > 0 for n in size):
            raise InputError("a camera's width and height must both be whole numbers above 0")
        self._check_in_pixels(self.likely_shape)
        terms = tuple(np.ravel(self.distortion).tolist())  # a tuple, so that the camera hashes
        if len(terms) not in ((4,) if self.fisheye else (2, 4, 5, 8)) or np.isnan(terms).any():
            raise InputError(
                "a camera's distortion is the first 2, 4, 5 or 8 of k1, k2, p1, p2, k3, k4, k5 "
                "and k6, or a fisheye's k1 to k4"
            )
        object.__setattr__(self, "distortion", terms)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, **others: Any) -> Self:
        """Make a camera from ``[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]`` and its ``others``.

        The matrix may be transposed, as Open3D and MATLAB store it.
        """
        if np.shape(matrix) == (3, 3):
            k = np.asarray(matrix, dtype=float)
            (fx, skew, cx), (zero, fy, cy), last = (k.T if k[2, :2].any() else k).tolist()
            if [zero, *last] == [0, 0, 0, 1] and abs(skew) <= 0.01 * abs(fx):
                return cls(fx, fy, cx, cy, **others)
        raise InputError("a camera's matrix is [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")

    @property
    def shape(self) -> tuple[int, int] | None:
        """(H, W) of its images, if it says."""
        return (self.height, self.width) if self.height and self.width else None

    @property
    def likely_shape(self) -> tuple[int, int]:
        """`shape`, or else the (H, W) that has the principal point in its middle."""
        return self.shape or (max(round(2 * self.cy + 1), 1), max(round(2 * self.cx + 1), 1))

    def misfit(self, shape: tuple[int, ...]) -> float:
        """Return how far off the middle of an (H, W) image the principal point is, in sides.

        For a camera that states its size, that is 0 at that size and infinite at any other.
        """
        if self.shape:
            return 0.0 if self.shape == tuple(shape) else np.inf
        return float(np.abs(np.divide(self.likely_shape, shape) - 1).max() / 2)

    def check_fit(self, shape: tuple[int, ...], tolerance: float = OFF_CENTER) -> None:
        """Refuse an image of shape (H, W) if these intrinsics are for another resolution."""
        if not self.shape and self.cx < 1:
            self._check_in_pixels(shape)
        if self.misfit(shape) <= tolerance:
            return
        (height, width), (rows, columns) = shape, self.likely_shape
        across, down = width / columns, height / rows
        message = (
            f"the camera is for another image size, {'' if self.shape else 'about '}{columns}×"
            f"{rows}, and this image has {width}×{height} pixels. Give the `camera` that took it, "
            f"at that resolution. If the image was resized, rescale the intrinsics: fx and cx by "
            f"{across:.3g}, fy and cy by {down:.3g}"
        )
        if not self.shape and not np.isclose(across, down, rtol=0.1):
            message += f'. Only if cx and cy are a crop\'s, `camera="fx,fy,cx,cy,{width},{height}"`'
        raise InputError(message)

    def _check_in_pixels(self, shape: tuple[int, ...]) -> None:
        is_short = self.fx < LEAST_FOCAL * shape[1] or self.fy < LEAST_FOCAL * shape[0]
        if is_short or (0 < self.cx < 1 and 0 < self.cy < 1 and min(shape) > 3):
            raise InputError(
                "a camera's fx, fy, cx and cy are in pixels, and these are too small. If they are "
                "normalised, multiply fx and cx by the image's width, and fy and cy by its height"
            )

    def rays(self, shape: tuple[int, ...] | None = None, dtype: type = np.float64) -> np.ndarray:
        """Return each pixel's ray, (H, W, 3), scaled to z = 1; NaN where the lens sends none.

        ``shape`` is (H, W), for a camera that does not say.
        """
        shape = shape or self.shape
        if shape is None:
            raise InputError("this camera has no image size: give it a width and a height")
        self.check_fit(shape, tolerance=np.inf if self.shape is None else 0)
        a, b = _slopes(self, tuple(shape))
        return np.stack([a, b, np.where(np.isnan(a), np.nan, 1)], axis=-1, dtype=dtype)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return the fractional row and column, (..., 2), at which points (..., 3) appear."""
        a, b = self._distort(points[..., 0] / points[..., 2], points[..., 1] / points[..., 2])
        return np.stack([self.cy + self.fy * b, self.cx + self.fx * a], axis=-1)

    def _distort(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where the lens shows the ray (a, b, 1)."""
        if not (self.fisheye or any(self.distortion)):
            return a, b
        r2 = a * a + b * b
        if self.fisheye:  # r' = θ (1 + k1 θ² + k2 θ⁴ + k3 θ⁶ + k4 θ⁸), where θ = arctan r
            r = np.sqrt(r2) + 1e-12
            stretch = np.arctan(r) * polyval(np.arctan(r) ** 2, (1, *self.distortion)) / r
            return a * stretch, b * stretch
        k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, *[0.0] * 6)[:8]
        stretch = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        return (
            a * stretch + 2 * p1 * a * b + p2 * (r2 + 2 * a * a),
            b * stretch + 2 * p2 * a * b + p1 * (r2 + 2 * b * b),
        )


@functools.lru_cache(maxsize=2)
def _slopes(camera: Camera, shape: tuple[int, int]) -> np.ndarray:
    """Return x / z and y / z of each pixel's ray, (2, H, W), and keep them for the next frame."""
    rows, columns = np.indices(shape)
    seen = np.array([(columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy])
    if not (camera.fisheye or any(camera.distortion)):
        return seen
    # Solve distort(a, b) = seen by Newton's method, at the pixels that have not yet converged.
    slopes, todo, step = seen.copy(), np.ones(shape, dtype=bool), 1e-6
    with np.errstate(all="ignore"):
        for _ in range(20):
            a, b = slopes[:, todo]
            shown = np.array(camera._distort(a, b))
            du_da, dv_da = (camera._distort(a + step, b) - shown) / step
            du_db, dv_db = (camera._distort(a, b + step) - shown) / step
            u, v = shown - seen[:, todo]
            determinant = du_da * dv_db - du_db * dv_da
            # Beyond the radius at which the model folds back, a solution would be a false one.
            determinant[(determinant <= 0) | (du_da + dv_db <= 0)] = np.nan
            slopes[:, todo] -= [dv_db * u - du_db * v, du_da * v - dv_da * u] / determinant
            todo[todo] = np.hypot(u, v) > 1e-6
    slopes[:, todo] = np.nan
    if np.isnan(slopes).mean() > 0.5:
        raise InputError(f"the distortion {camera.distortion} folds most of the image over")
    return slopes


KINECT_CAMERA = Camera(525.0, 525.0, 319.5, 239.5, 640, 480)
SR4000_CAMERA = Camera(251.0, 251.0, 87.5, 71.5, 176, 144, distortion=(-0.9, 0.68))
