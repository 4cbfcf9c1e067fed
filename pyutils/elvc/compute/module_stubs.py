"""Temporary stubs for modules that a dependency imports but does not need."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import distribution
from types import ModuleType


@contextmanager
def substitute_module(name: str, **attributes: object) -> Iterator[None]:
    """Within the block, make `import name` give a stub with `attributes`, unless the module is already imported."""
    stub = ModuleType(name)
    vars(stub).update(attributes)
    is_substituted = sys.modules.setdefault(name, stub) is stub
    try:
        yield
    finally:
        if is_substituted:
            del sys.modules[name]


def substitute_pkg_resources() -> AbstractContextManager[None]:
    """Let pyworld and pysptk be imported. Both import `pkg_resources`, which setuptools no longer has."""
    return substitute_module("pkg_resources", get_distribution=distribution)
