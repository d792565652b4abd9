"""Full-batch training: sums over blocks of examples, and L-BFGS with a progress bar."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Objective = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
Watcher = Callable[[np.ndarray], object]  # sees the parameters after each step

WORTH_THREADS = 0.01  # seconds; less work than this is done sooner than it is shared out
_ONE_BAR = threading.Lock()


@contextmanager
def progress(label: str, total: int, delay: float = 0) -> Iterator[Callable[[], object]]:
    """Yield a function that advances a bar, which shows after `delay` seconds and clears itself.

    Only the outermost bar shows, since a notebook prints a new line for every move of another.
    """
    if not _ONE_BAR.acquire(blocking=False):
        yield lambda: None
        return
    # Jupyter reddens stderr. Elsewhere, None shows the bar in a terminal and not in a log.
    in_jupyter = type(sys.stdout).__module__.startswith("ipykernel")
    where: dict = {"file": sys.stdout} if in_jupyter else {"disable": None}
    try:
        with tqdm(total=total, desc=label, leave=False, delay=delay, **where) as bar:
            yield bar.update
    finally:
        _ONE_BAR.release()


def minimize_lbfgs(
    objective: Objective,
    start: np.ndarray,
    max_iter: int,
    label: str,
    after_step: Watcher | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise a sum of terms; `objective(parameters)` returns the terms and the sum's gradient.

    Returns the parameters, and the terms at the start and after each step, a step to a row.
    `after_step` may end the training by raising StopIteration.
    """
    if max_iter < 1:
        raise ValueError(f"max_iter must be at least 1, not {max_iter}")
    evaluated: list[np.ndarray] = []
    accepted: list[np.ndarray] = []

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        terms, gradient = objective(parameters)
        evaluated.append(terms)
        return terms.sum(), gradient

    def stepped(parameters: np.ndarray) -> None:
        accepted.append(evaluated[-1])
        advance()
        if after_step:
            after_step(parameters)

    # Remembering 30 steps instead of SciPy's 10 halves the number that the classifier needs.
    options = {"maxiter": max_iter, "maxcor": 30, "ftol": 1e-12, "gtol": 1e-8}
    with progress(label, max_iter, delay=1) as advance:
        best = minimize(cost, start, jac=True, method="L-BFGS-B", callback=stepped, options=options)
    return best.x, np.array([evaluated[0], *accepted])


def blocks(examples: np.ndarray, size: int) -> list[np.ndarray]:
    """Views that cut the examples into blocks small enough to stay in the processor's cache."""
    return np.split(examples, range(size, len(examples), size))


def sum_over_blocks(
    terms_of: Callable[..., Iterable[np.ndarray]], *arguments: list[np.ndarray]
) -> list[np.ndarray]:
    """Add up the arrays that `terms_of` returns, given one block from each list at a time.

    It uses as many threads as NumPy may, but gives each whole blocks, so that the work between
    the matrix products is shared too. The order of the sum is fixed, so their number does not
    change the result.
    """
    n_threads = min((library["num_threads"] for library in _blas().info()), default=1)
    with _blas().limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
        start = time.thread_time()
        totals = [np.asarray(term) for term in terms_of(*(each[0] for each in arguments))]
        rest = [each[1:] for each in arguments]
        is_long = (time.thread_time() - start) * len(rest[0]) > WORTH_THREADS
        for terms in (pool.map if is_long and n_threads > 1 else map)(terms_of, *rest):
            for total, term in zip(totals, terms, strict=True):
                total += term
    return totals


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
