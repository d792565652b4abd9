"""Penalties on a hidden unit's mean activation ρ̂ (dissertation, section 2.3.3).

Each returns every unit's penalty, and its derivative with respect to ρ̂.
"""

import numpy as np
from numpy.typing import ArrayLike


def kl_penalty(mean_activation: ArrayLike, rho: float) -> tuple[np.ndarray, np.ndarray]:
    """The Kullback-Leibler divergence between coins with chances ρ and ρ̂ of heads."""
    if not 0 < rho < 1:
        raise ValueError(f"rho must lie strictly between 0 and 1, not {rho}")
    # A line search may saturate a unit; it needs a large cost there, not an infinite one.
    mean = np.clip(np.asarray(mean_activation, dtype=float), 1e-15, 1 - 1e-9)
    # KL = ρ ln(ρ / ρ̂) + (1 − ρ) ln((1 − ρ) / (1 − ρ̂))
    penalty = rho * np.log(rho / mean) + (1 - rho) * np.log((1 - rho) / (1 - mean))
    return penalty, -rho / mean + (1 - rho) / (1 - mean)


def log_penalty(mean_activation: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """ln(1 + ρ̂²), which has no target: it only prefers less."""
    mean = np.asarray(mean_activation, dtype=float)
    return np.log1p(mean**2), 2 * mean / (1 + mean**2)
