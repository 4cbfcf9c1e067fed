"""The GPU's LLE kernels, run on the CPU by Triton's interpreter."""

import os
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context

import numpy as np
import pytest
from lle_reference import compute_max_row_error, make_lle_inputs
from sklearn.manifold._locally_linear import barycenter_weights

pytestmark = pytest.mark.skipif(not find_spec("triton"), reason="requires Triton")


@pytest.fixture(scope="module")
def solve():
    """Solve in another process, because Triton reads `TRITON_INTERPRET` once, when it is imported."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        yield lambda *arguments: executor.submit(interpret_kernels, *arguments).result()


def interpret_kernels(queries, weight_set, neighbours, reg):
    os.environ["TRITON_INTERPRET"] = "1"
    import torch

    from elvc.systems.exemplar.triton_weights import compute_scale, solve_iteratively

    tensors = [torch.tensor(array) for array in (queries, weight_set, neighbours)]
    return solve_iteratively(*tensors, reg, compute_scale(tensors[1])).numpy()


@pytest.mark.parametrize(("k", "dim", "reg", "scale"), [(50, 40, 1e-3, 1e-6), (64, 8, 2.5e-4, 1e6), (1, 33, 1e-1, 1)])
@pytest.mark.slow
def test_triton_weights_match_scikit_learn(solve, k, dim, reg, scale):
    _, queries, _, weight_set, _ = (scale * array for array in make_lle_inputs(dim=dim, frames=2))
    neighbours = np.arange(2 * k).reshape(2, k)
    expected = barycenter_weights(queries.astype(float), weight_set.astype(float), neighbours, reg)
    assert compute_max_row_error(solve(queries, weight_set, neighbours, reg), expected) < 2e-3


@pytest.mark.parametrize("scale", [0, 1e-5, 1e4])
def test_triton_weights_are_nan_outside_float16_range(solve, scale):
    _, queries, _, weight_set, _ = make_lle_inputs(rows=100_000, dim=32, frames=2)
    queries[0] *= scale
    weight_set[:8] *= scale
    is_nan = np.isnan(solve(queries, weight_set, np.arange(16).reshape(2, 8), 1e-3))
    assert is_nan[0].all()
    assert scale > 1 or not is_nan[1].any()
