"""The software versions that each output's record holds, so that a table credits those that made its results."""

import platform
import sys
from functools import cache
from importlib.metadata import version

import elvc

UNRECORDED_VERSIONS = "unrecorded: some inputs are from elvc 0.3.0 or earlier"
_PACKAGES_BY_MODULE = {
    name: name for name in ("torch", "transformers", "numpy", "scipy", "numba", "pyworld", "pysptk", "s3prl", "av")
} | {"whisper": "openai-whisper", "num2words": "num2words", "fugashi": "fugashi", "pypinyin": "pypinyin"}

_get_version = cache(version)


def get_loaded_versions() -> set[str]:
    """Return `name: version` for Python, elvc and each package that this process has imported and results depend on."""
    packages = (package for module, package in _PACKAGES_BY_MODULE.items() if sys.modules.get(module))
    versions = {f"{package}: {_get_version(package)}" for package in packages}
    return versions | {f"Python: {platform.python_version()}", f"elvc: {elvc.__version__}"}
