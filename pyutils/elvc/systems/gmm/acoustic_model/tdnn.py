"""The time-delay neural network (TDNN) that gives each 5 ms frame's posterior over tied states."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from elvc.compute.devices import check_device, require_determinism
from elvc.compute.training_loop import ResumableTrainer
from elvc.io.tensors import Tensors
from elvc.specs import PhoneticSettings

MFCC_DIM = 40
CHUNK_FRAMES, BATCH_CHUNKS = 128, 8
LEARNING_RATE = 1e-3
DROPOUT = 0.1
CHECKPOINT_INTERVAL = 50  # steps
_IGNORED = -100


class Tdnn(nn.Module):
    """Each layer splices three frames `dilation` apart, then applies ReLU and batch norm."""

    scaling: torch.Tensor
    log_priors: torch.Tensor

    def __init__(self, settings: PhoneticSettings, n_states: int) -> None:
        super().__init__()
        self.context_frames = sum(settings.tdnn_dilations)
        self.register_buffer("scaling", torch.ones(2, MFCC_DIM))  # the features' mean and deviation
        self.register_buffer("log_priors", torch.zeros(n_states))
        self.layers = nn.Sequential()
        sizes = pairwise([MFCC_DIM] + [settings.tdnn_units] * len(settings.tdnn_dilations))
        for (inputs, outputs), dilation in zip(sizes, settings.tdnn_dilations, strict=True):
            conv = nn.Conv1d(inputs, outputs, 3, dilation=dilation)
            self.layers.extend([conv, nn.ReLU(), nn.BatchNorm1d(outputs), nn.Dropout(DROPOUT)])
        self.layers.append(nn.Conv1d(settings.tdnn_units, n_states, 1))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray], settings: PhoneticSettings, device: str) -> "Tdnn":
        network = cls(settings, len(tensors["log_priors"]))
        network.load_state_dict({name: torch.tensor(tensor) for name, tensor in tensors.items()})
        return network.to(check_device(device)).eval()

    def to_tensors(self) -> Tensors:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def forward(self, mfcc: torch.Tensor) -> torch.Tensor:
        """Map (batch, frames + 2 context_frames, 40) to logits (batch, states, frames)."""
        return self.layers(((mfcc - self.scaling[0]) / self.scaling[1]).mT)

    def slice_with_context(self, mfcc: np.ndarray, start: int, n_frames: int) -> np.ndarray:
        """Return the input for `n_frames` frames from `start`; the first and last frames repeat beyond the ends."""
        return mfcc[
            np.arange(start - self.context_frames, start + n_frames + self.context_frames).clip(0, len(mfcc) - 1)
        ]

    @torch.inference_mode()
    def compute_log_posteriors(self, mfcc: np.ndarray) -> Iterator[torch.Tensor]:
        """Yield consecutive blocks of (frames, states), so that memory stays bounded."""
        for start in range(0, len(mfcc), 4000):
            inputs = self.slice_with_context(mfcc, start, min(4000, len(mfcc) - start))
            yield self(torch.tensor(inputs, device=self.scaling.device)[None])[0].T.log_softmax(dim=1)

    def compute_log_likelihoods(self, mfcc: np.ndarray) -> np.ndarray:
        """Return (10 ms frames, states) up to a constant, for the HMM."""
        return (torch.cat(list(self.compute_log_posteriors(mfcc))) - self.log_priors)[::2].contiguous().cpu().numpy()


class TdnnTrainer(ResumableTrainer):
    """Cross-entropy training."""

    def __init__(
        self,
        mfccs: Sequence[np.ndarray],
        states: Sequence[np.ndarray],
        n_states: int,
        settings: PhoneticSettings,
        device: str,
    ) -> None:
        """`states` holds each utterance's tied state every 10 ms."""
        torch.manual_seed(0)
        self.network = Tdnn(settings, n_states)
        sample = torch.tensor(np.concatenate(mfccs[:: 1 + len(mfccs) // 200]))
        self.network.scaling = torch.stack([sample.mean(dim=0), sample.std(dim=0) + 1e-3])
        counts = torch.tensor(np.bincount(np.concatenate(states), minlength=n_states) + 1.0).float()
        self.network.log_priors = (counts / counts.sum()).log()
        self.optimiser = torch.optim.AdamW(self.network.to(check_device(device)).parameters(), fused=True)
        self._mfccs, self._states, self._device = mfccs, states, device
        self._chunks = [
            (index, start) for index, mfcc in enumerate(mfccs) for start in range(0, len(mfcc), CHUNK_FRAMES)
        ]
        self._steps_per_epoch = -(-len(self._chunks) // BATCH_CHUNKS)
        self._epoch_count = settings.tdnn_epochs
        self.losses: list[float] = []

    @property
    def total_steps(self) -> int:
        return self._epoch_count * self._steps_per_epoch

    @property
    def completed_steps(self) -> int:
        return len(self.losses)

    def state_dict(self) -> dict[str, Any]:
        return {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict(), "losses": self.losses}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.losses = state["losses"]

    def step(self) -> bool:
        number = self.completed_steps
        epoch, position = divmod(number, self._steps_per_epoch)
        order = np.random.default_rng(epoch).permutation(len(self._chunks))
        chunks = [self._slice_chunk(*self._chunks[index]) for index in order[position :: self._steps_per_epoch]]
        inputs, targets = (torch.tensor(np.stack(part), device=self._device) for part in zip(*chunks, strict=True))
        torch.manual_seed(number)
        progress = (number + 0.5) / self.total_steps
        self.optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(10 * progress, 1.05 - progress)
        with require_determinism(self._device):
            logits = self.network(inputs)
            if logits.is_cuda:  # with a time axis, CUDA's cross-entropy is not deterministic
                logits, targets = logits.mT.flatten(0, 1), targets.flatten()
            loss = nn.functional.cross_entropy(logits, targets, ignore_index=_IGNORED)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
        self.losses.append(loss.item())
        return self.completed_steps % CHECKPOINT_INTERVAL == 0

    def _slice_chunk(self, index: int, start: int) -> tuple[np.ndarray, np.ndarray]:
        mfcc, states, frames = self._mfccs[index], self._states[index], np.arange(start, start + CHUNK_FRAMES)
        targets = np.where(frames < len(mfcc), states[np.minimum(frames // 2, len(states) - 1)], _IGNORED)
        return self.network.slice_with_context(mfcc, start, CHUNK_FRAMES), targets.astype(np.int64)
