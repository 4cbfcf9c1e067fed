"""The multi-period and multi-scale discriminators. Attribute names are the keys of kNN-VC's checkpoints."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import torch
from torch import nn
from torch.nn.functional import avg_pool1d, leaky_relu
from torch.nn.utils import spectral_norm
from torch.nn.utils.parametrizations import weight_norm

from elvc.vocoders.hifigan.generator import SLOPE

Activations = list[torch.Tensor]  # one for each layer; the last is the output score


def pad_by_reflection(waveforms: torch.Tensor, left: int, right: int) -> torch.Tensor:
    """Pad the last axis as `pad(mode="reflect")` does, whose gradient is not deterministic on a GPU."""
    length = waveforms.shape[-1]
    indices = (length - 1) - ((length - 1) - torch.arange(-left, length + right, device=waveforms.device).abs()).abs()
    return waveforms.index_select(-1, indices)


class _Stack(nn.Module):
    def __init__(
        self, convs: Iterable[nn.Module], conv_post: nn.Module, norm: Callable[[nn.Module], nn.Module]
    ) -> None:
        super().__init__()
        self.convs = nn.ModuleList(map(norm, convs))
        self.conv_post = norm(conv_post)

    def forward(self, hidden: torch.Tensor) -> Activations:
        activations = [hidden := leaky_relu(conv(hidden), SLOPE) for conv in self.convs]
        return [*activations, self.conv_post(hidden)]


class MultiPeriod(nn.Module):
    """Each discriminator sees the waveform folded at one period. `width` is its widest layer."""

    PERIODS = (2, 3, 5, 7, 11)

    def __init__(self, width: int = 1024) -> None:
        super().__init__()
        channels = (1, width // 32, width // 8, width // 2, width, width)
        layers = list(zip(pairwise(channels), (3, 3, 3, 3, 1), strict=True))
        self.discriminators = nn.ModuleList(
            _Stack(
                (nn.Conv2d(*sizes, (5, 1), (stride, 1), (2, 0)) for sizes, stride in layers),
                nn.Conv2d(width, 1, (3, 1), padding=(1, 0)),
                weight_norm,
            )
            for _ in self.PERIODS
        )

    def forward(self, waveforms: torch.Tensor) -> list[Activations]:
        """`waveforms` is (batch, 1, samples)."""
        return [
            stack(pad_by_reflection(waveforms, 0, -waveforms.shape[2] % period).unflatten(2, (-1, period)))
            for stack, period in zip(self.discriminators, self.PERIODS, strict=True)
        ]


class MultiScale(nn.Module):
    """Each discriminator sees the waveform at half the rate of the one before."""

    def __init__(self, width: int = 1024) -> None:
        super().__init__()
        channels = (1, width // 8, width // 8, width // 4, width // 2, width, width, width)
        kernels, strides, groups = (15, 41, 41, 41, 41, 41, 5), (1, 2, 2, 4, 4, 1, 1), (1, 4, 16, 16, 16, 16, 1)
        layers = list(zip(pairwise(channels), kernels, strides, groups, strict=True))
        self.discriminators = nn.ModuleList(
            _Stack(
                (nn.Conv1d(*sizes, kernel, stride, kernel // 2, groups=n) for sizes, kernel, stride, n in layers),
                nn.Conv1d(width, 1, 3, padding=1),
                norm,
            )
            for norm in (spectral_norm, weight_norm, weight_norm)
        )

    def forward(self, waveforms: torch.Tensor) -> list[Activations]:
        activations = []
        for stack in self.discriminators:
            activations.append(stack(waveforms))
            waveforms = avg_pool1d(waveforms, 4, 2, padding=2)
        return activations
