"""Which layers a pretrained model has, read from its config without loading it."""

import math
from collections.abc import Iterable
from pathlib import Path

from elvc.errors import ElvcError
from elvc.grid import HOP_SAMPLES
from elvc.pretrained.directories import read_config
from elvc.specs import Feature


def read_block_count(directory: Path) -> int:
    """Read the number of Transformer blocks in a transformers model's encoder."""
    config = read_config(directory)
    if config.get("model_type") == "whisper":
        return config["encoder_layers"]
    if math.prod(config.get("conv_stride", [])) != HOP_SAMPLES:
        raise ElvcError(f"{directory}: not a Whisper or wav2vec2-family model with a 20 ms hop; name one that is")
    return config["num_hidden_layers"]


def count_required_blocks(features: Iterable[Feature], depth: int) -> int:
    """Count the blocks that must run to compute `features`."""
    numbers = {depth if feature.layer == "last" else feature.layer: feature.model for feature in features}
    if (needed := max(numbers)) > depth:
        raise ElvcError(f"{numbers[needed]} has no layer {needed}; choose 1 to {depth}, or last")
    return needed
