"""Electrolaryngeal (EL) to natural (NL) speech conversion."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from elvc.errors import ElvcError

if TYPE_CHECKING:
    from elvc.converter import Converter
    from elvc.systems.exemplar.lle import lle_convert

__version__ = "0.4.0"
__all__ = ["Converter", "ElvcError", "lle_convert"]

# Imported on first use, so that `elvc --help` and the job runners start at once.
_LAZY_EXPORTS = {"Converter": "elvc.converter", "lle_convert": "elvc.systems.exemplar.lle"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_EXPORTS:
        raise AttributeError(f"module 'elvc' has no attribute {name!r}")
    return getattr(import_module(_LAZY_EXPORTS[name]), name)
