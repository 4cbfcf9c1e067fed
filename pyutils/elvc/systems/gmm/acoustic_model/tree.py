"""State tying: decision trees that cluster acoustically similar triphone states."""

import heapq
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage

from elvc.systems.gmm.acoustic_model.gaussians import expand_frames
from elvc.systems.gmm.acoustic_model.graphs import SILENCE_ID
from elvc.systems.gmm.acoustic_model.viterbi import STATES

MIN_LEAF_FRAMES = 40
_LEFT, _RIGHT = 0, 2


class _Leaf(NamedTuple):
    phone: int
    position: int
    contexts: np.ndarray  # (phones, phones) bool: the left and right phones that reach it
    rows: np.ndarray  # rows of the statistics


def build_monophone_tying(phone_count: int) -> np.ndarray:
    """Return the context-independent tied state of each (left, centre, right, position)."""
    states = np.arange(phone_count * STATES, dtype=np.int32).reshape(1, phone_count, 1, STATES)
    return np.tile(states, (phone_count, 1, phone_count, 1))


def build_triphone_tying(
    aligned: Iterable[tuple[np.ndarray, np.ndarray]], phone_count: int, max_leaves: int
) -> np.ndarray:
    """Return the tied state of each (left, centre, right, position), by greedy splits on (frames, path) pairs."""
    labels, sums = _accumulate_statistics(aligned)
    questions = _build_questions(labels[:, 1], sums, phone_count)
    heap: list[tuple[float, int, _Leaf, int, int]] = []
    order = count()

    def push_leaf(leaf: _Leaf) -> None:
        gain, side, question = (
            (0.0, 0, 0) if leaf.phone == SILENCE_ID else _find_best_split(labels[leaf.rows], sums[leaf.rows], questions)
        )
        heapq.heappush(heap, (-gain, next(order), leaf, side, question))

    for phone, position in np.ndindex(phone_count, STATES):
        rows = np.flatnonzero((labels[:, 1] == phone) & (labels[:, 3] == position))
        push_leaf(_Leaf(phone, position, np.ones((phone_count, phone_count), bool), rows))
    while len(heap) < max_leaves and heap[0][0] < 0:
        _, _, leaf, side, question = heapq.heappop(heap)
        for answer in (questions[question], ~questions[question]):
            contexts = leaf.contexts & (answer[:, None] if side == _LEFT else answer)
            push_leaf(leaf._replace(contexts=contexts, rows=leaf.rows[answer[labels[leaf.rows, side]]]))

    tying = build_monophone_tying(phone_count)
    for state, (_, _, leaf, _, _) in enumerate(sorted(heap, key=lambda item: item[1])):
        tying[:, leaf.phone, :, leaf.position][leaf.contexts] = state
    return tying


def _accumulate_statistics(aligned: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Return the observed (left, centre, right, position) labels, and each one's sum of `expand_frames`."""
    totals: dict[tuple[int, ...], np.ndarray] = {}
    for frames, path in aligned:
        starts = np.flatnonzero(np.diff(path, axis=0, prepend=-1).any(axis=1))
        for label, total in zip(
            path[starts].tolist(), np.add.reduceat(expand_frames(frames), starts, dtype=float), strict=True
        ):
            totals[tuple(label)] = totals.get(tuple(label), 0) + total
    return np.array(list(totals)), np.array(list(totals.values()))


def _build_questions(phones: np.ndarray, sums: np.ndarray, phone_count: int) -> np.ndarray:
    """Return (questions, phones) bool: each single phone, and each cluster of acoustically similar phones."""
    totals = np.eye(phone_count)[phones].T @ sums
    phone_sets = list(np.eye(phone_count, dtype=bool))
    for first, second, *_ in linkage(totals[:, : sums.shape[1] // 2] / totals[:, -1:].clip(min=1), "ward"):
        phone_sets.append(phone_sets[int(first)] | phone_sets[int(second)])
    return np.array(phone_sets[:-1])


def _find_best_split(labels: np.ndarray, sums: np.ndarray, questions: np.ndarray) -> tuple[float, int, int]:
    """Return the likelihood gain, the context side and the question; the gain is 0 if no split has enough frames."""
    total_sums = sums.sum(axis=0)
    yes_sums = np.stack([questions[:, labels[:, side]] @ sums for side in (_LEFT, _RIGHT)])
    gains = (
        _compute_log_likelihood(yes_sums)
        + _compute_log_likelihood(total_sums - yes_sums)
        - _compute_log_likelihood(total_sums)
    )
    gains[np.minimum(yes_sums[..., -1], total_sums[-1] - yes_sums[..., -1]) < MIN_LEAF_FRAMES] = 0
    side, question = np.unravel_index(gains.argmax(), gains.shape)
    return float(gains.max()), (_LEFT, _RIGHT)[side], int(question)


def _compute_log_likelihood(sums: np.ndarray) -> np.ndarray:
    """Return the log-likelihood of frames under their own diagonal Gaussian, up to a constant for each frame."""
    dim, counts = sums.shape[-1] // 2, sums[..., -1:].clip(min=1e-10)
    variances = sums[..., dim:-1] / counts - (sums[..., :dim] / counts) ** 2
    return -counts[..., 0] * np.log(variances.clip(min=0.01)).sum(axis=-1) / 2
