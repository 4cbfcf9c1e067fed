"""Inputs and a float64 reference for the LLE tests."""

import numpy as np


def compute_reference_lle(match_query, weight_query, match_set, weight_set, target_set, k, reg):
    """Run the paper's method one frame at a time, in float64."""
    match_set = match_set / np.linalg.norm(match_set.astype(float), axis=1, keepdims=True)
    output = []
    for match, query in zip(match_query.astype(float), weight_query.astype(float), strict=True):
        rows = np.argsort(-match_set @ match, kind="stable")[:k]
        gram = (weight_set[rows] - query) @ (weight_set[rows] - query).T
        solution = np.linalg.solve(gram + reg * np.trace(gram) * np.eye(k), np.ones(k))
        output.append(solution / solution.sum() @ target_set[rows])
    return np.array(output)


def make_lle_inputs(rows=700, dim=96, frames=20, seed=0):
    """Return the arrays of `lle_convert`. Like real features, they have a large mean and a decaying spectrum."""
    rng = np.random.default_rng(seed)
    match = rng.normal(size=(rows + frames, 12)).astype(np.float32)
    weight = (3 + rng.normal(size=(rows + frames, dim)) / np.sqrt(np.arange(1, dim + 1))).astype(np.float32)
    return match[rows:], weight[rows:], match[:rows], weight[:rows], rng.normal(1, size=(rows, 30)).astype(np.float32)


def compute_max_row_error(output, expected):
    """Return the largest relative error of any row."""
    return (np.linalg.norm(output - expected, axis=1) / np.linalg.norm(expected, axis=1)).max()
