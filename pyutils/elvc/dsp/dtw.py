"""Exact dynamic time warping with three unweighted steps."""

from typing import Literal

import numba
import numpy as np

_BLOCK_ROWS = 128  # distances exist a block at a time, so a cell costs one byte of memory
_DIAGONAL, _UP, _LEFT = 0, 1, 2


def find_dtw_path(x: np.ndarray, y: np.ndarray, distance: Literal["cosine", "euclidean"]) -> np.ndarray:
    """Find the minimum-cost monotone path between `x`, (n, dim), and `y`, (m, dim), as (steps, 2) indices."""
    x, y = np.ascontiguousarray(x, np.float64), np.ascontiguousarray(y, np.float64)
    if distance == "cosine":
        x, y = normalise_rows(x), normalise_rows(y)
    x_squared, y_squared = np.square(x).sum(axis=1), np.square(y).sum(axis=1)
    backpointers = np.empty((len(x), len(y)), np.uint8)
    cumulative_costs = np.full(len(y) + 1, np.inf)
    cumulative_costs[0] = 0
    for start in range(0, len(x), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        _accumulate_costs(
            x[rows] @ y.T, x_squared[rows], y_squared, distance == "cosine", cumulative_costs, backpointers[rows]
        )
    return _backtrack_path(backpointers)


def align_similarities(similarities: np.ndarray) -> np.ndarray:
    """Return the DTW path, (steps, 2), through an (n, m) matrix of cosine similarities."""
    backpointers, cumulative_costs = np.empty(similarities.shape, np.uint8), np.full(similarities.shape[1] + 1, np.inf)
    cumulative_costs[0] = 0
    _accumulate_costs(similarities.astype(np.float64), np.empty(0), np.empty(0), True, cumulative_costs, backpointers)
    return _backtrack_path(backpointers)


def normalise_rows(frames: np.ndarray) -> np.ndarray:
    """Scale each row to unit L2 norm. Rows of zeros stay zero."""
    return frames / compute_row_norms(frames)[:, None]


def compute_row_norms(frames: np.ndarray) -> np.ndarray:
    """Compute the L2 norm of each row, floored at 1e-20 so that it can be a divisor."""
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", frames, frames)), 1e-20)


@numba.njit(cache=True, nogil=True)
def _accumulate_costs(
    products: np.ndarray,
    x_squared: np.ndarray,
    y_squared: np.ndarray,
    is_cosine: bool,
    cumulative_costs: np.ndarray,
    backpointers: np.ndarray,
) -> None:
    """Advance `cumulative_costs`, those of the previous row offset by 1, through a block of rows, in place."""
    row = np.full_like(cumulative_costs, np.inf)
    diagonal, up, left = cumulative_costs[:-1], cumulative_costs[1:], row[:-1]
    for i in range(len(products)):
        costs, move = products[i], backpointers[i]
        for j in range(len(costs)):
            costs[j] = 1 - costs[j] if is_cosine else np.sqrt(max(x_squared[i] + y_squared[j] - 2 * costs[j], 0.0))
        total = np.inf
        for j in range(len(costs)):  # only this loop has a loop-carried dependency; the others vectorise
            row[j + 1] = total = min(min(diagonal[j], up[j]), total) + costs[j]
        for j in range(len(costs)):
            move[j] = _LEFT if left[j] < min(diagonal[j], up[j]) else _UP if up[j] < diagonal[j] else _DIAGONAL
        for j in range(len(row)):
            cumulative_costs[j] = row[j]


@numba.njit(cache=True, nogil=True)
def _backtrack_path(backpointers: np.ndarray) -> np.ndarray:
    i, j = backpointers.shape[0] - 1, backpointers.shape[1] - 1
    path = np.zeros((i + j + 1, 2), np.int64)
    step = len(path) - 1
    while i > 0 or j > 0:
        path[step, 0], path[step, 1] = i, j
        move = _LEFT if i == 0 else _UP if j == 0 else backpointers[i, j]
        i -= move != _LEFT
        j -= move != _UP
        step -= 1
    return path[step:]
