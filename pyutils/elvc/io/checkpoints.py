"""torch's checkpoint files, read safely and written atomically."""

import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from elvc.errors import ElvcError
from elvc.io import files


def save_torch_file(path: Path, checkpoint: object) -> None:
    encoded = io.BytesIO()  # torch reports a full disk as an internal error
    torch.save(checkpoint, encoded)
    with files.write_atomically(path) as temporary_path:
        temporary_path.write_bytes(encoded.getbuffer())


def load_torch_file(path: Path) -> Any:
    """Load tensors and plain data onto the CPU. No code in the file is executed."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError) as error:
        raise ElvcError(f"{path}: damaged, or not a checkpoint of plain tensors; fetch or save it again") from error


@contextmanager
def wrap_checkpoint_errors(path: Path, kind: str) -> Iterator[None]:
    """Raise an `ElvcError` naming `path` and the expected `kind` if the block fails to read the checkpoint."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, IndexError, RuntimeError) as error:
        raise ElvcError(f"{path}: not {kind} ({' '.join(str(error).split())[:150]}); name one that is") from error
