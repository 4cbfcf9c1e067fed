import numpy as np
import pytest
from fastdtw import dtw as compute_reference_dtw
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from elvc.dsp.dtw import find_dtw_path


@given(st.integers(1, 25), st.integers(1, 25), st.sampled_from(["cosine", "euclidean"]), st.integers(0, 99))
@example(300, 40, "euclidean", 0)  # more rows than one block
def test_dtw_path_is_monotone_and_optimal(n, m, distance, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(n, 3)), rng.normal(size=(m, 3))
    costs, path = cdist(x, y, distance), find_dtw_path(x, y, distance)
    assert path[0].tolist() == [0, 0] and path[-1].tolist() == [n - 1, m - 1]
    assert set(map(tuple, np.diff(path, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    optimum, _ = compute_reference_dtw(np.arange(n), np.arange(m), dist=lambda i, j: costs[int(i), int(j)])
    assert costs[path[:, 0], path[:, 1]].sum() == pytest.approx(optimum)


def test_dtw_aligns_a_stretched_copy_with_its_source():
    x = np.random.default_rng(0).normal(size=(50, 8))
    assert find_dtw_path(np.repeat(x, 2, axis=0), x, "cosine")[:, 1].tolist() == np.repeat(np.arange(50), 2).tolist()
