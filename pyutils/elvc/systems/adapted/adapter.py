"""The trainable parameters of encoder adaptation, and the adapted encoder."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch import nn

from elvc.dsp.denoise import apply_denoiser
from elvc.dsp.time_stretch import interpolate_frames, stretch_time
from elvc.encoders import Encoder
from elvc.errors import ElvcError
from elvc.io.tensors import Tensors
from elvc.specs import AdaptSettings

_CORRECTION_UNITS, _CORRECTION_FRAMES = 256, 9


class Adapter(nn.Module):
    """Trainable parameters of a frozen encoder, initialised so that its output is unchanged.

    Each `nn.Linear` gets a LoRA update of rank `rank`, and the input convolutions are fully fine-tuned. An encoder with
    no torch network gets a residual convolutional correction of its output instead.
    """

    def __init__(self, encoder: Encoder, rank: int, dims: Sequence[int]) -> None:
        super().__init__()
        self._encoder = encoder
        modules = encoder.network.named_modules() if encoder.network else ()
        linears = {name: module for name, module in modules if isinstance(module, nn.Linear)}
        self._linear_names, self._linears = list(linears), list(linears.values())
        self.down = nn.ModuleList(nn.Linear(layer.in_features, rank, bias=False) for layer in self._linears)
        self.up = nn.ModuleList(
            _zero_parameters(nn.Linear(rank, layer.out_features, bias=False)) for layer in self._linears
        )
        self.inputs = nn.ModuleList(encoder.input_layers)
        self.corrections = nn.ModuleList(_build_correction(dim) for dim in dims if not encoder.network)
        self._hooks = [
            layer.register_forward_hook(partial(_add_lora_update, down, up))
            for layer, down, up in zip(self._linears, self.down, self.up, strict=True)
        ]
        self.to(encoder.device).requires_grad_(True)
        self._uses_bfloat16 = False

    def enable_bfloat16(self) -> None:
        """Multiply in bfloat16. The frozen weights are rounded permanently; the trained ones stay in float32."""
        self._uses_bfloat16 = bool(self._linears)
        for layer in self._linears:
            layer.bfloat16()

    def forward(self, waveforms: Sequence[np.ndarray]) -> list[list[torch.Tensor]]:
        """Return float32 (frames, dim), with gradients, for each feature of each window."""
        with torch.autocast(torch.device(self._encoder.device).type, torch.bfloat16, enabled=self._uses_bfloat16):
            encoded = self._encoder.forward_batch(waveforms)
        return [self.apply_corrections([frames.float() for frames in layers]) for layers in encoded]

    def apply_corrections(self, layers: list[torch.Tensor]) -> list[torch.Tensor]:
        """Add the residual correction, if there is one, to each (frames, dim) of `layers`."""
        if not self.corrections:
            return layers
        return [
            frames + correction(frames.T[None])[0].T
            for frames, correction in zip(layers, self.corrections, strict=False)
        ]

    def to_tensors(self) -> Tensors:
        state = self.state_dict()
        return {self._get_stored_name(key): tensor.cpu().numpy().astype(np.float16) for key, tensor in state.items()}

    def load_tensors(self, tensors: Mapping[str, np.ndarray]) -> None:
        self.load_state_dict({key: torch.tensor(tensors[self._get_stored_name(key)]) for key in self.state_dict()})

    @torch.no_grad()
    def merge(self) -> None:
        """Merge the LoRA updates into the encoder's weights, so that they add no inference time."""
        for layer, down, up, hook in zip(self._linears, self.down, self.up, self._hooks, strict=True):
            layer.weight.data = torch.addmm(layer.weight, up.weight, down.weight)  # type: ignore[arg-type]
            hook.remove()
        self._encoder.clear_caches()

    def _get_stored_name(self, key: str) -> str:
        """Return the stored name of `key`. LoRA tensors use their layer's name, since a library may reorder layers."""
        part, index, _ = key.split(".", 2)
        return f"{self._linear_names[int(index)]}.{part}" if part in ("down", "up") else key


class AdaptedEncoder(Encoder):
    """Encodes EL speech after each denoiser and time-stretching, and averages on the input's frame grid."""

    def __init__(self, encoder: Encoder, settings: AdaptSettings, tensors: Mapping[str, np.ndarray]) -> None:
        """Merge the adapter `tensors` into `encoder`, which is modified in place."""
        super().__init__(encoder.features, encoder.device)
        self._encoder, self._denoisers, self.batch_size = encoder, settings.buzz, encoder.batch_size
        try:
            self._tempo = float(tensors["tempo"])
            self._adapter = Adapter(encoder, settings.rank, tensors["dims"].tolist())
            self._adapter.load_tensors(tensors)
        except (KeyError, RuntimeError) as error:
            raise ElvcError(f"the adapter does not fit {self.features[0].model}; build the model again") from error
        self._adapter.merge()

    @torch.inference_mode()
    def encode_windows(self, waveforms: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        by_denoiser = []
        for denoiser in self._denoisers:
            denoised = [apply_denoiser(waveform, denoiser) for waveform in waveforms]
            by_denoiser.append(self._encode_time_stretched(denoised))
        averaged = []
        for window_variants in zip(*by_denoiser, strict=True):
            averaged.append([np.mean(variants, axis=0) for variants in zip(*window_variants, strict=True)])
        return averaged

    def _encode_time_stretched(self, waveforms: Sequence[np.ndarray]) -> Iterator[list[np.ndarray]]:
        stretched, frame_positions = zip(*(stretch_time(waveform, self._tempo) for waveform in waveforms), strict=True)
        encoded = self._encoder.encode_windows([self._encoder.prepare(waveform) for waveform in stretched])
        for layers, positions in zip(encoded, frame_positions, strict=True):
            corrected = self._adapter.apply_corrections(
                [torch.tensor(frames, device=self.device).float() for frames in layers]
            )
            yield [interpolate_frames(frames.cpu().numpy(), positions) for frames in corrected]


def _add_lora_update(
    down: nn.Module, up: nn.Module, _layer: nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor
) -> torch.Tensor:
    return output + up(down(inputs[0]))


def _build_correction(dim: int) -> nn.Module:
    hidden = nn.Conv1d(dim, _CORRECTION_UNITS, _CORRECTION_FRAMES, padding="same")
    return nn.Sequential(
        nn.GroupNorm(1, dim), hidden, nn.GELU(), _zero_parameters(nn.Conv1d(_CORRECTION_UNITS, dim, 1))
    )


def _zero_parameters(layer: nn.Module) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
