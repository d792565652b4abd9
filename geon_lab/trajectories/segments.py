"""The compiled loops of the FST network: from inner products to distances to line segments.

Segment s runs from vertex a = ``tails[s]`` to vertex b = ``heads[s]``. Its point at t in [0, 1] is
a + t (b − a), and with L = ‖b − a‖ that point's squared distance from x is

    d²(t) = (1 − t) ‖x − a‖² + t ‖x − b‖² − t (1 − t) L²

so once the distances to the vertices are known, the features are never touched again.
"""

import numpy as np

from geon_lab.compiled import compiled


@compiled(fastmath=True)
def two_nearest(
    products: np.ndarray,
    norms: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
    squared_lengths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Planes 3 and 4: each query's two nearest segments, given (vertices, queries) products."""
    real, n = products.dtype.type, products.shape[1]
    best, second = np.full(n, 1e37, real), np.full(n, 1e37, real)
    winner, runner_up = np.zeros(n, np.int32), np.zeros(n, np.int32)
    for s in range(len(tails)):
        at_tail, at_head = products[tails[s]], products[heads[s]]
        tail_norm, length = real(norms[tails[s]]), real(squared_lengths[s])
        offset = real((norms[tails[s]] - norms[heads[s]] + squared_lengths[s]) / 2)
        inverse = real(1 / length if length > 1e-30 else 0)
        for q in range(n):  # the queries are innermost, so the processor takes many at once
            along = at_head[q] - at_tail[q] + offset  # (x − a)·(b − a)
            t = min(max(along * inverse, real(0)), real(1))
            # d² − ‖x‖² = ‖a‖² − 2 x·a − t (2 (x − a)·(b − a) − t L²)
            d = tail_norm - real(2) * at_tail[q] - t * (real(2) * along - t * length)
            first, next_best, first_s, next_s = best[q], second[q], winner[q], runner_up[q]
            next_s = np.int32(s) if d < next_best else next_s
            runner_up[q] = first_s if d < first else next_s
            winner[q] = np.int32(s) if d < first else first_s
            second[q] = min(next_best, max(first, d))
            best[q] = min(first, d)
    return winner, runner_up


@compiled(fastmath=True)
def project_exactly(
    queries: np.ndarray, vertices: np.ndarray, tails: np.ndarray, heads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return d² and t for each query and its own segment, in double precision."""
    squared, position = np.empty(len(queries)), np.empty(len(queries))
    for q in range(len(queries)):
        x, a, b = queries[q], vertices[tails[q]], vertices[heads[q]]
        along = length = d = 0.0
        for i in range(len(x)):
            along += (x[i] - a[i]) * (b[i] - a[i])
            length += (b[i] - a[i]) ** 2
        t = min(max(along / length, 0.0), 1.0) if length > 0 else 0.0
        for i in range(len(x)):
            d += (x[i] - a[i] - t * (b[i] - a[i])) ** 2
        squared[q], position[q] = d, t
    return squared, position


@compiled()
def trace(
    to_vertices: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
    squared_lengths: np.ndarray,
    owners: np.ndarray,
    starts: np.ndarray,
    spans: np.ndarray,
    n_cells: int,
) -> np.ndarray:
    """Return d² at ``n_cells`` even angles of each trajectory; infinity where it has no segment.

    ``starts`` and ``spans`` are the segments' angles, counted in cells.
    """
    squared = np.full((owners[-1] + 1, n_cells), np.inf, np.float32)
    for s in range(len(tails)):
        row, from_a, from_b = squared[owners[s]], to_vertices[tails[s]], to_vertices[heads[s]]
        for cell in range(round(starts[s]), round(starts[s] + spans[s]) + 1):
            t = min(max((cell - starts[s]) / max(spans[s], 1e-9), 0.0), 1.0)
            d = max((1 - t) * from_a + t * from_b - t * (1 - t) * squared_lengths[s], 0.0)
            column = cell if cell < n_cells else cell % n_cells
            # A cell just before this segment belongs to the previous one, if there is one.
            if starts[s] <= cell <= starts[s] + spans[s] or row[column] == np.inf:
                row[column] = d
    return squared
