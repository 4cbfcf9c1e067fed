"""LLE weights on a GPU, by conjugate gradients (CG) on float16 Gram matrices.

Let C be a query's neighbours less their mean, and m that mean less the query. The weights are 1/k + v, where
(C C' + ridge I) v = -C m. CG is bound by memory bandwidth, so C and C C' are stored in float16 and all sums are
float32. Iterative refinement, whose residual comes from C, removes the rounding error of C C'.
"""

import torch
import triton
import triton.language as tl

MAX_K = 1024  # a frame's vectors are held in registers
MAX_ROUNDING_RATIO = 0.25  # above it, refinement converges too slowly
MAX_STEPS = 400  # of CG, over all passes
FIRST_TOLERANCE, FINAL_TOLERANCE = 2e-2, 2e-3  # bounds on the weights' relative error; it is usually under half
_TYPICAL_DISTANCE = 16.0  # after scaling; its square is well inside the range of float16
_MIN_RIDGE = 1e-2  # after scaling; a smaller one is comparable with the rounding of subnormal float16 values
_BLOCK_DIM = 32
_STRIP_ROWS, _WARP_COUNT = 16, 4


def supports_settings(k: int, reg: float) -> bool:
    return k <= MAX_K and _estimate_rounding_ratio(k, reg) <= MAX_ROUNDING_RATIO


def _estimate_rounding_ratio(k: int, reg: float) -> float:
    """Return the norm of the Gram matrix's rounding error over the ridge: the ratio of error left by each pass."""
    return 5e-4 / (k**0.5 * reg)


def compute_scale(weight_set: torch.Tensor) -> float:
    """Return the factor that brings distances within the (rows, dim) `weight_set` into the range of float16."""
    deviation = weight_set.var(dim=0, correction=0).sum().sqrt().item()
    return _TYPICAL_DISTANCE / deviation if deviation > 0 else 1.0


def solve_iteratively(
    queries: torch.Tensor, weight_set: torch.Tensor, neighbours: torch.Tensor, reg: float, scale: float
) -> torch.Tensor:
    """Return (frames, k) weights for (frames, dim) `queries`; NaN for a frame that does not converge in float16."""
    (frame_count, k), dim = neighbours.shape, queries.shape[1]
    padded_k, block_count = max(_STRIP_ROWS, triton.next_power_of_2(k)), triton.cdiv(dim, _BLOCK_DIM)
    padded_dim = block_count * _BLOCK_DIM
    centred = queries.new_empty((frame_count, padded_k, padded_dim), dtype=torch.float16)
    mean_offsets = queries.new_empty((frame_count, padded_dim))
    partial_traces = queries.new_empty((frame_count, block_count))
    _centre_neighbours[frame_count, block_count](
        queries,
        weight_set,
        neighbours,
        centred,
        mean_offsets,
        partial_traces,
        scale,
        k,
        dim,
        padded_k,
        padded_dim,
        _BLOCK_DIM,
        num_warps=8,
    )
    weights, workspace = queries.new_empty((frame_count, k)), queries.new_empty((frame_count, 2, padded_k))
    _solve_frames[(frame_count,)](
        centred @ centred.mT,
        centred,
        mean_offsets,
        reg * partial_traces.sum(dim=1),
        workspace,
        weights,
        k,
        MAX_STEPS,
        FIRST_TOLERANCE,
        FINAL_TOLERANCE,
        _MIN_RIDGE,
        _estimate_rounding_ratio(k, reg),
        padded_k,
        padded_dim,
        _BLOCK_DIM,
        _STRIP_ROWS,
        num_warps=_WARP_COUNT,
    )
    return weights


@triton.jit
def _centre_neighbours(
    queries: tl.tensor,
    weight_set: tl.tensor,
    neighbours: tl.tensor,
    centred: tl.tensor,
    mean_offsets: tl.tensor,
    partial_traces: tl.tensor,
    scale: float,
    k: int,
    dim: int,
    padded_k: tl.constexpr,
    padded_dim: tl.constexpr,
    block_dim: tl.constexpr,
) -> None:
    """Write `block_dim` columns of one frame's C and m, and their part of the uncentred Gram matrix's trace."""
    frame, block = tl.program_id(0).to(tl.int64), tl.program_id(1)
    rows, columns = tl.arange(0, padded_k), block * block_dim + tl.arange(0, block_dim)
    is_valid = (rows < k)[:, None] & (columns < dim)[None, :]
    indices = tl.load(neighbours + frame * k + rows, rows < k, 0)
    query = tl.load(queries + frame * dim + columns, columns < dim, 0.0)
    values = tl.load(weight_set + indices[:, None] * dim + columns[None, :], is_valid, 0.0)
    offsets = tl.where(is_valid, (values - query[None, :]) * scale, 0.0)
    mean = tl.sum(offsets, 0) / k
    tl.store(mean_offsets + frame * padded_dim + columns, mean)
    tl.store(partial_traces + frame * tl.num_programs(1) + block, tl.sum(tl.sum(offsets * offsets, 0), 0))
    output = centred + (frame * padded_k + rows[:, None]) * padded_dim + columns[None, :]
    tl.store(output, tl.where(is_valid, offsets - mean[None, :], 0.0).to(tl.float16))


@triton.jit
def _solve_frames(
    grams: tl.tensor,
    centred: tl.tensor,
    mean_offsets: tl.tensor,
    ridges: tl.tensor,
    workspace: tl.tensor,
    weights: tl.tensor,
    k: int,
    max_steps: int,
    first_tolerance: float,
    final_tolerance: float,
    min_ridge: float,
    rounding_ratio: float,
    padded_k: tl.constexpr,
    padded_dim: tl.constexpr,
    block_dim: tl.constexpr,
    strip_rows: tl.constexpr,
) -> None:
    """Solve one frame. A residual r changes the weights by at most |r| / ridge, which gives the stopping rule."""
    frame, rows = tl.program_id(0).to(tl.int64), tl.arange(0, padded_k)
    grams += frame * padded_k * padded_k
    centred += frame * padded_k * padded_dim
    mean_offsets += frame * padded_dim
    workspace += frame * 2 * padded_k
    ridge = tl.load(ridges + frame)
    solution = tl.zeros((padded_k,), tl.float32)
    converged = ridge >= min_ridge
    needs_pass = converged
    pass_count, step_count = 0, 0
    while needs_pass:
        tolerance = ridge * tl.where(pass_count == 0, first_tolerance, final_tolerance)
        residual = _compute_gradient(centred, mean_offsets, solution, padded_k, padded_dim, block_dim)
        residual = -residual - ridge * solution
        direction = residual
        error = tl.sum(residual * residual, 0)
        max_error = tolerance * tolerance * (1.0 / k + tl.sum(solution * solution, 0))
        rounding_error = rounding_ratio * rounding_ratio * error  # what this pass will leave, squared
        while (error > max_error) & (step_count < max_steps):
            product = _multiply_symmetric(grams, direction, workspace, padded_k, strip_rows) + ridge * direction
            step = error / tl.sum(direction * product, 0)
            solution += step * direction
            residual -= step * product
            new_error = tl.sum(residual * residual, 0)
            direction = residual + new_error / error * direction
            error = new_error
            max_error = tolerance * tolerance * (1.0 / k + tl.sum(solution * solution, 0))
            step_count += 1
        converged = (error <= max_error) & (max_error < float("inf"))
        needs_pass = converged & ((pass_count == 0) | (rounding_error > max_error))
        pass_count += 1
    solution += (1.0 - tl.sum(solution, 0)) / k
    tl.store(weights + frame * k + rows, tl.where(converged, solution, float("nan")), rows < k)


@triton.jit
def _compute_gradient(
    centred: tl.tensor,
    mean_offset: tl.tensor,
    solution: tl.tensor,
    padded_k: tl.constexpr,
    padded_dim: tl.constexpr,
    block_dim: tl.constexpr,
) -> tl.tensor:
    """Return C (C' v + m) for v = `solution`, reading C once."""
    rows = tl.arange(0, padded_k)
    gradient = tl.zeros((padded_k,), tl.float32)
    for start in range(0, padded_dim, block_dim // 2):
        columns = start + tl.arange(0, block_dim // 2)
        tile = tl.load(centred + rows[:, None] * padded_dim + columns[None, :]).to(tl.float32)
        reconstruction_error = tl.sum(tile * solution[:, None], 0) + tl.load(mean_offset + columns)
        gradient += tl.sum(tile * reconstruction_error[None, :], 1)
    return gradient


@triton.jit
def _multiply_symmetric(
    matrix: tl.tensor, vector: tl.tensor, workspace: tl.tensor, size: tl.constexpr, strip_rows: tl.constexpr
) -> tl.tensor:
    """Return `matrix` times `vector`, reading only the upper triangle. `workspace` holds 2 `size` values."""
    columns = tl.arange(0, size)
    tl.store(workspace + columns, vector)  # Triton cannot slice a tensor in registers
    tl.debug_barrier()
    lower_products = tl.zeros((strip_rows, size), tl.float32)
    for start in range(0, size, strip_rows):
        rows = start + tl.arange(0, strip_rows)
        strip = tl.load(matrix + rows[:, None] * size + columns[None, :], (columns >= start)[None, :], 0.0)
        strip = strip.to(tl.float32)
        tl.store(workspace + size + rows, tl.sum(strip * vector[None, :], 1))
        strip = tl.where((columns >= start + strip_rows)[None, :], strip, 0.0)
        lower_products += strip * tl.load(workspace + rows)[:, None]
    tl.debug_barrier()
    return tl.sum(lower_products, 0) + tl.load(workspace + size + columns)
