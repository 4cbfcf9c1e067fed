"""Checkpoints that their authors publish outside the hub, each pinned by its hash."""

import hashlib
import socket
import sys
from pathlib import Path
from typing import Literal, NamedTuple

from elvc.errors import ElvcError
from elvc.io import files
from elvc.io.files import get_cache_directory


class Release(NamedTuple):
    url: str
    hash: str
    hashed_as: Literal["sha256", "git blob"] = "sha256"


_DOWNLOAD_TIMEOUT_S = 15
_KNN_VC = "https://github.com/bshall/knn-vc/releases/download/v0.1"
_MOSA = "https://raw.githubusercontent.com/dhimasryan/MOSA-Net-Cross-Domain/32ee2ae144fa5cb39f21f62a1ff1dcde278a0764"
RELEASES = {
    "WavLM-Large.pt": Release(
        f"{_KNN_VC}/WavLM-Large.pt", "6fb4b3c3e6aa567f0a997b30855859cb81528ee8078802af439f7b2da0bf100f"
    ),
    "prematch_g_02500000.pt": Release(
        f"{_KNN_VC}/prematch_g_02500000.pt", "f924c7632c6eaf99004386d62293e124419e33582573552a6ae976eb88ed2dd5"
    ),
    "ckpt_mosa_net_plus": Release(
        f"{_MOSA}/MOSA_Net%2B/Checkpoint/ckpt_mosa_net_plus", "435093e035369e8ea2f42af0d1c6874dbcee5f1c", "git blob"
    ),
}


def fetch_release(name: str, download: bool) -> Path:
    if name not in RELEASES:
        raise ElvcError(f"unknown release; choose from {', '.join(RELEASES)}, or give a path")
    return _fetch_file(RELEASES[name], get_cache_directory() / name, download)


def fetch_openai_whisper(name: str, download: bool) -> Path:
    """Fetch the model `name` into the cache directory that openai-whisper uses."""
    if (path := get_cache_directory().parent / "whisper" / f"{Path(name).name}.pt").is_file():
        return path
    import whisper

    if not (url := whisper._MODELS.get(name)):
        raise ElvcError(f"unknown model; choose from {', '.join(whisper.available_models())}, or give a .pt file")
    return _fetch_file(Release(url, url.split("/")[-2]), path, download)


def _fetch_file(release: Release, path: Path, download: bool) -> Path:
    if path.is_file():
        return path
    try:
        if not download:
            raise FileNotFoundError("not downloaded yet")
        with files.write_atomically(path) as temporary_path:
            _download_file(release.url, temporary_path)
            if _compute_release_hash(temporary_path, release) != release.hash:
                raise OSError("the download does not have the pinned hash")
    except OSError as error:
        raise ElvcError(f"cannot get it ({error}); save {release.url} as {path}, or name your own file") from error
    return path


def _download_file(url: str, path: Path) -> None:
    from torch.hub import download_url_to_file

    previous_timeout_s = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_DOWNLOAD_TIMEOUT_S)  # `download_url_to_file` has no timeout parameter
    try:
        download_url_to_file(url, str(path), progress=sys.stderr.isatty())
    finally:
        socket.setdefaulttimeout(previous_timeout_s)


def _compute_release_hash(path: Path, release: Release) -> str:
    if release.hashed_as == "sha256":
        return files.compute_file_digest(path)
    return hashlib.sha1(b"blob %d\0" % path.stat().st_size + path.read_bytes()).hexdigest()
