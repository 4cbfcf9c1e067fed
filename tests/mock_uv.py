"""A `uv` that installs package metadata only. Environment variables named MOCK_* control it."""

import os
import shutil
import sys
import sysconfig
import venv
from pathlib import Path


def get_site_packages(environment):
    return Path(sysconfig.get_path("purelib", "venv", {"base": environment}))


def create_environment(environment, **versions):
    """Create a real virtual environment that has `packaging`, and stubs of the given packages."""
    import packaging

    venv.create(environment, symlinks=True)
    (get_site_packages(environment) / "packaging").symlink_to(Path(packaging.__file__).parent)
    for name, version in versions.items():
        install_stub(environment, name, version)
    return environment / "bin"


def install_stub(environment, name, version, is_cpu_build=False):
    site_packages = get_site_packages(environment)
    for directory in (site_packages / name, site_packages / f"{name}-0.dist-info"):
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
    (site_packages / f"{name}-0.dist-info/METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (site_packages / name / "__init__.py").touch()
    (site_packages / name / "version.py").write_text(f"cuda = {None if is_cpu_build or '+cpu' in version else 13}")


def read_version(environment, name):
    metadata = get_site_packages(environment) / f"{name}-0.dist-info/METADATA"
    return metadata.read_text().split()[-1] if metadata.exists() else None


def install_packages(environment, arguments):
    available = os.environ["MOCK_TORCH_VERSIONS"].split()  # ascending
    requirement = next((word for word in arguments if word.startswith("torch==")), "")
    if requirement.startswith("torch===") or "+" in requirement:
        available = [version for version in available if version == requirement.rpartition("=")[2]]
    if not available:
        sys.exit("error: no matching version")
    if "--reinstall-package" in arguments or not read_version(environment, "torch"):
        install_stub(environment, "torch", available[-1])
    if "--requirement=requirements.txt" in arguments:
        install_stub(environment, "numpy", "2.5")


def main():
    environment = Path(".venv").absolute()
    match sys.argv[1:]:
        case ["venv", *_]:
            if "MOCK_NO_PYTHON" in os.environ:
                sys.exit("error: No interpreter found")
            create_environment(environment)
        case ["pip", "freeze", *_]:
            print(f"torch=={read_version(environment, 'torch')}")
        case ["pip", "install", *arguments]:
            indexes = [os.environ.get(name, "") for name in ("UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL")]
            Path("indexes").write_text("|".join(indexes))
            install_packages(environment, arguments)


if __name__ == "__main__":
    main()
