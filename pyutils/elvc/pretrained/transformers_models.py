"""Loading transformers checkpoints, strictly."""

from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from elvc.compute.linear_layers import prepare_for_inference
from elvc.errors import ElvcError


def load_model(model_class: Any, directory: Path, device: str, **options: Any) -> Any:
    """Load the model in float32 and evaluation mode. A missing weight is an error, never randomly initialised."""
    # Decoders and deep layers are omitted deliberately, and transformers would log each of their tensors.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = model_class.from_pretrained(
            directory, dtype=torch.float32, trust_remote_code=False, output_loading_info=True, **options
        )
    except (SafetensorError, RuntimeError, ValueError) as error:
        raise ElvcError(
            f"{directory}: cannot load this model ({str(error).splitlines()[0]}); fetch it again"
        ) from error
    if missing := sorted(key for key in report["missing_keys"] if not key.endswith("masked_spec_embed")):
        raise ElvcError(f"{directory}: no weights for {missing[0]} and {len(missing) - 1} more; name another model")
    return prepare_for_inference(model, device)
