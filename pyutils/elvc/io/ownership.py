"""Which files outside a work directory elvc wrote, so that a command never replaces any other.

A file is recognised by its content, so one that the user has edited since is the user's.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from elvc.errors import raise_errors
from elvc.io import files
from elvc.io.files import get_cache_directory


def check_replaceable(paths: Iterable[Path], remedy: str) -> None:
    """Raise an error that names each of `paths` that exists and was not written by `write_owned`."""
    existing = [path for path in paths if path.exists() or path.is_symlink()]
    registry = _get_registry_path()
    digests = set(registry.read_text().split()) if existing and registry.exists() else set()
    foreign = [str(path) for path in existing if not path.is_file() or files.compute_file_digest(path) not in digests]
    raise_errors(f"elvc did not write these files, and will not replace them; {remedy}:", foreign)


@contextmanager
def write_owned(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path`, and register its content as elvc's own."""
    with files.write_atomically(path) as temporary:
        yield temporary
        with suppress(OSError):  # without the entry, a repeated command stops instead of replacing the file
            _get_registry_path().parent.mkdir(parents=True, exist_ok=True)
            with _get_registry_path().open("a") as registry:
                print(files.compute_file_digest(temporary), file=registry)


def write_owned_text(path: Path, text: str) -> None:
    with write_owned(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _get_registry_path() -> Path:
    return get_cache_directory() / "written.sha256"
