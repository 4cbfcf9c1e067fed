"""A joint-density GMM as a map from one feature sequence to another, of any two sizes."""

from collections import deque
from collections.abc import Iterable, Mapping

import numpy as np
import torch

from elvc import grid
from elvc.errors import ElvcError
from elvc.io.tensors import Tensors
from elvc.specs import GmmSettings
from elvc.systems.gmm import mixture
from elvc.systems.gmm.mlpg import append_deltas, solve_mlpg

MAX_MIXTURES = 64
FRAMES_PER_MIXTURE = 5000  # for `auto`: 25 s of speech, since neighbouring 5 ms frames are highly correlated
PRIOR_FRAMES = 50
_WINDOW_FRAMES, _CONTEXT_FRAMES = 6000, 400


def build_joint_frames(source: np.ndarray, target: np.ndarray, path: np.ndarray) -> np.ndarray:
    """Concatenate `source` and `target`, with their deltas, at each step of the (steps, 2) `path`."""
    return np.hstack([append_deltas(source)[path[:, 0]], append_deltas(target)[path[:, 1]]])


def train_mapping(
    utterances: Iterable[np.ndarray], settings: GmmSettings, device: str = "cpu", initial_tensors: Tensors | None = None
) -> Tensors:
    """Fit a GMM to the joint frames of `utterances`, initialised from `initial_tensors` or else by k-means."""
    if not (blocks := mixture.group_into_blocks(utterances)):
        raise ElvcError("there are no frames to train on; check that the NL speech is voiced")
    auto_component_count = min(MAX_MIXTURES, max(1, sum(map(len, blocks)) // FRAMES_PER_MIXTURE))
    component_count = auto_component_count if settings.mixtures == "auto" else settings.mixtures
    start = (
        mixture.Mixture(**initial_tensors)
        if initial_tensors
        else mixture.initialise_mixture(blocks, component_count, settings.seed)
    )
    [(fitted, _)] = deque(mixture.fit_mixture(blocks, start, settings.iterations, PRIOR_FRAMES, device), maxlen=1)
    return fitted._asdict()


class GmmMapping:
    """Selects each frame's most likely component given the source, and generates the trajectory by MLPG."""

    def __init__(self, tensors: Mapping[str, np.ndarray], target_dim: int) -> None:
        joint = mixture.Mixture(*(tensors[name] for name in mixture.Mixture._fields))
        source, target = slice(-2 * target_dim), slice(-2 * target_dim, None)
        self._densities = mixture.Densities(joint.marginalise(source))
        covariances = joint.covariances
        self._slopes = np.linalg.solve(covariances[:, source, source], covariances[:, source, target])
        self._intercepts = joint.means[:, target] - np.einsum("ks,kst->kt", joint.means[:, source], self._slopes)
        self._precisions = np.linalg.inv(covariances)[:, target, target]

    def __call__(self, source: np.ndarray) -> np.ndarray:
        """Map (frames, source dim) to (frames, target dim), both without deltas."""
        windows = grid.split_windows(len(source), _WINDOW_FRAMES, _CONTEXT_FRAMES)
        return np.concatenate(
            [self._generate_trajectory(append_deltas(source[start:stop]))[keep] for start, stop, keep in windows]
        )

    def _generate_trajectory(self, source: np.ndarray) -> np.ndarray:
        best_components = self._densities(torch.tensor(source, dtype=torch.float32)).argmax(dim=1).numpy()
        means = self._intercepts[best_components]
        for component in np.unique(best_components):
            means[best_components == component] += source[best_components == component] @ self._slopes[component]
        return solve_mlpg(means, self._precisions[best_components])
