"""From YAML files to checked settings: includes, paths and feature names."""

from functools import partial
from pathlib import Path
from typing import Any

import pydantic
import yaml

from elvc.errors import ElvcError, add_error_context, raise_errors
from elvc.io.text import read_text
from elvc.pretrained import resolve_model_name
from elvc.specs import ConfigContext, Spec


def load_settings[Settings: Spec](path: Path, schema: type[Settings]) -> Settings:
    """Read a config and those that it includes. Paths in it are relative to the recipe directory."""
    settings = _read_with_includes(path, ())
    settings["features"] = settings.get("features") or {}
    if not isinstance(settings["features"], dict):
        raise ElvcError(f"{path}: `features` must hold `name: {{model: ..., layer: ...}}` lines")
    context = ConfigContext(resolve_model_name, partial(_look_up_feature, settings["features"]))
    try:
        with add_error_context(path):
            return schema.model_validate(settings, context=context)
    except pydantic.ValidationError as error:
        raise_errors(
            f"{path}: correct these keys (docs/config.md lists them):", [*map(_describe_error, error.errors())]
        )
        raise


class _UniqueKeyLoader(yaml.SafeLoader):
    """Rejects duplicate keys, of which PyYAML would silently keep the last."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value} occurs twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def _read_with_includes(path: Path, parents: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in parents:
        raise ElvcError(f"{path} includes itself; remove one `include`")
    try:
        settings = yaml.load(read_text(path), _UniqueKeyLoader)
    except yaml.YAMLError as error:
        raise ElvcError(f"{path}: not valid YAML (indent with spaces, not tabs): {error}") from error
    if not isinstance(settings, dict):
        raise ElvcError(f"{path}: expected `key: value` lines; start from conf/default.yaml")
    includes = settings.pop("include", None) or []
    merged: dict[str, Any] = {}
    for name in map(str, includes if isinstance(includes, list) else [includes]):
        candidates = [
            candidate for candidate in (path.parent / name, Path("conf") / name, Path(name)) if candidate.is_file()
        ]
        if not candidates:
            raise ElvcError(f"{path}: the included {name} is neither beside it nor in conf/")
        # A copy named default.yaml can include the recipe's own.
        source = next((candidate for candidate in candidates if not candidate.samefile(path)), path)
        merged = _merge_settings(merged, _read_with_includes(source, (*parents, path.resolve())))
    return _merge_settings(merged, settings)


def _merge_settings(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Merge blocks key by key. `null` removes a key, and a block with another `type` replaces the base block."""
    merged = dict(base) if changes.get("type", base.get("type")) == base.get("type") else {}
    for key, value in changes.items():
        if value is None and key in merged:
            del merged[key]
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _merge_settings(merged[key], value)
        else:
            merged[key] = value
    return merged


def _look_up_feature(features: dict[str, Any], name: str) -> object:
    """Return the settings of the feature `name`. `world`, `scp:` and `class:` features need no definition."""
    definition = features.get(name, name)
    if not isinstance(definition, str):
        return definition
    if definition != "world" and not definition.startswith(("scp:", "class:")):
        raise ValueError(f"`{definition}` names no feature; define it under `features`")
    return {"model": definition}


def _describe_error(error: Any) -> str:
    message = "unknown key" if error["type"] == "extra_forbidden" else error["msg"].removeprefix("Value error, ")
    location = [str(part) for part in error["loc"]]
    if location[:1] == ["systems"]:
        del location[2:3]  # pydantic adds the system's type
    return f"{'.'.join(location)}: {message}" if location else message
