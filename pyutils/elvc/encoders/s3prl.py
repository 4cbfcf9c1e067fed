"""Features from an s3prl upstream."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from elvc.encoders.base import Encoder, normalise_variance
from elvc.pretrained import parse_model_name
from elvc.pretrained.layers import count_required_blocks
from elvc.pretrained.s3prl_hub import load_upstream
from elvc.specs import Feature

# Where each kind of upstream stores its flag for waveform normalisation.
_NORMALISATION_FLAGS = (
    ("cfg", "normalize"),
    ("task_cfg", "normalize"),
    ("extracter", "do_normalize"),
    ("", "wav_normalize"),
)


class S3prlEncoder(Encoder):
    """Always runs the whole model, and one window at a time: s3prl's padding changes the features."""

    def __init__(self, features: tuple[Feature, ...], device: str, path: Path) -> None:
        super().__init__(features, device)
        name = parse_model_name(features[0].model)
        upstream = name.prefix.split(":")[1]
        self._upstream = load_upstream(upstream or name.location, path if upstream else None).to(device)
        self._normalises_variance = False
        for owner_name, flag in _NORMALISATION_FLAGS:  # `normalise` applies it to whole utterances instead
            owner = getattr(self._upstream, owner_name, self._upstream)
            if getattr(owner, flag, False) is True:
                self._normalises_variance = True
                setattr(owner, flag, False)
        self._layers: dict[int | str, torch.Tensor] = {}
        encoder = self._upstream.model.encoder
        self.network = encoder
        self._upstream.requires_grad_(False)
        self._depth = len(encoder.layers)
        count_required_blocks(features, self._depth)
        # s3prl's last entry has the final norm, and some transformers releases leave it out. Take each here.
        encoder.layers[-1].register_forward_hook(lambda _, __, output: self._store_layer(self._depth, output))
        encoder.register_forward_hook(lambda _, __, output: self._store_layer("last", output))

    def normalise(self, waveform: np.ndarray) -> np.ndarray:
        return normalise_variance(waveform) if self._normalises_variance else waveform

    def forward(self, waveform: np.ndarray) -> list[torch.Tensor]:
        states = self._upstream([torch.tensor(waveform, device=self.device)])["hidden_states"]
        layers = dict(enumerate(states)) | self._layers
        return [layers[feature.layer].flatten(0, 1) for feature in self.features]

    @torch.inference_mode()
    def encode_windows(self, waveforms: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        return [[layer.cpu().numpy() for layer in self.forward(waveform)] for waveform in waveforms]

    def _store_layer(self, layer: int | str, output: Any) -> None:
        self._layers[layer] = output if isinstance(output, torch.Tensor) else output[0]
