"""Microsoft's original WavLM checkpoints, such as `WavLM-Large.pt`, as a transformers model."""

import re
from pathlib import Path
from typing import Any

import torch
import transformers

from elvc.compute.linear_layers import prepare_for_inference
from elvc.io.checkpoints import load_torch_file, wrap_checkpoint_errors
from elvc.pretrained.layers import count_required_blocks
from elvc.specs import Feature

_RENAMES = {
    r"^layer_norm\.": "feature_projection.layer_norm.",
    r"^post_extract_proj\.": "feature_projection.projection.",
    r"^mask_emb$": "masked_spec_embed",
    r"(conv_layers\.\d+)\.0\.": r"\1.conv.",
    r"(conv_layers\.\d+)\.2(\.1)?\.": r"\1.layer_norm.",
    r"pos_conv\.0\.": "pos_conv_embed.conv.",
    r"self_attn_layer_norm\.": "layer_norm.",
    r"self_attn\.": "attention.",
    r"\.fc1\.": ".feed_forward.intermediate_dense.",
    r"\.fc2\.": ".feed_forward.output_dense.",
    r"grep_linear": "gru_rel_pos_linear",
    r"grep_a$": "gru_rel_pos_const",
    r"relative_attention_bias": "rel_attn_embed",
}


def load_original_wavlm(path: Path, features: tuple[Feature, ...], device: str) -> tuple[Any, bool]:
    """Load the blocks that `features` need. Return the model, and whether it expects unit-variance audio."""
    checkpoint = load_torch_file(path)
    with wrap_checkpoint_errors(path, "an original WavLM checkpoint, with `cfg` and `model`"):
        cfg = checkpoint["cfg"]
        depth = count_required_blocks(features, cfg["encoder_layers"])
        state = {}
        for key, tensor in checkpoint["model"].items():
            block_match = re.match(r"encoder\.layers\.(\d+)", key)
            if not block_match or int(block_match[1]) < depth:
                state[_rename_tensor(key)] = tensor.float()
        with torch.device("meta"):  # skips drawing 300 million random weights
            model = transformers.WavLMModel(_build_config(cfg, depth))
        model.load_state_dict(state, assign=True)
    return prepare_for_inference(model, device), cfg["normalize"]


def _build_config(cfg: dict[str, Any], depth: int) -> Any:
    # The front end is stored as Python source, as in "[(512,10,5)] + [(512,3,2)] * 4"; read it, never run it.
    terms = re.findall(r"\((\d+),(\d+),(\d+)\)(?:\]\*(\d))?", cfg["conv_feature_layers"].replace(" ", ""))
    convolutions = []
    for channel_count, kernel, stride, repeat_count in terms:
        convolutions += [(int(channel_count), int(kernel), int(stride))] * int(repeat_count or 1)
    channels, kernels, strides = zip(*convolutions, strict=True)
    return transformers.WavLMConfig(
        hidden_size=cfg["encoder_embed_dim"],
        num_hidden_layers=depth,
        num_attention_heads=cfg["encoder_attention_heads"],
        intermediate_size=cfg["encoder_ffn_embed_dim"],
        feat_extract_norm="layer" if cfg["extractor_mode"] == "layer_norm" else "group",
        do_stable_layer_norm=cfg["layer_norm_first"],
        conv_dim=channels,
        conv_kernel=kernels,
        conv_stride=strides,
        conv_bias=cfg["conv_bias"],
        num_conv_pos_embeddings=cfg["conv_pos"],
        num_conv_pos_embedding_groups=cfg["conv_pos_groups"],
        num_buckets=cfg["num_buckets"],
        max_bucket_distance=cfg["max_distance"],
    )


def _rename_tensor(key: str) -> str:
    for pattern, replacement in _RENAMES.items():
        key = re.sub(pattern, replacement, key)
    return key
