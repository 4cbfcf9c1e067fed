"""Model directories: `model.yaml` and `tensors.safetensors`, with pretrained models by name and hash."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydantic
import safetensors
import yaml

from elvc import pretrained
from elvc.errors import ElvcError
from elvc.io import tensors
from elvc.io.text import read_text
from elvc.pretrained import Pretrained
from elvc.pretrained.hub import find_cached_snapshot
from elvc.specs import Spec, SystemSpec

FORMAT = 3  # 2 has no `el_share`, which only building uses; 1 has no adapted systems


class _Source(Spec):
    sha256: str = pydantic.Field(pattern="^[0-9a-f]{64}$")
    revision: str | None = pydantic.Field(pattern="^[0-9a-f]+$")
    published: bool  # False: it was a file or directory of whoever built the model


class _Manifest(Spec):
    format: int
    system: SystemSpec = pydantic.Field(discriminator="type")
    pretrained: dict[str, _Source]


@dataclass(frozen=True)
class StoredModel:
    directory: Path
    spec: SystemSpec
    tensors: dict[str, np.ndarray]
    sources: dict[str, _Source]

    def locate_pretrained(self, supplied: Sequence[Path] = ()) -> dict[str, Pretrained]:
        """Find the pretrained models that it was built with: in `supplied`, in a cache, or by downloading them."""
        paths = [pretrained.locate_model(str(path.resolve()), download=False).path for path in supplied]
        return {name: self._find_source(name, source, paths) for name, source in self.sources.items()}

    def _find_source(self, name: str, source: _Source, supplied: Sequence[Path]) -> Pretrained:
        candidate = None
        for path in supplied:
            if model := pretrained.match_digest(path, source.sha256):
                return model
        for candidate in _list_candidates(name, source):
            if model := pretrained.match_digest(candidate, source.sha256, source.revision):
                return model
        if candidate:
            raise ElvcError(
                f"{self.directory} was built with another {name} than {candidate} (expected SHA-256 {source.sha256}); "
                "give the original's path with --pretrained, or build the model again"
            )
        raise ElvcError(f"{self.directory} needs the {name} that it was built with; give its path with --pretrained")


def _list_candidates(name: str, source: _Source) -> Iterator[Path]:
    """Yield the paths that may hold `source`, those that need no download first."""
    parsed = pretrained.parse_model_name(name)
    if parsed.kind == "class":  # a model may come from anyone, so a Python file runs only if the user names it
        return
    if source.published:
        if parsed.is_on_hub and (snapshot := find_cached_snapshot(parsed.location, source.revision)):
            yield snapshot
        yield pretrained.locate_model(name, download=True, revision=source.revision).path
    elif (path := pretrained.find_local_model(source.sha256)) and path.exists():
        yield path


def save_model(
    directory: Path, spec: SystemSpec, trained: Mapping[str, np.ndarray], models: Mapping[str, Pretrained]
) -> None:
    features = [*spec.source_features, spec.vocoder.features]
    names = {feature.model: pretrained.parse_model_name(feature.model).short_name for feature in features}
    sources = {}
    for name in spec.pretrained:
        parsed, model = pretrained.parse_model_name(name), models[name]
        names[name] = parsed.format_with_location(f"{model.sha256[:8]}/{model.path.name}") if parsed.path else name
        sources[names[name]] = {"sha256": model.sha256, "revision": model.revision, "published": not parsed.path}
    manifest = {"format": FORMAT, "system": spec.dump_with_model_names(names), "pretrained": sources}
    directory.mkdir()
    (directory / "model.yaml").write_text(yaml.safe_dump(manifest, sort_keys=False, allow_unicode=True), "utf-8")
    tensors.save_tensors(directory, trained)


def read_model(directory: Path) -> StoredModel:
    if not (directory / "model.yaml").is_file():
        raise ElvcError(f"{directory}: no model.yaml; name a directory such as exp/default/lle/<speaker>/model")
    try:
        raw = yaml.safe_load(read_text(directory / "model.yaml"))
        if raw["format"] > FORMAT:
            raise ElvcError(f"{directory} has format {raw['format']} and this elvc reads up to {FORMAT}; upgrade elvc")
        manifest = _Manifest.model_validate(raw)
        sources = {name: manifest.pretrained[name] for name in manifest.system.pretrained}
        return StoredModel(directory, manifest.system, tensors.load_tensors(directory), sources)
    except (yaml.YAMLError, pydantic.ValidationError, safetensors.SafetensorError, KeyError, TypeError) as error:
        raise ElvcError(
            f"{directory}: damaged ({' '.join(str(error).split())[:200]}); copy or build it again"
        ) from error
