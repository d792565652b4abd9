"""What the compiled loops of this folder share."""

import numpy as np

from geon_lab.compiled import compiled

# Dividing by zero gives infinity or NaN, as in NumPy. The kernels rely on NaN failing every test.
kernel = compiled(error_model="numpy")


@kernel
def solve(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve small normal equations in place. LAPACK's overhead would exceed the arithmetic."""
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            if j != i:
                factor = matrix[j, i] / matrix[i, i]
                for k in range(i, len(matrix)):
                    matrix[j, k] -= factor * matrix[i, k]
                for k in range(right.shape[1]):
                    right[j, k] -= factor * right[i, k]
    for i in range(len(matrix)):
        for k in range(right.shape[1]):
            right[i, k] /= matrix[i, i]
    return right
