"""Deltas, and the maximum-likelihood trajectory under them (MLPG)."""

import numpy as np
from scipy.linalg import solveh_banded


def append_deltas(frames: np.ndarray) -> np.ndarray:
    """Extend (frames, dim) to (frames, 2 dim) with backward differences, as in sprocket. The first delta is 0."""
    return np.hstack([frames, np.diff(frames, axis=0, prepend=frames[:1])])


def solve_mlpg(means: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Return the most likely (frames, dim) trajectory under (frames, 2 dim) `means` and full `precisions`.

    With backward differences the normal equations are block tridiagonal, so a banded solve takes linear time.
    """
    frame_count, dim = len(means), means.shape[1] // 2
    static, delta = slice(dim), slice(dim, None)
    weighted_means = np.einsum("tij,tj->ti", precisions, means)
    cross, delta_only = precisions[1:, static, delta], precisions[1:, delta, delta]

    right_hand_side = weighted_means[:, static].copy()
    right_hand_side[1:] += weighted_means[1:, delta]
    right_hand_side[:-1] -= weighted_means[1:, delta]
    columns = np.zeros((frame_count, 3 * dim, dim))  # each frame's diagonal block, the one below it, and padding
    columns[:, static] = precisions[:, static, static]
    columns[1:, static] += cross + cross.swapaxes(1, 2) + delta_only
    columns[:-1, static] += delta_only
    columns[:-1, dim : 2 * dim] = -cross - delta_only

    dim_indices = np.arange(dim)
    bands = columns[:, dim_indices[:, None] + np.arange(2 * dim), dim_indices[:, None]].reshape(frame_count * dim, -1).T
    if frame_count == 1:  # SciPy's tridiagonal case rejects a single unknown
        return np.linalg.solve(columns[0, static], right_hand_side[0])[None]
    return solveh_banded(bands, right_hand_side.ravel(), lower=True).reshape(frame_count, dim)
