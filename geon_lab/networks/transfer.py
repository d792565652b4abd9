"""The logistic and Gompertz transfer functions (dissertation, section 4.1)."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from geon_lab.networks.exponential import EXPONENT_LIMIT, clamped_exp, kernel


class Transfer(BaseEstimator, ABC):
    """A sigmoid f. Call it for f(z); float32 stays float32, anything else becomes float64."""

    def __call__(self, z: ArrayLike) -> np.ndarray:
        return self._on_copy(z)[0]

    def derivative(self, z: ArrayLike) -> np.ndarray:
        """f′(z)."""
        return self._on_copy(z)[1]

    @abstractmethod
    def activate(self, z: np.ndarray, slopes: np.ndarray) -> None:
        """Overwrite the contiguous array `z` with f(z), and `slopes` with f′(z)."""

    def _on_copy(self, z: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        z = np.asarray(z)
        values = np.array(z, dtype=np.float32 if z.dtype == np.float32 else np.float64, order="C")
        slopes = np.empty_like(values)
        self.activate(values, slopes)
        return values[()], slopes[()]


class Logistic(Transfer):
    """f(z) = 1 / (1 + exp(−αz)). Its slope α steepens the approach to both asymptotes alike."""

    def __init__(self, slope: float = 1) -> None:
        self.slope = slope

    def activate(self, z: np.ndarray, slopes: np.ndarray) -> None:
        if not self.slope > 0:
            raise ValueError(f"the logistic function needs a positive slope, not {self.slope}")
        exponent = np.clip(-float(self.slope) * z, -EXPONENT_LIMIT, EXPONENT_LIMIT)
        z[...] = f = 1 / (1 + np.exp(exponent))
        slopes[...] = self.slope * f * (1 - f)  # f′ = α f (1 − f)


class Gompertz(Transfer):
    """f(z) = α exp(β exp(γz)), which nears 0 faster than it nears its asymptote α.

    The displacement β moves the curve along z, and the growth γ steepens it. Both are negative.
    """

    def __init__(self, asymptote: float = 1, displacement: float = -1, growth: float = -1) -> None:
        self.asymptote = asymptote
        self.displacement = displacement
        self.growth = growth

    def activate(self, z: np.ndarray, slopes: np.ndarray) -> None:
        if not (self.asymptote > 0 and self.displacement < 0 and self.growth < 0):
            raise ValueError(
                "the Gompertz function needs a positive asymptote and a negative displacement "
                f"and growth, not {self.asymptote}, {self.displacement} and {self.growth}"
            )
        alpha, beta, gamma = np.array([self.asymptote, self.displacement, self.growth], z.dtype)
        _gompertz(z.reshape(-1), slopes.reshape(-1), alpha, beta, gamma)


def as_transfer(transfer: str | Transfer) -> Transfer:
    """The named function with its default shape, or `transfer` itself."""
    if isinstance(transfer, Transfer):
        return transfer
    if transfer not in ("gompertz", "logistic"):
        raise ValueError(f"transfer must be 'gompertz', 'logistic' or a Transfer, not {transfer!r}")
    return Gompertz() if transfer == "gompertz" else Logistic()


@kernel
def _gompertz(z: np.ndarray, slopes: np.ndarray, alpha: float, beta: float, gamma: float) -> None:
    lowest = z.dtype.type(-EXPONENT_LIMIT)
    for i in range(len(z)):
        exponent = max(beta * clamped_exp(gamma * z[i]), lowest)
        f = alpha * clamped_exp(exponent)
        z[i] = f
        slopes[i] = gamma * exponent * f  # f′ = γ β exp(γz) f
