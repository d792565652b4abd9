"""How every speed is measured: after a warm-up, as the median of several repeats."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """One measurement, in seconds. ``floor`` is the time of the matrix products alone."""

    work: str
    ours: float
    peer: str = ""
    peer_seconds: float | None = None
    target: str = ""
    floor: float | None = None


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """Return the median wall time of ``work()``, leaving out a first call."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])
