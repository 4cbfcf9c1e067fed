"""Whisper's encoder as a torch module, for any length and depth. Attribute names are its checkpoints' keys.

transformers' own takes nothing but 30 s, and importing it takes longer than converting a sentence.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import nn
from torch.nn.functional import gelu, pad, scaled_dot_product_attention

from elvc.compute.cuda_graphs import round_up_length
from elvc.compute.linear_layers import apply_linear, prepare_for_inference, uses_onednn
from elvc.dsp.mel import build_mel_filters
from elvc.errors import ElvcError
from elvc.grid import RATE_HZ
from elvc.io.checkpoints import load_torch_file
from elvc.pretrained.directories import list_weight_files, read_config

FULL_SAMPLES = 30 * RATE_HZ
_FFT_SIZE, _HOP_SAMPLES = 400, 160
_CHUNK_FRAMES = 500  # on a CPU, larger parts leave the cache and are mapped afresh each time


class _Attention(nn.Module):
    def __init__(self, dim: int, head_count: int) -> None:
        super().__init__()
        self._head_count = head_count
        self.k_proj = nn.Linear(dim, dim, bias=False)
        self.v_proj, self.q_proj, self.out_proj = (nn.Linear(dim, dim) for _ in range(3))

    def forward(self, hidden: torch.Tensor, attention_mask: torch.Tensor | None) -> torch.Tensor:
        parts = (self.q_proj, self.k_proj, self.v_proj)
        query, key, value = (part(hidden).unflatten(2, (self._head_count, -1)).transpose(1, 2) for part in parts)
        if uses_onednn(hidden) and len(hidden) == 1 and hidden.shape[1] > _CHUNK_FRAMES:
            return self.out_proj(torch.cat(list(map(_compute_head_attention, query[0], key[0], value[0])), dim=1)[None])
        key_mask = None if attention_mask is None else attention_mask[:, None, None]
        attended = scaled_dot_product_attention(query, key, value, key_mask)
        return self.out_proj(attended.transpose(1, 2).flatten(2))


def _compute_head_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """Compute one head's attention through oneDNN; all are (frames, head dim). torch's own uses MKL."""
    key, value = (key / key.shape[1] ** 0.5).contiguous(), value.T.contiguous()
    return torch.cat(
        [apply_linear(apply_linear(part, key).softmax(dim=1), value) for part in query.split(_CHUNK_FRAMES // 2)]
    )


class _Block(nn.Module):
    def __init__(self, dim: int, head_count: int, feed_forward_dim: int) -> None:
        super().__init__()
        self.self_attn, self.fc1, self.fc2 = (
            _Attention(dim, head_count),
            nn.Linear(dim, feed_forward_dim),
            nn.Linear(feed_forward_dim, dim),
        )
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(dim), nn.LayerNorm(dim)

    def forward(self, hidden: torch.Tensor, attention_mask: torch.Tensor | None) -> torch.Tensor:
        hidden = hidden + self.self_attn(self.self_attn_layer_norm(hidden), attention_mask)
        if hidden.is_cuda:
            return hidden + self._apply_feed_forward(self.final_layer_norm(hidden))
        parts = self.final_layer_norm(hidden).split(_CHUNK_FRAMES, dim=1)
        return hidden + torch.cat([self._apply_feed_forward(part) for part in parts], dim=1)

    def _apply_feed_forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.fc2(gelu(self.fc1(hidden)))


class WhisperNetwork(nn.Module):
    def __init__(self, config: dict[str, Any], block_count: int) -> None:
        super().__init__()
        self.dim = dim = config["d_model"]
        self.conv1, self.conv2 = nn.Conv1d(config["num_mel_bins"], dim, 3, padding=1), nn.Conv1d(dim, dim, 3, 2, 1)
        self.embed_positions = nn.ParameterDict({"weight": torch.empty(config["max_source_positions"], dim)})
        sizes = dim, config["encoder_attention_heads"], config["encoder_ffn_dim"]
        self.layers = nn.ModuleList(_Block(*sizes) for _ in range(block_count))
        self.layer_norm = nn.LayerNorm(dim)
        self._filters = build_mel_filters(config["num_mel_bins"], _FFT_SIZE)

    def embed_waveform(self, waveform: np.ndarray, sample_count: int) -> torch.Tensor:
        """Return the blocks' input, (20 ms frames, dim), from `waveform` trimmed or padded to `sample_count`."""
        device = self.conv1.weight.device
        samples = torch.tensor(
            np.pad(waveform[:sample_count], (0, max(0, sample_count - len(waveform)))), device=device
        )
        window = torch.hann_window(_FFT_SIZE, device=device)
        power = torch.stft(samples.float(), _FFT_SIZE, _HOP_SAMPLES, window=window, return_complex=True).abs() ** 2
        with torch.autocast("cuda", enabled=False):  # the power spectrum exceeds the range of float16
            log_mel = (torch.tensor(self._filters, device=device) @ power[:, :-1]).clamp(min=1e-10).log10()
        hidden = (log_mel.maximum(log_mel.max() - 8) + 4) / 4
        hidden = gelu(_apply_convolution(self.conv2, gelu(_apply_convolution(self.conv1, hidden)))).T
        return hidden.contiguous() + self.embed_positions["weight"][: len(hidden)]

    def forward(
        self, hidden: torch.Tensor, attention_mask: torch.Tensor | None = None
    ) -> dict[int | str, torch.Tensor]:
        """Return hidden states, (batch, frames, dim), by block number and under the key "last"."""
        layers: dict[int | str, torch.Tensor] = {}
        for number, block in enumerate(self.layers, start=1):
            layers[number] = hidden = block(hidden, attention_mask)
        return layers | {"last": self.layer_norm(hidden)}


def _apply_convolution(layer: nn.Conv1d, hidden: torch.Tensor) -> torch.Tensor:
    """Apply `layer` to (channels, frames). On a GPU, pad to a fixed length, since cuDNN builds a plan for each."""
    if hidden.is_cpu:
        return layer(hidden)
    frame_count = hidden.shape[1]
    return layer(pad(hidden, (0, round_up_length(frame_count) - frame_count)))[:, : -(-frame_count // layer.stride[0])]


def load_whisper(directory: Path, device: str, block_count: int) -> WhisperNetwork:
    """Load the first `block_count` encoder blocks of a transformers checkpoint, without reading the rest."""
    with torch.device("meta"):
        network = WhisperNetwork(read_config(directory), block_count)
    required_names = network.state_dict().keys()
    state: dict[str, torch.Tensor] = {}
    try:
        for path in (path for path in list_weight_files(directory) if path.suffix != ".json"):
            stored: Any = safe_open(path, "pt") if path.suffix == ".safetensors" else load_torch_file(path)
            read_tensor = stored.get_tensor if path.suffix == ".safetensors" else stored.get
            names = {re.sub(r"^(model\.)?encoder\.", "", key): key for key in stored.keys()}  # noqa: SIM118
            state |= {name: read_tensor(names[name]).float() for name in required_names & names}
        if missing := sorted(required_names - state.keys()):
            raise ElvcError(f"{directory}: no weights for {missing[0]} and {len(missing) - 1} more; name another model")
        network.load_state_dict(state, assign=True)
    except (SafetensorError, RuntimeError) as error:
        raise ElvcError(
            f"{directory}: cannot load this model ({str(error).splitlines()[0]}); fetch it again"
        ) from error
    return prepare_for_inference(network, device)
