"""Researchers' own encoder and vocoder classes, named as `class:FILE.py:Name`."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from elvc.errors import ElvcError
from elvc.pretrained.names import parse_model_name


def load_class[Base](name: str, path: Path, base: type[Base]) -> type[Base]:
    spec = spec_from_file_location(f"elvc_user_{path.stem}", path)
    if not (spec and spec.loader):
        raise ElvcError(f"{name}: write class:FILE.py:ClassName")
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    found = getattr(module, parse_model_name(name).suffix[1:], None)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise ElvcError(f"{name}: name a subclass of {base.__module__}.{base.__name__} in that file")
    return found
