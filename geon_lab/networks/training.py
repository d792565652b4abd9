"""Full-batch training: sums over blocks of examples, and L-BFGS with a progress bar."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Objective = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

WORTH_THREADS = 0.01  # seconds; less work than this is done sooner than it is shared out


def minimize_lbfgs(
    objective: Objective, start: np.ndarray, max_iter: int, label: str
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise a sum of terms; `objective(parameters)` returns the terms and the sum's gradient.

    Returns the parameters, and the terms at the start and after each step, a step to a row.
    """
    if max_iter < 1:
        raise ValueError(f"max_iter must be at least 1, not {max_iter}")
    evaluated: list[np.ndarray] = []
    accepted: list[np.ndarray] = []

    def cost_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        terms, gradient = objective(parameters)
        evaluated.append(terms)
        return terms.sum(), gradient

    with tqdm(total=max_iter, desc=label, unit="step", leave=False, delay=1) as progress:

        def after_step(_: np.ndarray) -> None:
            accepted.append(evaluated[-1])
            progress.set_postfix_str(f"cost {evaluated[-1].sum():.4g}", refresh=False)
            progress.update()

        # Remembering 30 steps instead of SciPy's 10 halves the number that the classifier needs.
        options = {"maxiter": max_iter, "maxcor": 30, "ftol": 1e-12, "gtol": 1e-8}
        result = minimize(
            cost_and_gradient,
            start,
            jac=True,
            method="L-BFGS-B",
            callback=after_step,
            options=options,
        )
    return result.x, np.array([evaluated[0], *accepted])


def blocks(n_examples: int, size: int) -> list[slice]:
    """Slices that cut the examples into blocks small enough to stay in the processor's cache."""
    return [slice(start, start + size) for start in range(0, n_examples, size)]


def sum_over_blocks(
    terms_of: Callable[[slice], Iterable[np.ndarray]], slices: list[slice]
) -> list[np.ndarray]:
    """Add up the arrays that `terms_of` returns for each block.

    It uses as many threads as NumPy may, but gives each whole blocks, so that the work between
    the matrix products is shared too. The order of the sum is fixed, so their number does not
    change the result.
    """
    n_threads = min((library["num_threads"] for library in _blas().info()), default=1)
    if n_threads == 1:
        return _add(map(terms_of, slices))
    with _blas().limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
        start = time.thread_time()
        first, rest = terms_of(slices[0]), slices[1:]
        is_long = (time.thread_time() - start) * len(rest) > WORTH_THREADS
        return _add(chain([first], (pool.map if is_long else map)(terms_of, rest)))


def _add(results: Iterable[Iterable[np.ndarray]]) -> list[np.ndarray]:
    remaining = iter(results)
    totals = [np.asarray(term) for term in next(remaining)]
    for terms in remaining:
        for total, term in zip(totals, terms, strict=True):
            total += term
    return totals


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
