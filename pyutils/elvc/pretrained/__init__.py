"""Resolution of pretrained models from any source, and their identification by hash."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from elvc.errors import ElvcError, add_error_context
from elvc.io import files
from elvc.pretrained import directories, hub, releases, s3prl_hub
from elvc.pretrained.names import parse_model_name, resolve_model_name
from elvc.specs import Spec

__all__ = [
    "Pretrained",
    "build_identity",
    "find_local_model",
    "locate_model",
    "match_digest",
    "parse_model_name",
    "register_local_model",
    "resolve_model_name",
]


class Pretrained(Spec):
    path: Path
    sha256: str
    revision: str | None = None  # the commit, for a model from the hub


def locate_model(
    name: str, *, download: bool, revision: str | None = None, hash_file: Callable[[Path], str] | None = None
) -> Pretrained:
    """Find a model by its resolved name. The network is used only if `download` is set and no cache has all of it.

    `revision` overrides the one in `name`. `hash_file` defaults to the user's persistent digest cache.
    """
    parsed = parse_model_name(name)
    commit = None
    with add_error_context(name), nullcontext(hash_file) if hash_file else _open_digest_cache() as hash_file:
        if parsed.path:
            path = parsed.path
            if not path.exists():
                raise ElvcError("no such file or directory; supply it, or correct its path in the config")
        elif parsed.prefix == "release:":
            path = releases.fetch_release(parsed.location, download)
        elif parsed.prefix == "openai-whisper:":
            path = releases.fetch_openai_whisper(parsed.location, download)
        elif parsed.prefix == "s3prl:":
            path = s3prl_hub.fetch_upstream(parsed.location, download)
        else:
            path = hub.fetch_snapshot(parsed.location, revision or parsed.revision, download)
            commit = path.name
        sha256 = directories.compute_directory_digest(path, hash_file) if path.is_dir() else hash_file(path)
    return Pretrained(path=path, sha256=sha256, revision=commit)


def match_digest(path: Path, sha256: str, revision: str | None = None) -> Pretrained | None:
    """Return the model at `path` if it, or a subset of its files, has the digest `sha256`.

    A model built from a partial hub snapshot holds the digest of a subset. It gets a directory of symbolic links
    to that subset alone, because another file, such as preprocessor_config.json, can change the features.
    """
    with _open_digest_cache() as hash_file:
        if not path.is_dir():
            return Pretrained(path=path, sha256=sha256) if hash_file(path) == sha256 else None
        subset = directories.find_subset(path, sha256, hash_file)
        if not subset:
            return None
        if not directories.has_checkpoint(path) or directories.compute_directory_digest(path, hash_file) != sha256:
            path = _link_files(subset)
    return Pretrained(path=path, sha256=sha256, revision=revision)


def _link_files(paths: list[Path]) -> Path:
    directory = files.get_cache_directory() / "subsets" / files.compute_digest(sorted(map(str, paths)))
    if not all((directory / path.name).is_file() for path in paths):
        with files.write_atomically(directory) as temporary_directory:
            temporary_directory.mkdir()
            for path in paths:
                (temporary_directory / path.name).symlink_to(path)
    return directory


@contextmanager
def _open_digest_cache() -> Iterator[Callable[[Path], str]]:
    """Yield a digest function that persists across processes. An unusable cache only costs a recomputation."""
    cache_path = files.get_cache_directory() / "file_digests.json"
    try:
        cache = files.DigestCache(cache_path)
    except (OSError, ValueError):
        with suppress(OSError):
            cache_path.unlink()
        yield files.compute_file_digest
        return
    yield cache
    with suppress(OSError):
        cache.save()


def build_identity(spec: Spec, models: Mapping[str, Pretrained]) -> object:
    """Build the settings of `spec` with each pretrained model's name replaced by its hash."""
    return spec.dump_with_model_names(
        {name: parse_model_name(name).format_with_location(model.sha256) for name, model in models.items()}
    )


def register_local_model(model: Pretrained) -> None:
    """Record the path of a model that no hub has, since model directories store no paths."""
    if find_local_model(model.sha256) != model.path:
        files.write_text(files.get_cache_directory() / "local" / model.sha256, str(model.path))


def find_local_model(sha256: str) -> Path | None:
    registry_path = files.get_cache_directory() / "local" / sha256
    return Path(registry_path.read_text("utf-8")) if registry_path.is_file() else None
