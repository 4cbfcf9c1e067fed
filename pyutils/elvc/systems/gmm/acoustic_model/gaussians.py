"""The output densities of an HMM: a mixture of diagonal Gaussians for each tied state."""

from collections.abc import Iterable
from typing import NamedTuple

import numba
import numpy as np

MIN_FRAMES = 20  # that each Gaussian should have after a split


class Gaussians(NamedTuple):
    starts: np.ndarray  # (states + 1,): state s owns the rows from starts[s] to starts[s + 1]
    weights: np.ndarray  # (gaussians,)
    means: np.ndarray  # (gaussians, dim)
    variances: np.ndarray

    @classmethod
    def build_flat_start(cls, state_count: int, dim: int) -> "Gaussians":
        """Build one standard normal for each state; the features are standardised."""
        return cls(
            np.arange(state_count + 1), np.ones(state_count), np.zeros((state_count, dim)), np.ones((state_count, dim))
        )

    def compute_linear_form(self) -> np.ndarray:
        """Return (gaussians, 2 dim + 1), whose product with `expand_frames(frames)` is each weighted log density."""
        precisions = 1 / self.variances
        constants = np.log(self.weights) - (np.log(2 * np.pi * self.variances) + self.means**2 * precisions).sum(1) / 2
        return np.column_stack([self.means * precisions, -precisions / 2, constants]).astype(np.float32)


def expand_frames(frames: np.ndarray) -> np.ndarray:
    """Expand (frames, dim) to (frames, 2 dim + 1): the values, their squares and 1."""
    return np.column_stack([frames, frames**2, np.ones(len(frames), np.float32)])


def compute_log_likelihoods(
    linear_form: np.ndarray, starts: np.ndarray, frames: np.ndarray, states: np.ndarray
) -> np.ndarray:
    """Return (frames, len(states)) log-likelihoods, from the result of `compute_linear_form`."""
    sizes = np.diff(starts)[states]
    bounds = np.append(0, np.cumsum(sizes))
    rows = np.arange(bounds[-1]) + np.repeat(starts[states] - bounds[:-1], sizes)
    return _compute_log_sums(expand_frames(frames) @ linear_form[rows].T, bounds)


def reestimate_gaussians(
    model: Gaussians, labelled: Iterable[tuple[np.ndarray, np.ndarray]]
) -> tuple[Gaussians, np.ndarray]:
    """Run one EM step on (frames, state of each frame) pairs. Return the model and each Gaussian's occupancy."""
    linear_form = model.compute_linear_form()
    sums = np.zeros(linear_form.shape)
    for frames, states in labelled:
        _accumulate_statistics(expand_frames(frames), states, linear_form, model.starts, sums)
    counts, dim = sums[:, -1], model.means.shape[1]
    # The previous estimate is a weak prior, which stabilises a Gaussian with low occupancy.
    means = (sums[:, :dim] + 0.1 * model.means) / (counts[:, None] + 0.1)
    scatter = sums[:, dim:-1] - 2 * means * sums[:, :dim] + counts[:, None] * means**2
    variances = ((scatter + 3 * model.variances) / (counts[:, None] + 3)).clip(min=0.01)
    weights = (counts + 0.01) / np.repeat(np.add.reduceat(counts + 0.01, model.starts[:-1]), np.diff(model.starts))
    return Gaussians(model.starts, weights, means, variances), counts


def split_gaussians(model: Gaussians, counts: np.ndarray, target_count: int, rng: np.random.Generator) -> Gaussians:
    """Split the highest-weight Gaussians up to about `target_count`, allocated by the fourth root of occupancy."""
    occupancy = np.add.reduceat(counts, model.starts[:-1])
    target_sizes = np.minimum(
        np.round(target_count * occupancy**0.25 / (occupancy**0.25).sum()), occupancy // MIN_FRAMES
    )
    states = []
    for start, stop, size in zip(model.starts[:-1], model.starts[1:], target_sizes, strict=True):
        weights, means, variances = (list(part[start:stop]) for part in model[1:])
        while len(weights) < size:
            heaviest = int(np.argmax(weights))
            perturbation = 0.1 * np.sqrt(variances[heaviest]) * rng.normal(size=len(means[0]))
            weights[heaviest] /= 2
            weights.append(weights[heaviest])
            means.append(means[heaviest] + perturbation)
            means[heaviest] = means[heaviest] - perturbation
            variances.append(variances[heaviest])
        states.append((weights, means, variances))
    starts = np.append(0, np.cumsum([len(state[0]) for state in states]))
    return Gaussians(starts, *(np.concatenate(part) for part in zip(*states, strict=True)))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _compute_log_sums(densities: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    sums = np.empty((len(densities), len(bounds) - 1), np.float32)
    for frame in range(len(densities)):
        row = densities[frame]
        for state in range(len(bounds) - 1):
            maximum, total = row[bounds[state]], np.float32(0)
            for index in range(bounds[state] + 1, bounds[state + 1]):
                maximum = max(maximum, row[index])
            for index in range(bounds[state], bounds[state + 1]):
                if row[index] > maximum - 12:
                    total += np.exp(row[index] - maximum)
            sums[frame, state] = maximum + np.log(total)
    return sums


@numba.njit(cache=True, nogil=True, fastmath=True)
def _accumulate_statistics(
    expanded: np.ndarray, states: np.ndarray, linear_form: np.ndarray, starts: np.ndarray, sums: np.ndarray
) -> None:
    for frame in range(len(expanded)):
        first, values = starts[states[frame]], expanded[frame]
        responsibilities = np.zeros(starts[states[frame] + 1] - first, np.float32)
        for index in range(len(responsibilities)):
            total, row = np.float32(0), linear_form[first + index]
            for d in range(len(values)):
                total += row[d] * values[d]
            responsibilities[index] = total
        responsibilities = np.exp(responsibilities - responsibilities.max())
        responsibilities /= responsibilities.sum()
        for index in range(len(responsibilities)):
            if responsibilities[index] > 1e-5:
                for d in range(len(values)):
                    sums[first + index, d] += responsibilities[index] * values[d]
