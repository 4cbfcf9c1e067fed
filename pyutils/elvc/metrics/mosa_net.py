"""MOSA-Net+, which predicts listeners' scores. Attribute names are the keys of its authors' checkpoint."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn

from elvc.dsp import audio
from elvc.encoders.whisper_network import FULL_SAMPLES, load_whisper
from elvc.errors import ElvcError
from elvc.grid import RATE_HZ
from elvc.io.checkpoints import load_torch_file, wrap_checkpoint_errors
from elvc.pretrained.layers import read_block_count

_BINS, _HOP, _HALF_TAPS = 257, 256, 125


class SincFilters(nn.Module):
    """Band-pass filters with learned edges."""

    def __init__(self) -> None:
        super().__init__()
        self.low_hz_ = nn.Parameter(torch.linspace(0, 7800, _BINS)[:, None])
        self.band_hz_ = nn.Parameter(torch.full((_BINS, 1), 30.0))

    def forward(self, waveform: torch.Tensor) -> torch.Tensor:
        """Map (samples,) to (frames, 257)."""
        low_hz = 50 + self.low_hz_.abs()
        high_hz = (low_hz + 50 + self.band_hz_.abs()).clamp(50, RATE_HZ / 2)
        angle = 2 * torch.pi * torch.arange(-_HALF_TAPS, 0).to(waveform) / RATE_HZ
        window = 0.54 - 0.46 * torch.cos(2 * torch.pi * torch.linspace(0, 124.5, _HALF_TAPS).to(waveform) / 251)
        left = (torch.sin(high_hz * angle) - torch.sin(low_hz * angle)) / angle * window / (high_hz - low_hz)
        taps = torch.cat([left, torch.ones_like(low_hz), left.flip(1)], dim=1)
        padded = nn.functional.pad(waveform[None], (_HALF_TAPS, _HALF_TAPS), "reflect")
        return nn.functional.conv1d(padded, taps[:, None], stride=_HOP).T


class MosaNet(nn.Module):
    def __init__(self, whisper_dim: int = 1280) -> None:
        super().__init__()
        self.sinc = SincFilters()
        self.mean_net_conv = nn.Sequential()
        for inputs, outputs in pairwise((1, 16, 32, 64, 128)):
            convs = [(inputs, (1, 1)), (outputs, (1, 1)), (outputs, (1, 3))]
            self.mean_net_conv.extend(nn.Conv2d(size, outputs, 3, stride, padding=1) for size, stride in convs)
            self.mean_net_conv.extend([nn.Identity(), nn.BatchNorm2d(outputs), nn.ReLU()])  # dropout was first
        self.dim_layer = nn.Linear(whisper_dim, 512)
        self.mean_net_rnn = nn.LSTM(512, 128, bidirectional=True)
        self.mean_net_dnn = nn.Sequential(nn.Linear(256, 128), nn.ReLU())
        for head in ("quality", "intell", "stoi"):  # the last is stored but never used
            self.add_module(f"att_output_layer_{head}", nn.MultiheadAttention(128, 8))
            self.add_module(f"output_layer_{head}", nn.Linear(128, 1))

    def forward(self, waveform: torch.Tensor, whisper_frames: torch.Tensor) -> dict[str, float]:
        """Return the scores of (samples,) with its (1500, dim) Whisper frames.

        The weights were trained with three irregularities, which are kept: the inputs are joined along time, the CNN's
        output is reshaped without moving its axes, and each step attends only to itself.
        """
        window = torch.hann_window(512, device=waveform.device)
        magnitude = torch.stft(waveform, 512, _HOP, window=window, pad_mode="constant", return_complex=True).abs().T
        convolved = self.mean_net_conv(torch.cat([magnitude, self.sinc(waveform)])[None, None]).reshape(-1, 512)
        steps = torch.cat([convolved, self.dim_layer(whisper_frames).relu()])
        hidden = self.mean_net_dnn(self.mean_net_rnn(steps)[0])[None]
        return {"mosa_i": self._apply_head("intell", hidden), "mosa_q": 5 * self._apply_head("quality", hidden)}

    def _apply_head(self, name: str, hidden: torch.Tensor) -> float:
        attended = self.get_submodule(f"att_output_layer_{name}")(hidden, hidden, hidden)[0]
        return self.get_submodule(f"output_layer_{name}")(attended).sigmoid().mean().item()


def load_mosa(path: Path) -> MosaNet:
    state = load_torch_file(path)
    with wrap_checkpoint_errors(path, "a MOSA-Net+ checkpoint"):
        network = MosaNet(state["dim_layer.weight"].shape[1])
        network.load_state_dict(state)
    return network.eval()


class MosaPredictor:
    def __init__(self, checkpoint: Path, whisper: Path, device: str) -> None:
        self._network = load_mosa(checkpoint).to(device)
        self._whisper = load_whisper(whisper, device, read_block_count(whisper))
        if self._whisper.dim != self._network.dim_layer.in_features:
            raise ElvcError(f"{checkpoint} was trained on another size of Whisper than {whisper}; use large-v3")

    @torch.inference_mode()
    def predict_scores(self, waveform: np.ndarray) -> dict[str, float]:
        """Score (samples,). As in the authors' code, Whisper encodes the first 30 s only."""
        normalised = audio.normalise_rms(waveform)
        frames = self._whisper(self._whisper.embed_waveform(normalised, FULL_SAMPLES)[None])["last"][0]
        return self._network(torch.tensor(normalised, device=frames.device), frames)
