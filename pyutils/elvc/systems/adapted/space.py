"""The feature space in which adapted EL frames are compared with NL frames, in training and in the dictionary."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch.nn.functional import normalize

from elvc.dsp.dtw import align_similarities, find_dtw_path

Layers = Sequence[np.ndarray]  # (frames, dim) for each feature


def compute_cmvn_stats(utterances: Iterable[Layers]) -> np.ndarray:
    """Return (2, total dim): the mean and the standard deviation of the concatenated features."""
    frames = np.concatenate([np.hstack(layers) for layers in utterances])
    return np.stack([frames.mean(axis=0), frames.std(axis=0) + 1e-6])


def concatenate_normalised_layers(layers: Sequence[np.ndarray | torch.Tensor], scaling: torch.Tensor) -> torch.Tensor:
    """Standardise and L2-normalise each layer, and concatenate them to (frames, total dim). This is differentiable."""
    parts = [
        layer if isinstance(layer, torch.Tensor) else torch.tensor(layer, device=scaling.device) for layer in layers
    ]
    standardised = (torch.cat(parts, dim=1) - scaling[0]) / scaling[1]
    return torch.cat(
        [normalize(layer) for layer in standardised.split([layer.shape[1] for layer in parts], dim=1)], dim=1
    )


def sum_aligned_frames(frames: torch.Tensor, others: torch.Tensor) -> tuple[torch.Tensor, int]:
    """Return the sum of the (m, dim) `others` that DTW aligns with each of (n, dim) `frames`, and the path length."""
    if frames.is_cpu:
        indices = find_dtw_path(frames.detach().numpy(), others.numpy(), "cosine")
    else:  # the similarities are nearly all of the cost of DTW
        indices = align_similarities((normalize(frames.detach()) @ normalize(others).T).cpu().numpy())
    path = torch.tensor(indices, device=frames.device)
    return torch.zeros_like(frames).index_add_(0, path[:, 0], others[path[:, 1]]), len(path)
