"""Phonetic posterior probabilities (PPP), and their first principal components (LPPP)."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np
import torch

from elvc.io import tensors
from elvc.io.tensors import Tensors
from elvc.specs import PhoneticSettings
from elvc.systems.gmm.acoustic_model.tdnn import Tdnn
from elvc.systems.pca import compute_principal_axes


def fit_pca(network: Tdnn, mfccs: Iterable[np.ndarray], dim: int) -> Tensors:
    """Return the posteriors' `mean`, (states,), and `components`, (states, dim), by descending variance."""
    state_count = len(network.log_priors)
    frame_count, total, scatter = 0, np.zeros(state_count), np.zeros((state_count, state_count))
    chunks = chain.from_iterable(_compute_posteriors(network, mfcc) for mfcc in mfccs)
    for posteriors in chunks:
        frame_count += len(posteriors)
        total += posteriors.sum(dim=0).cpu().numpy()
        scatter += (posteriors.T @ posteriors).cpu().numpy()
    covariance = scatter / frame_count - np.outer(total, total) / frame_count**2
    components = compute_principal_axes(covariance, dim)[:, ::-1]
    return {"mean": (total / frame_count).astype(np.float32), "components": components.astype(np.float32)}


class PosteriorModel:
    def __init__(self, trained: Mapping[str, np.ndarray], settings: PhoneticSettings, device: str) -> None:
        self._network = Tdnn.from_tensors(tensors.select_tensors(trained, "tdnn"), settings, device)
        self._mean, self._components = (
            torch.tensor(trained[f"pca.{name}"], device=device) for name in ("mean", "components")
        )

    def compute_lppp(self, mfcc: np.ndarray) -> np.ndarray:
        """Return the LPPP, (5 ms frames, dim), of an utterance's `mfcc`."""
        chunks = [(chunk - self._mean) @ self._components for chunk in _compute_posteriors(self._network, mfcc)]
        return torch.cat(chunks).cpu().numpy()


def _compute_posteriors(network: Tdnn, mfcc: np.ndarray) -> Iterator[torch.Tensor]:
    # The clamp keeps products out of the denormal range, where CPU arithmetic is slow.
    return (chunk.clamp(min=-30).exp() for chunk in network.compute_log_posteriors(mfcc))
