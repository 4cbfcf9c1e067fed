"""LLE weights on the CPU, by conjugate gradients that never form a Gram matrix.

For a query x with neighbours n_j, the weights minimise |x - sum w_j n_j|^2 + ridge |w|^2 with
sum w_j = 1, where ridge = reg * sum |n_j - x|^2 is `reg` times the trace of the local Gram matrix.

Let C be the neighbours less their mean m. Then w = 1/k + C u, where (C'C + ridge I) u = x - m.
The constraint holds by construction, and each step reads the neighbours once.
"""

import numba
import numpy as np

TOLERANCE = 1e-3  # a guaranteed bound on the weights' relative error; the usual error is far smaller
MAX_STEPS = 200  # beyond this, a direct solve is faster

_kernel = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


def compute_lle_weights(queries: np.ndarray, weight_set: np.ndarray, neighbours: np.ndarray, reg: float) -> np.ndarray:
    """Return the (frames, k) weights that reconstruct (frames, dim) `queries` from their `neighbours`."""
    weights, converged = _solve_frames(queries, weight_set, neighbours, reg, MAX_STEPS)
    for frame in np.flatnonzero(~converged):
        offsets = weight_set[neighbours[frame]].astype(np.float64) - queries[frame]
        gram = offsets @ offsets.T
        solution = np.linalg.solve(gram / gram.trace() + reg * np.eye(len(gram)), np.ones(len(gram)))
        weights[frame] = solution / solution.sum()
    return weights


@_kernel
def combine_neighbours(weights: np.ndarray, neighbours: np.ndarray, target_set: np.ndarray) -> np.ndarray:
    """Return the weighted sums, (frames, dim), of each frame's `neighbours` in `target_set`."""
    output = np.zeros((len(weights), target_set.shape[1]), np.float32)
    for frame in range(len(weights)):
        total = output[frame]
        for j in range(weights.shape[1]):
            weight, row = weights[frame, j], target_set[neighbours[frame, j]]
            for d in range(len(total)):
                total[d] += weight * row[d]
    return output


@_kernel
def _solve_frames(
    queries: np.ndarray, weight_set: np.ndarray, neighbours: np.ndarray, reg: float, max_steps: int
) -> tuple[np.ndarray, np.ndarray]:
    frames, k = neighbours.shape
    weights, converged = np.empty((frames, k), np.float32), np.empty(frames, np.bool_)
    centred = np.zeros(((k + 3) // 4 * 4, queries.shape[1]), np.float32)  # padded to a multiple of 4 rows
    weight_offsets = np.empty(len(centred), np.float32)
    for frame in range(frames):
        right_hand_side, trace = _centre_neighbours(queries[frame], weight_set, neighbours[frame], centred)
        weight_offsets[:] = 0
        converged[frame] = trace == 0 or _solve_conjugate_gradients(
            centred, right_hand_side, np.float32(reg * trace), k, max_steps, weight_offsets
        )
        weights[frame] = weight_offsets[:k] + np.float32((1 - weight_offsets[:k].sum()) / k)
    return weights, converged


@_kernel
def _centre_neighbours(
    query: np.ndarray, weight_set: np.ndarray, rows: np.ndarray, centred: np.ndarray
) -> tuple[np.ndarray, float]:
    """Fill `centred` with C; return x - m and the trace."""
    right_hand_side = np.zeros_like(query)
    trace = 0.0
    for j in range(len(rows)):
        row, offset = weight_set[rows[j]], centred[j]
        squared_distance = np.float32(0)
        for d in range(len(query)):
            difference = row[d] - query[d]
            offset[d] = difference
            right_hand_side[d] -= difference
            squared_distance += difference * difference
        trace += float(squared_distance)
    right_hand_side /= np.float32(len(rows))
    for j in range(len(rows)):
        offset = centred[j]
        for d in range(len(query)):
            offset[d] += right_hand_side[d]
    return right_hand_side, trace


@_kernel
def _solve_conjugate_gradients(
    centred: np.ndarray, right_hand_side: np.ndarray, ridge: float, k: int, max_steps: int, weight_offsets: np.ndarray
) -> bool:
    """Write C u to `weight_offsets`; return whether its error is within `TOLERANCE`.

    A residual r changes the weights by at most |r| / (2 sqrt(ridge)), which gives the stopping rule.
    """
    u, residual, direction = np.zeros_like(right_hand_side), right_hand_side.copy(), right_hand_side.copy()
    product, projection = np.empty_like(right_hand_side), np.empty_like(weight_offsets)
    squared_tolerance = 4 * ridge * TOLERANCE**2
    error = _compute_dot_product(residual, residual)
    for _ in range(max_steps):
        # The factor 0.8 is a margin for rounding error.
        if error <= 0.8 * squared_tolerance * (1 / k + _compute_dot_product(weight_offsets, weight_offsets)):
            break
        _apply_normal_matrix(centred, ridge, direction, projection, product)
        step = error / _compute_dot_product(direction, product)
        u += step * direction
        weight_offsets += step * projection
        residual -= step * product
        previous_error, error = error, _compute_dot_product(residual, residual)
        direction *= error / previous_error
        direction += residual
    # The running residual drifts in float32, so convergence is tested on a recomputed one.
    _apply_normal_matrix(centred, ridge, u, weight_offsets, product)
    product -= right_hand_side
    return (
        _compute_dot_product(product, product)
        <= squared_tolerance * (1 / k + _compute_dot_product(weight_offsets, weight_offsets))
        < np.inf
    )


@_kernel
def _apply_normal_matrix(
    centred: np.ndarray, ridge: float, vector: np.ndarray, projection: np.ndarray, product: np.ndarray
) -> None:
    """Set `projection` = C v and `product` = (C'C + ridge I) v, reusing four rows while they are in cache."""
    for d in range(len(vector)):
        product[d] = ridge * vector[d]
    for j in range(0, len(centred), 4):
        row0, row1, row2, row3 = centred[j], centred[j + 1], centred[j + 2], centred[j + 3]
        s0 = s1 = s2 = s3 = np.float32(0)
        for d in range(len(vector)):
            s0 += row0[d] * vector[d]
            s1 += row1[d] * vector[d]
            s2 += row2[d] * vector[d]
            s3 += row3[d] * vector[d]
        for d in range(len(vector)):
            product[d] += s0 * row0[d] + s1 * row1[d] + s2 * row2[d] + s3 * row3[d]
        projection[j], projection[j + 1], projection[j + 2], projection[j + 3] = s0, s1, s2, s3


@_kernel
def _compute_dot_product(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for d in range(len(a)):
        total += a[d] * b[d]
    return total
