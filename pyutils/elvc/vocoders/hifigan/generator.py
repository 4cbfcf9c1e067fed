"""The generator. Attribute names are the keys of kNN-VC's checkpoints."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import leaky_relu
from torch.nn.utils.parametrizations import weight_norm

from elvc.compute.devices import check_device, uses_mixed_precision
from elvc.io.checkpoints import load_torch_file, wrap_checkpoint_errors
from elvc.vocoders.base import Vocoder
from elvc.vocoders.hifigan.inference import GraphedGenerator

SLOPE = 0.1
UPSAMPLING = (10, 8, 2, 2)  # 320 in all
KERNELS = (3, 7, 11)
DILATIONS = (1, 3, 5)


class ResidualBlock(nn.Module):
    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.convs1 = nn.ModuleList(_build_convolution(channels, channels, kernel, dilation) for dilation in DILATIONS)
        self.convs2 = nn.ModuleList(_build_convolution(channels, channels, kernel) for _ in DILATIONS)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        for dilated, plain in zip(self.convs1, self.convs2, strict=True):
            hidden = hidden + plain(leaky_relu(dilated(leaky_relu(hidden, SLOPE)), SLOPE))
        return hidden


class Generator(nn.Module):
    def __init__(self, feature_dim: int, channels: int = 512, projected_dim: int | None = None) -> None:
        super().__init__()
        self.lin_pre = nn.Linear(feature_dim, projected_dim or channels)
        self.conv_pre = _build_convolution(projected_dim or channels, channels, 7)
        self.ups, self.resblocks = nn.ModuleList(), nn.ModuleList()
        for rate in UPSAMPLING:
            self.ups.append(weight_norm(nn.ConvTranspose1d(channels, channels // 2, 2 * rate, rate, rate // 2)))
            channels //= 2
            self.resblocks.extend(ResidualBlock(channels, kernel) for kernel in KERNELS)
        self.conv_post = _build_convolution(channels, 1, 7)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Convert features, (batch, frames, dim), to waveforms, (batch, 1, 320 * frames)."""
        hidden = self.conv_pre(self.lin_pre(features).mT)
        blocks = iter(self.resblocks)
        for upsample in self.ups:
            hidden = upsample(leaky_relu(hidden, SLOPE))
            hidden = sum(next(blocks)(hidden) for _ in KERNELS) / len(KERNELS)
        return torch.tanh(self.conv_post(leaky_relu(hidden, 0.01)))


class HifiGanVocoder(Vocoder):
    """The receptive field is about 11 frames each way, within the context, so window boundaries are exact."""

    def __init__(self, device: str, path: Path) -> None:
        super().__init__(device)
        self._generator = load_generator(path).to(check_device(device)).eval()
        self.feature_dim = self._generator.lin_pre.in_features
        self._float16_generator = (
            GraphedGenerator(self._generator, torch.float16) if uses_mixed_precision(device) else None
        )

    @torch.inference_mode()
    def synthesise_window(self, features: np.ndarray) -> np.ndarray:
        frames = torch.tensor(features, device=self.device)
        if self._float16_generator:
            waveform = self._float16_generator(frames).cpu().numpy()
            if np.isfinite(waveform).all():  # otherwise an activation overflowed
                return waveform
        return self._generator(frames[None])[0, 0].cpu().numpy()


def load_generator(path: Path) -> Generator:
    """Load a generator, inferring its sizes from the tensors."""
    checkpoint = load_torch_file(path)
    with wrap_checkpoint_errors(path, "a HiFi-GAN generator in kNN-VC's format"):
        state = checkpoint["generator"]
        projected_dim, feature_dim = state["lin_pre.weight"].shape
        generator = Generator(feature_dim, len(state["conv_pre.bias"]), projected_dim)
        generator.load_state_dict(state)
    return generator


def export_state(module: nn.Module) -> dict[str, torch.Tensor]:
    """Export the weights under the names that kNN-VC's code loads."""
    state = {}
    for key, tensor in module.state_dict().items():
        name = key.replace("parametrizations.weight.original0", "weight_g")
        name = name.replace("parametrizations.weight.original1", "weight_v")
        state[name] = tensor.cpu()
    return state


def _build_convolution(input_channels: int, output_channels: int, kernel: int, dilation: int = 1) -> nn.Module:
    return weight_norm(
        nn.Conv1d(input_channels, output_channels, kernel, dilation=dilation, padding=dilation * (kernel - 1) // 2)
    )
