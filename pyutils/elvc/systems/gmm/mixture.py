"""Full-covariance Gaussian mixtures, fitted by EM on the CPU or a GPU."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.cluster.vq import kmeans2

from elvc.compute.devices import check_device

BLOCK_FRAMES = 32_768
TOLERANCE = 1e-3  # EM stops when the mean log-likelihood gains less
VARIANCE_FLOOR = 1e-6  # added to every diagonal
_MIN_RESPONSIBILITY = 1e-6  # a frame with a smaller responsibility is left out of a component's statistics
_CACHE_VALUES = 2**20


class Mixture(NamedTuple):
    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, dim)
    covariances: np.ndarray  # (components, dim, dim)

    def marginalise(self, dims: slice) -> "Mixture":
        return Mixture(self.weights, self.means[:, dims], self.covariances[:, dims, dims])


class Densities:
    """A mixture prepared for scoring frames: every component's whitening in one matrix product."""

    def __init__(self, mixture: Mixture, device: str = "cpu") -> None:
        check_device(device)
        weights, means, covariances = (torch.tensor(np.asarray(part, np.float64)) for part in mixture)
        dim, factors = means.shape[1], torch.linalg.cholesky(covariances)
        whitening = torch.linalg.solve_triangular(factors, torch.eye(dim, dtype=factors.dtype), upper=False)
        centre = weights @ means  # subtracted first, which keeps float32 accurate
        offsets = -(whitening @ (means - centre)[:, :, None]).flatten()
        constants = weights.log() - factors.diagonal(dim1=1, dim2=2).log().sum(dim=1) - dim * math.log(2 * math.pi) / 2
        self._centre, self._whitening, self._offsets, self._constants = (
            part.to(device, torch.float32) for part in (centre, whitening.flatten(0, 1), offsets, constants)
        )

    def __call__(self, frames: torch.Tensor) -> torch.Tensor:
        """Return log p(frame, component), (frames, components), for (frames, dim) `frames`."""
        rows = BLOCK_FRAMES // 4 if frames.is_cuda else max(64, _CACHE_VALUES // len(self._offsets))
        distances = [
            torch.addmm(self._offsets, part - self._centre, self._whitening.T)
            .unflatten(1, (len(self._constants), -1))
            .norm(dim=2)
            for part in frames.split(rows)
        ]
        return self._constants - torch.cat(distances).square() / 2


def group_into_blocks(utterances: Iterable[np.ndarray]) -> list[np.ndarray]:
    """Join (frames, dim) arrays into a few large float32 ones, without ever holding the data twice."""
    blocks, pending = [], []
    for frames in utterances:
        pending.append(frames)
        if sum(map(len, pending)) >= BLOCK_FRAMES:
            blocks.append(np.concatenate(pending, dtype=np.float32))
            pending = []
    return [*blocks, np.concatenate(pending, dtype=np.float32)] if sum(map(len, pending)) else blocks


def fit_mixture(
    blocks: Sequence[np.ndarray],
    initial_mixture: Mixture,
    iterations: int,
    prior_frames: float = 0,
    device: str = "cpu",
) -> Iterator[tuple[Mixture, float]]:
    """Run EM, and yield each iteration's mixture with the mean log-likelihood of the previous one.

    Each covariance is shrunk towards the global variances as if by `prior_frames` more frames,
    so a component with fewer frames than dimensions stays usable.
    """
    data = [torch.from_numpy(block).to(check_device(device)) for block in blocks]
    prior = np.diag(_compute_variances(blocks))
    mixture, previous_log_likelihood = initial_mixture, -math.inf
    for _ in range(iterations):
        counts, shifts, scatters, log_likelihood = _accumulate_statistics(data, mixture, device)
        counts += 1e-10  # a component may lose all its frames
        shifts /= counts[:, None]
        scatters -= counts[:, None, None] * shifts[:, :, None] * shifts[:, None, :]
        covariances = (scatters + prior_frames * prior) / (counts + prior_frames)[:, None, None]
        mixture = Mixture(counts / counts.sum(), mixture.means + shifts, _floor_eigenvalues(covariances))
        yield mixture, log_likelihood
        if abs(log_likelihood - previous_log_likelihood) < TOLERANCE:
            return
        previous_log_likelihood = log_likelihood


def initialise_mixture(blocks: Sequence[np.ndarray], component_count: int, seed: int) -> Mixture:
    """Initialise with the k-means centres of a sample, and the global variances.

    The result has fewer than `component_count` components if the sample has too few distinct frames.
    """
    stride = max(1, sum(map(len, blocks)) // (200 * component_count))
    sample = np.unique(np.concatenate([block[::stride] for block in blocks]).astype(np.float64), axis=0)
    component_count = min(component_count, len(sample))
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore"):  # an empty cluster keeps its centre, which is fine
        means, _ = kmeans2(sample, sample[rng.choice(len(sample), component_count, replace=False)], minit="matrix")
    covariances = _floor_eigenvalues(np.tile(np.diag(_compute_variances(blocks)), (component_count, 1, 1)))
    return Mixture(np.full(component_count, 1 / component_count), means, covariances)


def _accumulate_statistics(
    data: Sequence[torch.Tensor], mixture: Mixture, device: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Return the counts, the first and second moments about the current means, and the mean log-likelihood."""
    densities = Densities(mixture, device)
    means = torch.tensor(mixture.means, dtype=torch.float32, device=device)
    counts, shifts, scatters = (torch.zeros(part.shape, dtype=torch.float64, device=device) for part in mixture)
    total = 0.0
    for block in data:
        joint = densities(block)
        log_likelihoods = joint.logsumexp(dim=1, keepdim=True)
        total += log_likelihoods.sum(dtype=torch.float64).item()
        # A frame belongs to only a few components, so this costs a fraction of the dense product.
        for component, responsibilities in enumerate((joint - log_likelihoods).clamp(min=-50).exp().T):
            [rows] = (responsibilities > _MIN_RESPONSIBILITY).nonzero().T
            offsets = block[rows] - means[component]
            weighted = offsets * responsibilities[rows, None]
            counts[component] += responsibilities[rows].sum()
            shifts[component] += weighted.sum(dim=0)
            scatters[component] += weighted.T @ offsets
    return counts.cpu().numpy(), shifts.cpu().numpy(), scatters.cpu().numpy(), total / sum(map(len, data))


def _compute_variances(blocks: Sequence[np.ndarray]) -> np.ndarray:
    count = sum(map(len, blocks))
    mean = sum(block.sum(axis=0, dtype=np.float64) for block in blocks) / count
    return np.sum([np.square(block - mean).sum(axis=0) for block in blocks], axis=0) / count


def _floor_eigenvalues(covariances: np.ndarray) -> np.ndarray:
    """Make `covariances` positive definite, even where float32 rounding error exceeds `VARIANCE_FLOOR`."""
    eigenvalues, eigenvectors = np.linalg.eigh(covariances)
    eigenvalues = np.maximum(eigenvalues, 1e-10 * eigenvalues[:, -1:].clip(min=0)) + VARIANCE_FLOOR
    return (eigenvectors * eigenvalues[:, None]) @ eigenvectors.swapaxes(1, 2)
