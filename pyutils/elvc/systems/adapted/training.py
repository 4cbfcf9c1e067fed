"""Training an adapter from parallel pairs. It needs no transcripts.

The loss is the cosine distance from the EL speech's features to the frozen encoder's features of the NL speech,
along a DTW path that is recomputed at every step. A step is one pair, and an update is one batch of steps.
The learning rate is constant until the validation loss stops improving, and then decays to zero.
"""

from collections.abc import Sequence
from itertools import batched, islice
from typing import Any, NamedTuple

import numpy as np
import torch

from elvc.compute.devices import require_determinism
from elvc.compute.linear_layers import trains_in_bfloat16
from elvc.compute.training_loop import ResumableTrainer
from elvc.dsp import audio
from elvc.dsp.time_stretch import compute_vad_mask
from elvc.encoders import Encoder
from elvc.io.tensors import Tensors
from elvc.specs import AdaptSettings
from elvc.systems.adapted.adapter import Adapter
from elvc.systems.adapted.augmentation import Request, WaveformLoader
from elvc.systems.adapted.space import compute_cmvn_stats, concatenate_normalised_layers, sum_aligned_frames

WARM_UP_RATIO, DECAY_START_RATIO = 0.08, 0.55  # of the planned steps
MAX_VALIDATIONS_WITHOUT_IMPROVEMENT = 2
VALIDATION_INTERVAL = 40  # updates, or one epoch if that is shorter
MAX_VALIDATION_PAIRS = 8
INPUT_RATE_RATIO = 0.4  # fully tuned layers need a lower learning rate than LoRA matrices
MAX_TEMPO = 1.5
MIN_UPDATES, MAX_BATCH_SIZE = 400, 8  # on a GPU
PREFETCH_STEPS = 32  # on a GPU
_MAX_WINDOW_SECONDS = 25


class Example(NamedTuple):
    el: np.ndarray  # a waveform
    targets: list[np.ndarray]  # (frames, dim) of the natural speech for each feature, without its long pauses


class AdapterTrainer(ResumableTrainer):
    def __init__(
        self,
        encoder: Encoder,
        pairs: Sequence[Example],
        dev: Sequence[Example],
        settings: AdaptSettings,
        batch_size: int | None = None,
    ) -> None:
        """With no `dev`, every tenth pair is held out until the learning rate starts to decay.

        `batch_size`, the pairs of one update, defaults to `choose_batch_size`.
        """
        self._encoder, self._settings, self._examples = encoder, settings, [*pairs, *dev]
        self._training_indices = range(len(pairs))
        self._validation_indices = range(len(pairs), len(self._examples)) or range(4, len(pairs), 10)
        self._tempo = _estimate_speaking_rate_ratio(pairs) if settings.tempo == "auto" else settings.tempo
        self._scaling = torch.tensor(compute_cmvn_stats(pair.targets for pair in pairs), device=encoder.device)
        self._dims = [x.shape[1] for x in pairs[0].targets]
        self._loader = WaveformLoader([example.el for example in self._examples], settings, self._tempo)

        torch.manual_seed(settings.seed)
        self._adapter = Adapter(encoder, settings.rank, self._dims)
        if trains_in_bfloat16(encoder.device):
            self._adapter.enable_bfloat16()
        lora_parameters = [value for name, value in self._adapter.named_parameters() if not name.startswith("inputs")]
        groups = [{"params": lora_parameters}, {"params": list(self._adapter.inputs.parameters())}]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self._planned_steps = min(settings.epochs * len(pairs), settings.max_steps)
        self._decay_start = round(DECAY_START_RATIO * self._planned_steps)
        self.batch_size = batch_size or choose_batch_size(self._planned_steps, encoder.device)
        self.losses: list[tuple[float, float | None]] = []  # each step's, and the validation loss if it was computed

    @property
    def total_steps(self) -> int:
        """The number of steps in the run. It decreases if the validation loss stops improving."""
        return min(self._planned_steps, round(self._decay_start / DECAY_START_RATIO))

    @property
    def completed_steps(self) -> int:
        return len(self.losses)

    def step(self) -> bool:
        """Make one update, and return whether it ends a validation interval."""
        first_step = len(self.losses)
        step_losses = self._update_adapter(self._list_requests(first_step, self.batch_size))
        self.losses += [(loss, None) for loss in step_losses]

        interval_steps = min(VALIDATION_INTERVAL * self.batch_size, len(self._training_indices))
        ends_interval = len(self.losses) // interval_steps > first_step // interval_steps
        if ends_interval and self._validation_indices and len(self.losses) <= self._decay_start:
            self.losses[-1] = step_losses[-1], self.compute_validation_loss()
            history = [loss for _, loss in self.losses if loss is not None]
            if min(history[-MAX_VALIDATIONS_WITHOUT_IMPROVEMENT:]) > min(history):
                self._decay_start = len(self.losses)
        return ends_interval

    @torch.no_grad()
    def compute_validation_loss(self) -> float:
        indices = self._validation_indices[:MAX_VALIDATION_PAIRS]
        waveforms = [self._loader.load_validation_waveform(index) for index in indices]
        with require_determinism(self._encoder.device):
            return float(np.mean(self._compute_losses(waveforms, indices).tolist()))

    def state_dict(self) -> dict[str, Any]:
        modules = {"adapter": self._adapter.state_dict(), "optimiser": self._optimiser.state_dict()}
        return modules | {"hold": self._decay_start, "losses": self.losses}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adapter.load_state_dict(state["adapter"])
        self._optimiser.load_state_dict(state["optimiser"])
        self._decay_start, self.losses = state["hold"], state["losses"]

    def to_tensors(self) -> Tensors:
        """Return the tensors that `AdaptedEncoder` needs."""
        return self._adapter.to_tensors() | {"tempo": np.array(self._tempo, float), "dims": np.array(self._dims)}

    def _update_adapter(self, requests: Sequence[Request]) -> list[float]:
        """Take one optimiser step on the mean loss of `requests`, and return the loss of each."""
        first_step = requests[0][0]
        rate_ratio = min(1, (first_step + len(requests)) / (WARM_UP_RATIO * self._planned_steps))
        rate_ratio *= min(1, (self.total_steps - first_step) / max(1, self.total_steps - self._decay_start))
        rate_ratio *= self.batch_size**0.5  # Adam's square-root scaling rule
        for group, factor in zip(self._optimiser.param_groups, (1, INPUT_RATE_RATIO), strict=True):
            group["lr"] = self._settings.learning_rate * rate_ratio * factor
        if self._encoder.device != "cpu":  # on a CPU, the network already occupies the job's cores
            self._loader.prefetch_waveforms(self._list_requests(first_step, self.batch_size + PREFETCH_STEPS))
        waveforms = [self._loader.load_training_waveform(request) for request in requests]
        with require_determinism(self._encoder.device):
            losses = self._compute_losses(waveforms, [index for _, index in requests])
            self._optimiser.zero_grad()
            losses.mean().backward()
            torch.nn.utils.clip_grad_norm_(self._adapter.parameters(), 1.0)
            self._optimiser.step()
        return losses.tolist()

    def _list_requests(self, first_step: int, step_count: int) -> list[Request]:
        step_numbers = range(first_step, min(first_step + step_count, self.total_steps))
        return [(number, self._sample_pair_index(number)) for number in step_numbers]

    def _sample_pair_index(self, step_number: int) -> int:
        """Return the pair of a step. Each epoch is a different permutation of the pairs."""
        holds_out = step_number < self._decay_start
        indices = [index for index in self._training_indices if not (holds_out and index in self._validation_indices)]
        epoch, position = divmod(step_number if holds_out else step_number - self._decay_start, len(indices))
        return int(np.random.default_rng([self._settings.seed, holds_out, epoch]).permutation(indices)[position])

    def _compute_losses(self, waveforms: Sequence[np.ndarray], indices: Sequence[int]) -> torch.Tensor:
        """Return (pairs,): the mean cosine distance along each pair's DTW path, over all the features."""
        windows = [list(audio.split_at_pauses(self._encoder.prepare(x), _MAX_WINDOW_SECONDS)) for x in waveforms]
        batches = batched((window for utterance in windows for window in utterance), self._encoder.batch_size)
        encoded = (layers for batch in batches for layers in self._adapter(batch))
        losses = []
        for utterance, index in zip(windows, indices, strict=True):
            layers = [torch.cat(parts) for parts in zip(*islice(encoded, len(utterance)), strict=True)]
            frames = concatenate_normalised_layers(layers, self._scaling)
            target_sums, path_length = sum_aligned_frames(
                frames, concatenate_normalised_layers(self._examples[index].targets, self._scaling)
            )
            losses.append(1 - (frames * target_sums).sum() / (path_length * len(self._dims)))
        return torch.stack(losses)


def choose_batch_size(planned_steps: int, device: str) -> int:
    """Return 1 on a CPU. On a GPU, return the largest batch size that leaves `MIN_UPDATES` updates."""
    return 1 if device == "cpu" else min(MAX_BATCH_SIZE, max(1, planned_steps // MIN_UPDATES))


def _estimate_speaking_rate_ratio(pairs: Sequence[Example]) -> float:
    ratio = sum(compute_vad_mask(pair.el).sum() for pair in pairs) / sum(len(pair.targets[0]) for pair in pairs)
    return float(np.clip(ratio, 1, MAX_TEMPO))
