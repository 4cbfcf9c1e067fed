"""Complete snapshots of Hugging Face hub repositories.

Other programs share the cache and fetch only the files that they read. A model's digest covers all its settings
files, so a snapshot is used only when it has all of them.
"""

import fnmatch
import glob
import re
import sys
from pathlib import Path

from elvc.errors import ElvcError
from elvc.pretrained import directories

_CTC_TOKENIZER_FILES = ["special_tokens_map.json", "tokenizer_config.json", "vocab.json"]
_WHISPER_FILES = [
    *_CTC_TOKENIZER_FILES,
    "added_tokens.json",
    "generation_config.json",
    "merges.txt",
    "normalizer.json",
    "tokenizer.json",
]


def find_cached_snapshot(repository: str, revision: str | None) -> Path | None:
    """Find the snapshot directory of `revision`, complete or not, without a network request."""
    import huggingface_hub as hub

    try:
        return Path(hub.snapshot_download(repository, revision=revision, allow_patterns=[], local_files_only=True))
    except (OSError, ValueError):
        return None


def fetch_snapshot(repository: str, revision: str | None, download: bool) -> Path:
    """Return a complete snapshot directory, whose name is its commit. A cached snapshot keeps its commit."""
    import huggingface_hub as hub

    snapshot = find_cached_snapshot(repository, revision)
    if snapshot and _read_listing(repository, snapshot) and not _list_missing_files(repository, snapshot):
        return snapshot
    reason = "not downloaded yet"
    if download:
        print(f"Looking for {repository} on the Hugging Face hub.", file=sys.stderr)
        try:
            snapshot = _download_snapshot(repository, snapshot.name if snapshot else revision)
            reason = "the hub is unreachable, the cache is read-only or the repository is incomplete"
        except (OSError, ValueError, hub.errors.HTTPError) as error:
            reason = re.split(r"\. |\n", str(error).strip())[0][:100]
    if snapshot:
        missing = _list_missing_files(repository, snapshot)
        if not missing:
            return snapshot
        reason = f"{reason}; the cached snapshot {snapshot} lacks {', '.join(missing)}"
    raise ElvcError(
        f"cannot get it from the Hugging Face hub ({reason}); run stage 0 where the hub can be reached, "
        "or name a directory with its config.json and weights"
    )


def _download_snapshot(repository: str, revision: str | None) -> Path:
    import huggingface_hub as hub

    # This call also caches the repository's file listing.
    snapshot = Path(hub.snapshot_download(repository, revision=revision, allow_patterns="config.json"))
    names = _select_model_files(_read_listing(repository, snapshot))
    if names:
        hub.snapshot_download(repository, revision=snapshot.name, allow_patterns=list(map(glob.escape, names)))
    return snapshot


def _read_listing(repository: str, snapshot: Path) -> list[str]:
    """Read the repository's cached file listing. transformers and old hub clients leave none."""
    import huggingface_hub as hub

    try:
        return [file.path for file in hub.get_cached_repo_tree(repository, revision=snapshot.name)]
    except hub.errors.CachedRepoTreeNotFoundError:
        return []


def _select_model_files(listing: list[str]) -> list[str]:
    """Select the top-level settings files, and the weights in the preferred format."""
    names = [name for name in listing if "/" not in name]
    settings = list(filter(directories.is_settings_file, names))
    for unsharded_name, shard_pattern in directories.WEIGHT_FORMATS.items():
        weights = fnmatch.filter(names, unsharded_name) or fnmatch.filter(names, shard_pattern)
        if weights:
            return settings + weights
    return settings


def _list_standard_files(snapshot: Path) -> list[str]:
    """List the settings files that the snapshot's architecture is published with."""
    if not (snapshot / "config.json").is_file():
        return ["config.json"]
    config = directories.read_config(snapshot)
    if config.get("model_type") == "whisper":
        return ["preprocessor_config.json", *_WHISPER_FILES]
    is_ctc = any(name.endswith("ForCTC") for name in config.get("architectures") or [])
    return ["preprocessor_config.json", *(_CTC_TOKENIZER_FILES if is_ctc else [])]


def _list_missing_files(repository: str, snapshot: Path) -> list[str]:
    listing = _read_listing(repository, snapshot)
    expected = _select_model_files(listing) if listing else _list_standard_files(snapshot)
    missing = sorted(name for name in expected if not (snapshot / name).is_file())
    return missing or ([] if directories.has_checkpoint(snapshot) else ["config.json or the weights"])
