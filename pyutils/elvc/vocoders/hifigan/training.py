"""One HiFi-GAN training step: least-squares GAN, feature matching and log-mel losses."""

from itertools import chain
from typing import Any

import torch
from torch.nn.functional import l1_loss

from elvc.compute.devices import check_device, require_determinism
from elvc.dsp.mel import build_mel_filters
from elvc.grid import HOP_SAMPLES
from elvc.vocoders.hifigan.discriminators import Activations, MultiPeriod, MultiScale, pad_by_reflection
from elvc.vocoders.hifigan.generator import Generator, export_state

MATCHING_WEIGHT, MEL_WEIGHT = 2, 45
_FFT_SIZE = 1024
# Column-major: the memory layout selects the matrix product's kernel, and so its rounding.
_MEL_FILTERS = torch.tensor(build_mel_filters(80, _FFT_SIZE)).T.contiguous().T


def compute_log_mel(waveforms: torch.Tensor) -> torch.Tensor:
    """Compute log-mel spectrograms, (batch, 80, samples / 320), of `waveforms`, (batch, 1, samples)."""
    margin = (_FFT_SIZE - HOP_SAMPLES) // 2
    padded = pad_by_reflection(waveforms, margin, margin)[:, 0]
    window = torch.hann_window(_FFT_SIZE, device=waveforms.device)
    spectrum = torch.stft(padded, _FFT_SIZE, HOP_SAMPLES, window=window, center=False, return_complex=True)
    magnitude = (torch.view_as_real(spectrum).square().sum(dim=-1) + 1e-9).sqrt()
    return (_MEL_FILTERS.to(waveforms.device) @ magnitude).clamp(min=1e-5).log()


class Trainer:
    def __init__(self, generator: Generator, discriminator_width: int, device: str) -> None:
        self._device = check_device(device)
        self.generator = generator.to(device)
        self._networks = {
            "generator": self.generator,
            "mpd": MultiPeriod(discriminator_width).to(device),
            "msd": MultiScale(discriminator_width).to(device),
        }
        self._discriminators = torch.nn.ModuleList([self._networks["mpd"], self._networks["msd"]])
        self._optimisers = {
            "optim_g": torch.optim.AdamW(self.generator.parameters(), betas=(0.8, 0.99)),
            "optim_d": torch.optim.AdamW(self._discriminators.parameters(), betas=(0.8, 0.99)),
        }

    def step(self, features: torch.Tensor, real: torch.Tensor, learning_rate: float) -> dict[str, float]:
        """Update the discriminators, then the generator, on (batch, frames, dim) and (batch, 1, samples)."""
        with require_determinism(self._device):
            return self._update_networks(features, real, learning_rate)

    def _update_networks(self, features: torch.Tensor, real: torch.Tensor, learning_rate: float) -> dict[str, float]:
        fake = self.generator(features)
        self._discriminators.requires_grad_(True)
        discriminator_outputs = zip(
            self._run_discriminators(real), self._run_discriminators(fake.detach()), strict=True
        )
        discriminator_loss = sum(
            (1 - real_outputs[-1]).square().mean() + fake_outputs[-1].square().mean()
            for real_outputs, fake_outputs in discriminator_outputs
        )
        self._step_optimiser("optim_d", discriminator_loss, learning_rate)

        self._discriminators.requires_grad_(False)
        real_outputs, fake_outputs = self._run_discriminators(real), self._run_discriminators(fake)
        adversarial_loss = sum((1 - activations[-1]).square().mean() for activations in fake_outputs)
        matching_loss = sum(map(l1_loss, chain(*fake_outputs), chain(*real_outputs)))
        mel_loss = l1_loss(compute_log_mel(fake), compute_log_mel(real))
        self._step_optimiser(
            "optim_g", adversarial_loss + MATCHING_WEIGHT * matching_loss + MEL_WEIGHT * mel_loss, learning_rate
        )
        losses = {
            "discriminator": discriminator_loss,
            "adversarial": adversarial_loss,
            "matching": matching_loss,
            "mel": mel_loss,
        }
        return {name: torch.as_tensor(loss).item() for name, loss in losses.items()}

    @torch.no_grad()
    def compute_mel_loss(self, features: torch.Tensor, real: torch.Tensor) -> float:
        with require_determinism(self._device):
            return l1_loss(compute_log_mel(self.generator(features)), compute_log_mel(real)).item()

    def state_dict(self) -> dict[str, Any]:
        networks = {name: export_state(network) for name, network in self._networks.items()}
        return networks | {name: optimiser.state_dict() for name, optimiser in self._optimisers.items()}

    def load_state_dict(self, state: dict[str, Any], parts: tuple[str, ...] | None = None) -> None:
        for name, part in (self._networks | self._optimisers).items():
            if parts is None or name in parts:
                part.load_state_dict(state[name])

    def _run_discriminators(self, waveforms: torch.Tensor) -> list[Activations]:
        return [activations for discriminator in self._discriminators for activations in discriminator(waveforms)]

    def _step_optimiser(self, name: str, loss: Any, learning_rate: float) -> None:
        optimiser = self._optimisers[name]
        optimiser.param_groups[0]["lr"] = learning_rate
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
