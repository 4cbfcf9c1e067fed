"""Model directories in the transformers format: their files and their SHA-256 identity."""

import json
import re
from collections.abc import Callable, Iterable
from itertools import combinations
from pathlib import Path

from elvc.errors import ElvcError
from elvc.io.files import compute_digest

# In order of preference: the name of an unsharded checkpoint, and the pattern of its shards.
WEIGHT_FORMATS = {"model.safetensors": "model-*.safetensors", "pytorch_model.bin": "pytorch_model-*.bin"}
MAX_OPTIONAL_FILE_COUNT = 14  # `find_subset` tries every subset of them


def compute_directory_digest(directory: Path, hash_file: Callable[[Path], str]) -> str:
    """Hash the settings files and the weights. Stored models hold this value, so its definition is fixed."""
    if not has_checkpoint(directory):
        raise ElvcError("no config.json with weights beside it; supply a directory written by `save_pretrained`")
    return compute_digest(_hash_files([*_list_hashed_settings(directory), *list_weight_files(directory)], hash_file))


def find_subset(directory: Path, sha256: str, hash_file: Callable[[Path], str]) -> list[Path] | None:
    """Find the files that would have the digest `sha256` if `directory` held no others."""
    if not (directory / "config.json").is_file():
        return None
    optional = _hash_files(_list_hashed_settings(directory), hash_file)
    config = {"config.json": optional.pop("config.json")}
    omitted_counts = range(len(optional) + 1 if len(optional) <= MAX_OPTIONAL_FILE_COUNT else 1)
    for weight_format in WEIGHT_FORMATS:
        weights = _list_format_files(directory, weight_format)
        if not weights or not all(path.is_file() for path in weights):
            continue
        required = config | _hash_files(weights, hash_file)
        for omitted_count in omitted_counts:
            for included in combinations(optional.items(), len(optional) - omitted_count):
                hashes = required | dict(included)
                if compute_digest(hashes) == sha256:
                    return [directory / name for name in hashes]
    return None


def read_config(directory: Path) -> dict:
    return json.loads((directory / "config.json").read_bytes())


def is_settings_file(name: str) -> bool:
    return not name.startswith(".") and (name.endswith(".json") or name == "merges.txt")


def has_checkpoint(directory: Path) -> bool:
    """Check for config.json and every weight shard."""
    weights = list_weight_files(directory)
    return (directory / "config.json").is_file() and bool(weights) and all(path.is_file() for path in weights)


def list_weight_files(directory: Path) -> list[Path]:
    """List the checkpoint of the preferred format: one file, or an index and its shards."""
    return next(filter(None, (_list_format_files(directory, name) for name in WEIGHT_FORMATS)), [])


def _list_format_files(directory: Path, weight_format: str) -> list[Path]:
    if (directory / weight_format).is_file():
        return [directory / weight_format]
    if (index := directory / f"{weight_format}.index.json").is_file():
        return [index, *(directory / shard for shard in set(json.loads(index.read_bytes())["weight_map"].values()))]
    return []


def _list_hashed_settings(directory: Path) -> list[Path]:
    paths = (path for path in directory.iterdir() if path.is_file())
    return [path for path in paths if is_settings_file(path.name) and ".index." not in path.name]


def _hash_files(paths: Iterable[Path], hash_file: Callable[[Path], str]) -> dict[str, str]:
    return {path.name: _get_blob_sha256(path) or hash_file(path) for path in paths}


def _get_blob_sha256(path: Path) -> str | None:
    """Get the SHA-256 from the name that the hub's cache gives a large file, which avoids reading it."""
    blob = path.resolve()
    return blob.name if blob.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", blob.name) else None
