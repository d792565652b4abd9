"""An exponential that numba can vectorise, and the settings shared by the networks' kernels."""

import math
from collections.abc import Callable

import numba
import numpy as np
from numba.extending import overload

from geon_lab.compiled import compiled

# exp(-100) is subnormal in float32, and subnormals slow a matrix product more than tenfold.
# exp(-30) is 1e-13: too small to matter beside 1, yet a product of two is still normal.
EXPONENT_LIMIT = 30.0

# These flags let the compiler fuse and vectorise, but still carry a NaN through.
kernel = compiled(nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp", "nsz"})


def clamped_exp(x: float) -> float:
    """e to the power x, with x first limited to ±EXPONENT_LIMIT."""
    return math.exp(min(max(x, -EXPONENT_LIMIT), EXPONENT_LIMIT))


def _clamped_exp_float32(x: float) -> float:
    """The same in arithmetic alone, since a call to the C library stops a loop from vectorising."""
    f = np.float32
    y = min(max(f(x), f(-EXPONENT_LIMIT)), f(EXPONENT_LIMIT))
    # e^y = 2^n e^r, with n whole and |r| ≤ ln(2) / 2
    n = np.floor(y * f(1 / math.log(2)) + f(0.5))
    r = y - n * f(math.log(2))
    series = f(1 / 24) + r * (f(1 / 120) + r * f(1 / 720))
    series = f(1) + r * (f(1) + r * (f(1 / 2) + r * (f(1 / 6) + r * series)))
    # 2^n is the float whose exponent field holds n + 127.
    return series * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@overload(clamped_exp, jit_options={"fastmath": {"contract"}})
def _compile_clamped_exp(x: float) -> Callable[[float], float]:
    return _clamped_exp_float32 if x == numba.float32 else clamped_exp
