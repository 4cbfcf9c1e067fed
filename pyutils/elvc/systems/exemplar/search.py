"""Exact k-nearest-neighbour search on the CPU, in memory that does not grow with the set."""

import numba
import numpy as np

_TILE_ROWS = 2048  # a tile of similarities stays in cache while it is scanned


def find_nearest_neighbours(queries: np.ndarray, match_set: np.ndarray, scales: np.ndarray, k: int) -> np.ndarray:
    """Find the `k` rows of (rows, dim) `match_set` with the highest dot product, times `scales`, with each query.

    `queries` is (frames, dim). Returns (frames, k) ascending indices. Ties go to the lower index.
    """
    scores = np.empty((len(queries), 2 * k), np.float32)
    rows = np.empty((len(queries), 2 * k), np.int64)
    counts = np.zeros(len(queries), np.int64)
    thresholds = np.full(len(queries), -np.inf, np.float32)
    for start in range(0, len(match_set), _TILE_ROWS):
        tile = queries @ match_set[start : start + _TILE_ROWS].T
        tile *= scales[start : start + _TILE_ROWS]
        _update_top_k(tile, start, start + _TILE_ROWS >= len(match_set), scores, rows, counts, thresholds)
    return np.ascontiguousarray(rows[:, :k])


@numba.njit(cache=True, nogil=True)
def _update_top_k(
    tile: np.ndarray,
    first_row: int,
    is_last: bool,
    scores: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    thresholds: np.ndarray,
) -> None:
    """Collect the rows of `tile` above each query's threshold; at 2k candidates, keep k and raise the threshold."""
    k = scores.shape[1] // 2
    for frame in range(len(tile)):
        similarities, candidate_scores, candidate_rows = tile[frame], scores[frame], rows[frame]
        count, threshold = counts[frame], thresholds[frame]
        for column in range(len(similarities)):
            if similarities[column] > threshold:
                candidate_scores[count], candidate_rows[count] = similarities[column], first_row + column
                count += 1
                if count == 2 * k:
                    count, threshold = k, _keep_top_k(candidate_scores, candidate_rows, k)
        if is_last:
            _keep_top_k(candidate_scores[:count], candidate_rows, k)
        counts[frame], thresholds[frame] = count, threshold


@numba.njit(cache=True, nogil=True)
def _keep_top_k(scores: np.ndarray, rows: np.ndarray, k: int) -> float:
    """Move the `k` highest scores to the front, preserving their order; return the lowest of them."""
    threshold = np.partition(scores, len(scores) - k)[len(scores) - k]
    ties_allowed = k - (scores > threshold).sum()
    kept_count = 0
    for index in range(len(scores)):
        score = scores[index]
        scores[kept_count], rows[kept_count] = score, rows[index]
        kept_count += (score > threshold) | ((score == threshold) & (ties_allowed > 0))
        ties_allowed -= score == threshold
    return threshold
