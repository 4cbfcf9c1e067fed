"""Neighbour search and LLE weights as batched tensor operations, for a GPU."""

import os
import shutil
from contextlib import nullcontext
from importlib.util import find_spec

import numpy as np
import torch
from torch.nn.functional import embedding_bag, normalize

from elvc.compute.devices import uses_mixed_precision

_BATCH_BYTES = 2**31
_MIN_FLOAT32_REG = 1e-4  # a float32 solve has a relative error of about 1e-7 / reg
_SPLIT_SCALE = 1024.0  # keeps the low part of a unit vector out of the subnormal range of float16


class BatchedSolver:
    """Holds the match, weight and target sets on a torch device."""

    def __init__(self, match_set: np.ndarray, weight_set: np.ndarray | None, target_set: np.ndarray, device: str):
        self._device = device
        self._uses_float16 = uses_mixed_precision(device)
        self._match_set, self._target_set = _normalise_rows(self._upload(match_set)), self._upload(target_set)
        self._weight_set = None if weight_set is None else self._upload(weight_set)
        if self._uses_float16:
            high, low = _split_float16(self._match_set)
            self._match_set = torch.cat([high, low, high], dim=1)
        self._float16_scale = None
        if self._uses_float16 and self._weight_set is not None and _can_compile_triton():
            from elvc.systems.exemplar import triton_weights

            self._float16_scale = triton_weights.compute_scale(self._weight_set)

    def convert(self, match_query: np.ndarray, weight_query: np.ndarray | None, k: int, reg: float) -> np.ndarray:
        """Return (frames, target dim), as `Exemplars.convert` does."""
        dim = 0 if weight_query is None else weight_query.shape[1]
        batch_frames = max(1, _BATCH_BYTES // (4 * len(self._match_set) + 2 * k * (k + dim)))
        output = np.empty((len(match_query), self._target_set.shape[1]), np.float32)
        with nullcontext() if self._device == "cpu" else torch.cuda.device(self._device):
            for start in range(0, len(output), batch_frames):
                frames = slice(start, start + batch_frames)
                neighbours = self._find_neighbours(self._upload(match_query[frames]), k)
                if weight_query is None:
                    weights = torch.full(neighbours.shape, 1 / k, device=self._device)
                else:
                    weights = self._compute_weights(self._upload(weight_query[frames]), neighbours, reg)
                converted = embedding_bag(neighbours, self._target_set, mode="sum", per_sample_weights=weights)
                torch.from_numpy(output[frames]).copy_(converted)
        return output

    def _find_neighbours(self, queries: torch.Tensor, k: int) -> torch.Tensor:
        """Return the indices, (frames, k), of the rows nearest in cosine to the (frames, dim) `queries`."""
        queries = _normalise_rows(queries)
        if self._uses_float16:
            # Three float16 products are as accurate as one in float32, and faster. One alone changes the neighbours.
            high, low = _split_float16(queries)
            similarities = torch.mm(torch.cat([low, high, high], dim=1), self._match_set.T, out_dtype=torch.float32)
        else:
            similarities = queries @ self._match_set.T
        return similarities.topk(k, sorted=False).indices

    def _compute_weights(self, queries: torch.Tensor, neighbours: torch.Tensor, reg: float) -> torch.Tensor:
        """Return (frames, k) weights: by conjugate gradients where those apply and converge, and else by Cholesky."""
        assert self._weight_set is not None
        if self._float16_scale is not None:
            from elvc.systems.exemplar.triton_weights import solve_iteratively, supports_settings

            if supports_settings(neighbours.shape[1], reg):
                weights = solve_iteratively(queries, self._weight_set, neighbours, reg, self._float16_scale)
                unsolved = weights[:, 0].isnan().nonzero()[:, 0]
                if len(unsolved):
                    weights[unsolved] = _solve_directly(queries[unsolved], self._weight_set, neighbours[unsolved], reg)
                return weights
        return _solve_directly(queries, self._weight_set, neighbours, reg)

    def _upload(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self._device)


def _solve_directly(
    queries: torch.Tensor, weight_set: torch.Tensor, neighbours: torch.Tensor, reg: float
) -> torch.Tensor:
    """Return float32 (frames, k) weights for (frames, dim) `queries`, by Cholesky factorisation."""
    dtype = torch.float32 if reg >= _MIN_FLOAT32_REG else torch.float64
    k, dim = neighbours.shape[1], queries.shape[1]
    batch_frames = max(1, _BATCH_BYTES // (2 * dtype.itemsize * k * (k + dim)))
    solutions = []
    for batch_queries, rows in zip(queries.split(batch_frames), neighbours.split(batch_frames), strict=True):
        offsets = weight_set[rows].to(dtype).sub_(batch_queries[:, None])
        gram = offsets @ offsets.mT
        diagonal = gram.diagonal(dim1=1, dim2=2)
        trace = diagonal.sum(dim=1, keepdim=True)
        diagonal += torch.where(trace > 0, reg * trace, 1.0)
        solutions.append(torch.cholesky_solve(torch.ones_like(gram[:, :, :1]), torch.linalg.cholesky(gram))[:, :, 0])
    solution = torch.cat(solutions)
    return (solution / solution.sum(dim=1, keepdim=True)).float()


def _normalise_rows(matrix: torch.Tensor) -> torch.Tensor:
    return normalize(matrix, eps=1e-20)


def _split_float16(unit_rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return high and low float16 parts whose sum is a multiple of `unit_rows`, to 22 bits."""
    scaled = unit_rows * _SPLIT_SCALE
    high = scaled.half()
    return high, (scaled - high).half()


def _can_compile_triton() -> bool:
    """Return whether Triton is installed, with the C compiler that it needs to build its kernel launcher."""
    has_compiler = any(map(shutil.which, [os.environ.get("CC", "gcc"), "clang"]))
    return has_compiler and find_spec("triton") is not None
