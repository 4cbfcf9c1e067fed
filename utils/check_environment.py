#!/usr/bin/env python3
"""Print this interpreter's directory if it can run the recipe; otherwise exit with the reason.

Usage: check_environment.py [--cuda] [REQUIREMENTS_FILE]...
Any Python 3 may run this script, so it checks the version before it imports anything recent.
"""

import filecmp
import runpy
import sys
from pathlib import Path

RECIPE_DIRECTORY = Path(__file__).resolve().parents[1]


def has_gpu_torch() -> bool:
    """Check torch's build flags without importing it. Not every CPU build has `+cpu` in its version."""
    from importlib.util import find_spec

    spec = find_spec("torch")
    if not (spec and spec.origin):
        return False
    build = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    return bool(build.get("cuda") or build.get("hip"))


def list_unmet_requirements(paths: "list[Path]") -> "list[str]":
    """Describe each package of the requirements files that is missing or has a version outside its range."""
    from importlib.metadata import PackageNotFoundError, version

    try:
        from packaging.requirements import Requirement
    except ImportError:
        return ["packaging is missing"]

    lines = (line.partition("#")[0].strip() for path in paths for line in path.read_text("utf-8").splitlines())
    unmet = []
    for requirement in map(Requirement, dict.fromkeys(filter(None, lines))):
        if requirement.marker and not requirement.marker.evaluate():
            continue
        try:
            installed = version(requirement.name)
        except PackageNotFoundError:
            unmet.append(f"{requirement.name} is missing")
            continue
        if not requirement.specifier.contains(installed, prereleases=True):
            unmet.append(f"{requirement.name} is {installed}, expected {requirement.specifier}")
    return unmet


def main() -> None:
    expected = (RECIPE_DIRECTORY / ".python-version").read_text().strip()
    found = f"{sys.version_info.major}.{sys.version_info.minor}"
    if found != expected:
        sys.exit(f"{sys.executable} is Python {found}, expected {expected}")
    python3 = Path(sys.executable).with_name("python3")  # what the recipe runs once the directory is on PATH
    if not (python3.exists() and filecmp.cmp(python3, sys.executable)):
        sys.exit(f"{python3} is not the same interpreter as {sys.executable}")
    unmet = list_unmet_requirements(
        [RECIPE_DIRECTORY / name for name in ["requirements.txt", *sys.argv[1:]] if name != "--cuda"]
    )
    if "--cuda" in sys.argv and not has_gpu_torch():
        unmet.append("torch has no GPU support, expected a CUDA build")
    if unmet:
        sys.exit(f"{sys.executable}: {'; '.join(unmet)}")
    print(python3.parent)


if __name__ == "__main__":
    main()
