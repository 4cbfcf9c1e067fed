import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from lle_reference import compute_max_row_error, compute_reference_lle, make_lle_inputs
from sklearn.manifold._locally_linear import barycenter_weights

import elvc
from elvc.dsp.dtw import normalise_rows
from elvc.systems.exemplar import weights
from elvc.systems.exemplar.batched import BatchedSolver, _split_float16
from elvc.systems.exemplar.dictionary import align_pair, select_dictionary_rows
from elvc.systems.exemplar.lle import Exemplars
from elvc.systems.exemplar.search import find_nearest_neighbours


@pytest.mark.parametrize("reg", [1e-1, 1e-3, 1e-5, 1e-8])
@pytest.mark.parametrize("dim", [8, 96, 768])
def test_lle_convert_matches_float64_reference(dim, reg):
    arrays = make_lle_inputs(dim=dim, frames=8)
    assert compute_max_row_error(elvc.lle_convert(*arrays, reg=reg), compute_reference_lle(*arrays, 512, reg)) < 1e-3


@pytest.mark.parametrize("reg", [1e-3, 1e-7])
def test_batched_solver_matches_float64_reference_on_cpu(reg):
    match_query, weight_query, match_set, weight_set, target_set = arrays = make_lle_inputs()
    solver = BatchedSolver(match_set, weight_set, target_set, "cpu")
    assert (
        compute_max_row_error(
            solver.convert(match_query, weight_query, 100, reg), compute_reference_lle(*arrays, 100, reg)
        )
        < 1e-3
    )


def test_split_float16_products_have_float32_accuracy():
    rows = torch.tensor(normalise_rows(make_lle_inputs(dim=1024)[3]))
    high, low = (part.double() for part in _split_float16(rows))
    products = low @ high.T + high @ low.T + high @ high.T
    assert (products / 1024**2 - rows.double() @ rows.double().T).abs().max() < 1e-7


def test_solvers_average_neighbours_without_weight_set():
    match_query, _, match_set, _, target_set = make_lle_inputs()
    expected = target_set[np.argsort(-match_query @ normalise_rows(match_set).T)[:, :8]].mean(axis=1)
    for solver in Exemplars(match_set, None, target_set), BatchedSolver(match_set, None, target_set, "cpu"):
        np.testing.assert_allclose(solver.convert(match_query, None, 8, 1e-3), expected, atol=1e-5)


@given(st.integers(1, 40), st.integers(1, 50), st.integers(-7, 0), st.integers(-4, 4), st.integers(0, 99))
def test_lle_weights_sum_to_one_and_match_scikit_learn(k, dim, log_reg, log_scale, seed):
    _, queries, _, weight_set, _ = (10.0**log_scale * x for x in make_lle_inputs(rows=40, dim=dim, frames=3, seed=seed))
    neighbours = np.tile(np.arange(k), (3, 1))
    actual = weights.compute_lle_weights(queries, weight_set, neighbours, 10.0**log_reg)
    reference = barycenter_weights(queries.astype(float), weight_set.astype(float), neighbours, 10.0**log_reg)
    np.testing.assert_allclose(actual.sum(axis=1), 1, atol=1e-4)
    assert compute_max_row_error(actual, reference) < 1.1 * weights.TOLERANCE


def test_lle_weights_fall_back_to_direct_solve(monkeypatch):
    monkeypatch.setattr(weights, "MAX_STEPS", 1)
    arrays = make_lle_inputs()
    assert compute_max_row_error(elvc.lle_convert(*arrays, k=64), compute_reference_lle(*arrays, 64, 1e-3)) < 1e-5


@pytest.mark.parametrize("offset", [0, 1])
def test_lle_weights_are_equal_for_identical_rows(offset):
    identical_rows, query = np.ones((600, 16)), np.ones((2, 16)) + offset
    converted = elvc.lle_convert(query, query, identical_rows, identical_rows, np.eye(600))
    np.testing.assert_allclose(converted, [[1 / 512] * 512 + [0] * 88] * 2, atol=1e-6)


@given(st.integers(1, 5000), st.integers(1, 300), st.integers(0, 99))
def test_neighbour_search_is_exact_and_breaks_ties_by_index(rows, k, seed):
    rng = np.random.default_rng(seed)
    candidates, queries = (rng.integers(-3, 4, (n, 5)).astype(np.float32) for n in (rows + k, 3))
    scales = rng.integers(1, 4, len(candidates)).astype(np.float32)
    expected = np.sort(np.argsort(-queries @ candidates.T * scales, kind="stable")[:, :k])
    np.testing.assert_array_equal(find_nearest_neighbours(queries, candidates, scales, k), expected)


def test_lle_convert_is_independent_of_thread_count(monkeypatch):
    arrays = make_lle_inputs(frames=1100)
    outputs = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        outputs.append(elvc.lle_convert(*arrays, k=16))
    np.testing.assert_allclose(*outputs, atol=1e-6)


def test_lle_convert_accepts_zero_frames():
    assert elvc.lle_convert(*make_lle_inputs(frames=0)).shape == (0, 30)


def test_lle_convert_names_invalid_arguments():
    arrays = make_lle_inputs(rows=100)
    with pytest.raises(elvc.ElvcError, match=r"k = 512 .* 100 rows"):
        elvc.lle_convert(*arrays)
    with pytest.raises(elvc.ElvcError, match="reg = 0"):
        elvc.lle_convert(*arrays, k=4, reg=0)
    with pytest.raises(elvc.ElvcError, match="target_set has shape"):
        elvc.lle_convert(*arrays[:4], arrays[4][1:], k=4)
    with pytest.raises(elvc.ElvcError, match="match_query has NaN"):
        elvc.lle_convert(arrays[0] * np.nan, *arrays[1:], k=4)
    with pytest.raises(elvc.ElvcError, match="no GPU"):
        elvc.lle_convert(*arrays, k=4, device="cuda:99")


def test_dictionary_rows_follow_the_path():
    el = np.array([[1, 0], [0, 1], [0, 1]], np.float32)
    nl = np.array([[1, 0.3], [1, 0], [1, 0.2], [0, 1]], np.float32)
    alignment = align_pair(el, nl)
    assert np.array(select_dictionary_rows(alignment, "step")).tolist() == [[0, 0, 0, 1, 2], [0, 1, 2, 3, 3]]
    assert np.array(select_dictionary_rows(alignment, "frame")).tolist() == [[0, 1, 2], [1, 3, 3]]
