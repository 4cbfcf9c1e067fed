"""What Whisper and the wav2vec2 family share: a convolutional front end, then Transformer blocks."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from elvc import grid
from elvc.compute.cuda_graphs import GraphedFunction, round_up_length
from elvc.compute.devices import uses_mixed_precision
from elvc.compute.linear_layers import clear_float16_weights
from elvc.encoders.base import Encoder
from elvc.specs import Feature

Layers = dict[int | str, torch.Tensor]  # (batch, frames, dim) by block number, and "last"


class TransformerEncoder(Encoder):
    """Only the blocks are batched. Some front ends normalise over time, so padding would change every frame."""

    def __init__(self, features: tuple[Feature, ...], device: str) -> None:
        super().__init__(features, device)
        self.pads_to_fixed_lengths = self._uses_float16 = uses_mixed_precision(device)
        self._graphed_blocks = GraphedFunction(self._compute_features)

    @abstractmethod
    def run_front_end(self, waveform: np.ndarray) -> torch.Tensor:
        """Return (frames, dim), possibly with frames past the grid's last."""

    @abstractmethod
    def run_blocks(self, hidden: torch.Tensor, attention_mask: torch.Tensor | None) -> Layers:
        """Run the blocks. `attention_mask`, (batch, frames), is False on padding, or None if there is none."""

    def forward(self, waveform: np.ndarray) -> list[torch.Tensor]:
        return self.forward_batch([waveform])[0]

    def forward_batch(self, waveforms: Sequence[np.ndarray]) -> list[list[torch.Tensor]]:
        utterances = zip(*(layer.unbind() for layer in self._encode_padded(waveforms)), strict=True)
        return [
            [layer[: grid.count_frames(len(waveform))] for layer in layers]
            for waveform, layers in zip(waveforms, utterances, strict=True)
        ]

    @torch.inference_mode()
    def encode_windows(self, waveforms: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        layers = self._encode_in_float16(waveforms) if self._uses_float16 else None
        arrays = [layer.float().cpu().numpy() for layer in layers or self._encode_padded(waveforms)]
        return [
            [array[row, : grid.count_frames(len(waveform))] for array in arrays]
            for row, waveform in enumerate(waveforms)
        ]

    def clear_caches(self) -> None:
        self._graphed_blocks.clear_cache()
        clear_float16_weights(self.network)

    def _encode_in_float16(self, waveforms: Sequence[np.ndarray]) -> list[torch.Tensor] | None:
        """Return `_encode_padded` computed with float16 products, or None if an activation overflows."""
        with torch.autocast("cuda", torch.float16, cache_enabled=False):
            layers = self._encode_padded(waveforms)
        return layers if all(layer.isfinite().all() for layer in layers) else None

    def _encode_padded(self, waveforms: Sequence[np.ndarray]) -> list[torch.Tensor]:
        """Return (batch, padded frames, dim) for each feature."""
        embeddings = [self.run_front_end(waveform) for waveform in waveforms]
        lengths = torch.tensor([len(embedding) for embedding in embeddings])
        hidden = pad_sequence(embeddings, batch_first=True)
        if self.pads_to_fixed_lengths:
            hidden = pad(hidden, (0, 0, 0, round_up_length(hidden.shape[1]) - hidden.shape[1]))
        attention_mask = torch.arange(hidden.shape[1]) < lengths[:, None]
        if self.pads_to_fixed_lengths and len(waveforms) == 1:
            return self._graphed_blocks(hidden, attention_mask.to(self.device))
        return self._compute_features(hidden, None if attention_mask.all() else attention_mask.to(self.device))

    def _compute_features(self, hidden: torch.Tensor, attention_mask: torch.Tensor | None) -> list[torch.Tensor]:
        layers = self.run_blocks(hidden, attention_mask)
        return [layers[feature.layer] for feature in self.features]
