"""s3prl's upstreams that have a 20 ms hop."""

import hashlib
import sys
from contextlib import nullcontext, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from elvc.compute.module_stubs import substitute_module
from elvc.errors import ElvcError
from elvc.io import files
from elvc.io.files import get_cache_directory

# Upstream names start with one of these keys; the values are s3prl's packages.
_FAMILIES = {
    "hf_hubert": "hf_hubert",
    "hf_wav2vec2": "hf_wav2vec2",
    "wavlm": "wavlm",
    "unispeech_sat": "unispeech_sat",
    "hubert": "hubert",
    "mhubert": "hubert",
    "contentvec": "hubert",
    "wav2vec2": "wav2vec2",
    "xlsr": "wav2vec2",
    "xls_r": "wav2vec2",
}


def load_upstream(name: str, checkpoint: Path | None) -> Any:
    """Load an upstream in evaluation mode on the CPU. If `checkpoint` is None, s3prl uses its own cache."""
    family = next((package for prefix, package in _FAMILIES.items() if name.startswith(prefix)), None)
    if not family or not (factory := getattr(_import_hubconf(family), name, None)):
        raise ElvcError(f"s3prl has no upstream {name} of these families: {', '.join(_FAMILIES)}")
    try:
        with redirect_stdout(sys.stderr):
            return (factory(str(checkpoint)) if checkpoint else factory()).eval()
    except Exception as error:  # s3prl reports a failed download or a wrong file in many ways
        raise ElvcError(
            f"s3prl cannot load it ({str(error)[:100]}); name its checkpoint as s3prl:{family}_local:FILE"
        ) from error


def fetch_upstream(name: str, download: bool) -> Path:
    """Have s3prl download a named upstream; return a small file that changes with its weights."""
    if not (digest_path := get_cache_directory() / "s3prl" / Path(name).name).is_file():
        if not download:
            raise ElvcError("not downloaded yet; run stage 0 on a machine with a network")
        digest = hashlib.sha256()
        for tensor in load_upstream(name, None).state_dict().values():
            digest.update(tensor.numpy().tobytes())
        files.write_text(digest_path, digest.hexdigest())
    return digest_path


def _import_hubconf(family: str) -> ModuleType:
    """Import one family's hubconf. `s3prl.hub` fails with current torchaudio, and torchaudio with CPU torch."""
    with nullcontext() if family.startswith("hf_") else substitute_module("torchaudio"):
        return import_module(f"s3prl.upstream.{family}.hubconf")
