"""Named arrays, the form in which every trained model is stored."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.numpy

Tensors = dict[str, np.ndarray]
FILE_NAME = "tensors.safetensors"


def nest_tensors(**parts: Mapping[str, np.ndarray]) -> Tensors:
    """Merge several models' tensors into one mapping with the keys `part.name`."""
    return {f"{part}.{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}


def select_tensors(tensors: Mapping[str, np.ndarray], name: str) -> Tensors:
    """Select the tensors of the part `name`; the inverse of `nest_tensors`."""
    return {key.removeprefix(f"{name}."): tensor for key, tensor in tensors.items() if key.startswith(f"{name}.")}


def save_tensors(directory: Path, tensors: Mapping[str, np.ndarray]) -> None:
    directory.mkdir(exist_ok=True)
    contiguous = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    (directory / FILE_NAME).write_bytes(safetensors.numpy.save(contiguous))


def load_tensors(directory: Path) -> Tensors:
    return safetensors.numpy.load_file(directory / FILE_NAME)
