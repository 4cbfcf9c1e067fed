"""The generator prepared for a GPU: channels-last convolutions, optional float16, and one CUDA graph a length."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import torch
from torch import nn
from torch.nn.functional import conv2d, conv_transpose2d

from elvc.compute.cuda_graphs import GraphedFunction, round_up_length
from elvc.grid import HOP_SAMPLES

_CONTEXT_FRAMES = 13  # the receptive field extends 11.5 frames each way


class _ChannelsLastConvolution(nn.Module):
    """A 1-D convolution with its weight norm folded in, run as a 2-D one in the layout that tensor cores read."""

    weight: torch.Tensor
    bias: torch.Tensor

    def __init__(self, layer: nn.Conv1d | nn.ConvTranspose1d) -> None:
        super().__init__()
        assert layer.bias is not None
        self.register_buffer("weight", layer.weight.detach()[:, :, None].to(memory_format=torch.channels_last))
        self.register_buffer("bias", layer.bias.detach())
        self._convolve: Callable[..., torch.Tensor] = partial(
            conv_transpose2d if layer.transposed else conv2d,
            stride=(1, *layer.stride),
            padding=(0, int(layer.padding[0])),
            dilation=(1, *layer.dilation),
        )

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return self._convolve(hidden.unsqueeze(2), self.weight, self.bias).squeeze(2)


class GraphedGenerator:
    """Gives the generator's waveform for any length, from inputs of a few fixed lengths.

    Padding would change the last samples. So the input is cut into two overlapping windows of a fixed length,
    one aligned with its start and one with its end.
    """

    def __init__(self, generator: nn.Module, dtype: torch.dtype) -> None:
        self._generator, self._dtype = deepcopy(generator), dtype
        for name, layer in generator.named_modules():
            if isinstance(layer, nn.Conv1d | nn.ConvTranspose1d):
                self._generator.set_submodule(name, _ChannelsLastConvolution(layer))
        self._generator.to(dtype)
        self._graphed = GraphedFunction(lambda windows: [self._generator(windows)])

    def __call__(self, features: torch.Tensor) -> torch.Tensor:
        """Return float32 (320 frames,) from (frames, dim)."""
        features, frame_count = features.to(self._dtype), len(features)
        middle = -(-frame_count // 2)
        window_frames = round_up_length(middle + _CONTEXT_FRAMES)
        if window_frames >= frame_count:
            return self._generator(features[None])[0, 0].float()
        [waveforms] = self._graphed(torch.stack([features[:window_frames], features[-window_frames:]]))
        head = waveforms[0, 0, : middle * HOP_SAMPLES]
        tail = waveforms[1, 0, (middle - frame_count) * HOP_SAMPLES :]
        return torch.cat([head, tail]).float()
