"""Whisper's encoder, run only as deep and as long as needed."""

from pathlib import Path

import numpy as np
import torch

from elvc import grid
from elvc.encoders.transformer import Layers, TransformerEncoder
from elvc.encoders.whisper_network import FULL_SAMPLES, load_whisper
from elvc.pretrained.layers import count_required_blocks, read_block_count
from elvc.specs import Feature

TAIL_SAMPLES = grid.RATE_HZ // 2  # Whisper always saw silence after the speech


class WhisperEncoder(TransformerEncoder):
    def __init__(self, features: tuple[Feature, ...], device: str, directory: Path) -> None:
        super().__init__(features, device)
        self.network = load_whisper(directory, device, count_required_blocks(features, read_block_count(directory)))
        self.input_layers = self.network.conv1, self.network.conv2

    def run_front_end(self, waveform: np.ndarray) -> torch.Tensor:
        # Whisper centres frame t on sample 320t, and the grid on 320t + 200.
        shifted = waveform[grid.FRAME_SAMPLES // 2 :]
        length = FULL_SAMPLES if self.features[0].window == "full" else len(shifted) + TAIL_SAMPLES
        return self.network.embed_waveform(shifted, min(length, FULL_SAMPLES))

    def run_blocks(self, hidden: torch.Tensor, attention_mask: torch.Tensor | None) -> Layers:
        return self.network(hidden, attention_mask)
