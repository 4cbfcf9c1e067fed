"""The wav2vec2 family (WavLM, HuBERT, ContentVec and others), run only as deep as needed."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel

from elvc import grid
from elvc.compute.cuda_graphs import GraphedFunction, round_up_length
from elvc.encoders.base import normalise_variance
from elvc.encoders.transformer import Layers, TransformerEncoder
from elvc.encoders.wavlm_file import load_original_wavlm
from elvc.pretrained.layers import count_required_blocks, read_block_count
from elvc.pretrained.transformers_models import load_model
from elvc.specs import Feature


class Wav2Vec2Encoder(TransformerEncoder):
    def __init__(self, features: tuple[Feature, ...], device: str, path: Path) -> None:
        super().__init__(features, device)
        if path.is_dir():
            depth = count_required_blocks(features, read_block_count(path))
            self.model = load_model(AutoModel, path, device, num_hidden_layers=depth)
            self._normalises_variance = _expects_unit_variance(path, self.model.config.to_dict())
        else:
            self.model, self._normalises_variance = load_original_wavlm(path, features, device)
        self.network = self.model
        if self.model.config.model_type not in ("wav2vec2", "wavlm", "hubert", "unispeech", "unispeech-sat"):
            self.batch_size, self.pads_to_fixed_lengths = 1, False  # the others have convolutions that padding reaches
        self._graphed_front_end = GraphedFunction(self._embed_samples)
        # Hooks, because whether `hidden_states` ends before or after the final norm varies by release.
        self._layers: Layers = {}
        for number, block in enumerate(self.model.encoder.layers, start=1):
            block.register_forward_hook(partial(self._store_layer, number))

    def normalise(self, waveform: np.ndarray) -> np.ndarray:
        return normalise_variance(waveform) if self._normalises_variance else waveform

    def run_front_end(self, waveform: np.ndarray) -> torch.Tensor:
        if not self.pads_to_fixed_lengths or self.model.config.feat_extract_norm != "layer":  # group norm spans time
            return self._embed_samples(torch.tensor(waveform, device=self.device))[0]
        frame_count = len(waveform)
        for kernel, stride in zip(self.model.config.conv_kernel, self.model.config.conv_stride, strict=True):
            frame_count = (frame_count - kernel) // stride + 1
        padded = np.pad(
            waveform, (0, round_up_length(len(waveform) // grid.HOP_SAMPLES + 1) * grid.HOP_SAMPLES - len(waveform))
        )
        return self._graphed_front_end(torch.tensor(padded, device=self.device))[0][:frame_count]

    def run_blocks(self, hidden: torch.Tensor, attention_mask: torch.Tensor | None) -> Layers:
        last = self.model.encoder(hidden, attention_mask=attention_mask).last_hidden_state
        return self._layers | {"last": last}

    def clear_caches(self) -> None:
        super().clear_caches()
        self._graphed_front_end.clear_cache()

    def _embed_samples(self, samples: torch.Tensor) -> list[torch.Tensor]:
        hidden = _get_hidden_states(self.model.feature_projection(self.model.feature_extractor(samples[None]).mT))[0]
        return [hidden.float() if hidden.is_cuda else hidden]  # keeps the residual stream in float32 under autocast

    def _store_layer(self, number: int, _block: object, _inputs: object, output: torch.Tensor | tuple) -> None:
        self._layers[number] = _get_hidden_states(output)


def _get_hidden_states(output: torch.Tensor | tuple) -> torch.Tensor:
    """Get the hidden states from a module's output, which is a tuple in some architectures."""
    return output[0] if isinstance(output, tuple) else output


def _expects_unit_variance(directory: Path, config: dict) -> bool:
    """Return the checkpoint's `do_normalize`, or else the default of its architecture."""
    if (preprocessor := directory / "preprocessor_config.json").exists():
        return json.loads(preprocessor.read_bytes()).get("do_normalize", True)
    return config.get("feat_extract_norm", "layer") == "layer"
