"""Atomic writes, directory locks and content digests."""

import fcntl
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from elvc.errors import ElvcError

_TEMPORARY_PREFIX = ".partial.elvc."


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path. The file or directory created there replaces `path` if the block succeeds.

    If `path` is a directory that holds other files, they are kept, and the new files are moved into it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f"{_TEMPORARY_PREFIX}{secrets.token_hex(4)}{path.suffix}")
    try:
        yield temporary_path
        if temporary_path.is_dir() and path.is_dir() and any(path.iterdir()):
            for child in temporary_path.iterdir():
                child.replace(path / child.name)
        else:
            temporary_path.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # ENOSPC carries no file name
            error.filename = str(path)
        raise
    finally:
        _remove_path(temporary_path)


def get_cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "elvc"


def remove_temporary_files(directory: Path) -> None:
    """Remove the temporary files that `write_atomically` left in `directory` when its process was killed."""
    for temporary_path in [*directory.glob(f"{_TEMPORARY_PREFIX}*"), *directory.glob(f".records/{_TEMPORARY_PREFIX}*")]:
        _remove_path(temporary_path)


def _remove_path(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def lock_directory(descriptor: int, directory: Path) -> None:
    """Lock `directory` for as long as `descriptor` stays open, in this process or its children."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise ElvcError(f"another run is using {directory}; wait for it, or choose another directory") from error
    except OSError as error:
        raise ElvcError(f"{directory} cannot be locked ({error.strerror}); use a file system that can") from error


def write_text(path: Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1) + "\n")


def compute_digest(value: object) -> str:
    """Compute the SHA-256 of a JSON-serialisable value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def compute_file_digest(path: Path) -> str:
    """Compute the SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class DigestCache:
    """A `compute_file_digest` that rehashes a file only if its size or timestamps have changed."""

    def __init__(self, cache_path: Path) -> None:
        self._cache_path, self._is_changed = cache_path, False
        self._entries: dict[str, list[str]] = json.loads(cache_path.read_bytes()) if cache_path.exists() else {}

    def __call__(self, path: Path) -> str:
        stat = path.stat()
        # ctime also changes when a copy keeps the old size and modification time.
        signature = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        if self._entries.get(str(path), [""])[0] != signature:
            self._entries[str(path)] = [signature, compute_file_digest(path)]
            self._is_changed = True
        return self._entries[str(path)][1]

    def save(self) -> None:
        if self._is_changed:
            write_json(self._cache_path, self._entries)
            self._is_changed = False
