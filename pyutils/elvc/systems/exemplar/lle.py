"""Exemplar conversion by locally linear embedding (LLE)."""

import numpy as np
from numpy.typing import ArrayLike

from elvc.compute.devices import check_device
from elvc.compute.threads import get_thread_count, map_in_threads
from elvc.dsp.dtw import compute_row_norms, normalise_rows
from elvc.errors import ElvcError
from elvc.systems.exemplar.search import find_nearest_neighbours
from elvc.systems.exemplar.weights import combine_neighbours, compute_lle_weights

MIN_REG = 1e-10  # below this even a float64 solve is unreliable
_BLOCK_FRAMES = 512


def lle_convert(
    match_query: ArrayLike,
    weight_query: ArrayLike,
    match_set: ArrayLike,
    weight_set: ArrayLike,
    target_set: ArrayLike,
    *,
    k: int = 512,
    reg: float = 1e-3,
    device: str = "cpu",
) -> np.ndarray:
    """Convert frames by LLE. The queries are (frames, dim) and the sets (rows, dim).

    For each frame: find the `k` rows of `match_set` nearest in cosine to `match_query`; find the
    weights, summing to one, with which those rows of `weight_set` best reconstruct `weight_query`; and
    apply them to those rows of `target_set`. `reg` times its trace is added to the diagonal of each
    local Gram matrix. Returns float32 of shape (frames, target dim).
    """
    return Exemplars(match_set, weight_set, target_set, device).convert(match_query, weight_query, k, reg)


class Exemplars:
    """A dictionary prepared once for many queries. With no weight set, neighbours have equal weights."""

    def __init__(self, match_set: ArrayLike, weight_set: ArrayLike | None, target_set: ArrayLike, device: str = "cpu"):
        self._match_set = _validate_matrix("match_set", match_set)
        self._scales = 1 / compute_row_norms(self._match_set)  # a scaled copy would double the set's memory
        row_count = len(self._match_set)
        self._weight_set = (
            None if weight_set is None else _validate_matrix("weight_set", weight_set, row_count=row_count)
        )
        self._target_set = _validate_matrix("target_set", target_set, row_count=row_count)
        self._batched = None
        if check_device(device) != "cpu":
            from elvc.systems.exemplar.batched import BatchedSolver  # the CPU path starts faster without torch

            self._batched = BatchedSolver(self._match_set, self._weight_set, self._target_set, device)

    def convert(self, match_query: ArrayLike, weight_query: ArrayLike | None, k: int, reg: float) -> np.ndarray:
        """Return (frames, target dim); see `lle_convert`."""
        check_dictionary_size(len(self._match_set), k)
        if not MIN_REG <= reg < np.inf:
            raise ElvcError(f"reg = {reg} must be at least {MIN_REG}; the default is 1e-3")
        match = _validate_matrix("match_query", match_query, dim=self._match_set.shape[1])
        weight = None
        if self._weight_set is not None:
            weight = _validate_matrix("weight_query", weight_query, len(match), self._weight_set.shape[1])
        if self._batched:
            return self._batched.convert(match, weight, k, reg)
        match = normalise_rows(match)

        def convert_block(frames: np.ndarray) -> np.ndarray:
            neighbours = find_nearest_neighbours(match[frames], self._match_set, self._scales, k)
            if weight is None or self._weight_set is None:
                weights = np.full(neighbours.shape, 1 / k, np.float32)
            else:
                weights = compute_lle_weights(weight[frames], self._weight_set, neighbours, float(reg))
            return combine_neighbours(weights, neighbours, self._target_set)

        block_count = get_thread_count() * (1 + len(match) // (_BLOCK_FRAMES * get_thread_count()))
        return np.concatenate(map_in_threads(convert_block, np.array_split(np.arange(len(match)), block_count)))


def check_dictionary_size(row_count: int, k: int) -> None:
    if not 1 <= k <= row_count:
        raise ElvcError(f"k = {k} must be from 1 to the dictionary's {row_count} rows; lower k or add pairs")


def _validate_matrix(
    name: str, values: ArrayLike | None, row_count: int | None = None, dim: int | None = None
) -> np.ndarray:
    matrix = np.ascontiguousarray(values, dtype=np.float32)
    if matrix.ndim != 2 or row_count not in (None, matrix.shape[0]) or dim not in (None, matrix.shape[1]):
        raise ElvcError(f"{name} has shape {matrix.shape}, expected ({row_count or 'frames'}, {dim or 'dim'})")
    if not np.isfinite(np.einsum("ij,ij->i", matrix, matrix)).all():
        raise ElvcError(f"{name} has NaN, infinite or overflowing values; check the features")
    return matrix
