"""utils/setup.sh in a temporary recipe directory, with mock installers and a PATH that has no real ones."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT
from mock_programs import write_program
from mock_uv import create_environment, install_stub, read_version

pytestmark = pytest.mark.slow

VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
SYSTEM_PROGRAMS = ["awk", "bash", "cat", "cp", "dirname", "grep", "mkdir", "mktemp", "mv", "sed"]
MOCK_UV = f'[ "$1" = --version ] || exec "{sys.executable}" "{ROOT}/tests/mock_uv.py" "$@"'
# Installs the mock uv into --target, and lists the lines of $MOCK_PIP_CONFIG.
MOCK_PIP = """
[ "$1 $2" = '-m pip' ] || exit 1
case $3 in
    install) target=${*: -2:1}; mkdir -p "$target/bin"; cp "$MOCK_UV_PATH" "$target/bin/uv" ;;
    config) [ "$4" = list ] && echo "${MOCK_PIP_CONFIG:-}" ;;
esac
"""
NO_PIP = "echo 'No module named pip' >&2; exit 1"
PYENV_SHIM = "[ ! -e .python-version ] || { echo 'pyenv: version is not installed' >&2; exit 127; }\n"


class Recipe:
    def __init__(self, directory):
        self.root, self.bin, self.system_bin = directory / "my recipe", directory / "bin", directory / "system"
        self.venv = self.root / ".venv"
        shutil.copytree(ROOT / "utils", self.root / "utils")
        (self.root / ".python-version").write_text(f"{VERSION}\n")
        (self.root / "requirements.txt").write_text(
            'numpy>=2.5  # comment\ntorch>=2.16\nabsent; python_version < "3"\n'
        )
        (self.root / "utils/constraints.txt").write_text("torch==2.16.0\n")
        write_program(self.system_bin / "uname", "echo Linux")
        for name in SYSTEM_PROGRAMS:
            (self.system_bin / name).symlink_to(shutil.which(name))
        write_program(self.bin / "uv", MOCK_UV)
        self.environment = {
            "HOME": directory,
            "MOCK_UV_PATH": write_program(directory / "mock/uv", MOCK_UV),
            "MOCK_PIP_PATH": write_program(directory / "mock/python3", MOCK_PIP),
            "MOCK_TORCH_VERSIONS": "2.16.0 2.16.0+cpu",
        }

    def run_setup(self, ngpu=0, active=None, **variables):
        search_path = ":".join(str(path) for path in (active, self.bin, self.system_bin) if path)
        environment = self.environment | {"PATH": search_path} | variables
        command = ["utils/setup.sh", str(ngpu)]
        return subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True, timeout=120)

    def select_python(self, *arguments, **options):
        result = self.run_setup(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return Path(result.stdout.removesuffix("\n"))

    def get_error(self, *arguments, **options):
        result = self.run_setup(*arguments, **options)
        assert (result.returncode, result.stdout) == (1, "")
        [error] = [line for line in result.stderr.splitlines() if "error" in line.lower()]
        return error


@pytest.fixture
def recipe(tmp_path):
    return Recipe(tmp_path)


@pytest.fixture
def active(tmp_path):
    """The bin directory of an environment that meets the requirements."""
    return create_environment(tmp_path / "active", numpy="2.6", torch="2.16.0")


def test_suitable_environment_is_used_without_installing(recipe, active):
    assert recipe.select_python(1, active, CDPATH=".") == active
    (recipe.root / ".python").write_text(f"{active}/python\n")
    assert recipe.select_python(1) == active
    assert not recipe.venv.exists()


def test_wrong_python_version_is_not_used(recipe, active):
    (recipe.root / ".python-version").write_text("3.99\n")
    assert "Python 3.99" in recipe.get_error(0, active, MOCK_NO_PYTHON="1")


def test_directory_whose_python3_is_another_interpreter_is_not_used(recipe, active):
    for name in ("python", "python3"):
        (active / name).unlink()
    (active / "python").symlink_to(Path(sys.executable).resolve())
    write_program(active / "python3", "exit 1")
    (recipe.root / ".python").write_text(f"{active}/python\n")
    assert recipe.select_python() == recipe.venv / "bin"


@pytest.mark.parametrize("versions", [{"numpy": "2.4.9"}, {}], ids=["outdated", "missing"])
def test_unmet_requirement_is_installed_in_the_venv_only(recipe, tmp_path, versions):
    active = create_environment(tmp_path / "active", torch="2.16.0", **versions)
    create_environment(recipe.venv, torch="2.16.0", **versions)
    assert recipe.select_python(0, active) == recipe.venv / "bin"
    assert read_version(recipe.venv, "numpy") == "2.5"
    assert read_version(active.parent, "numpy") == versions.get("numpy")


@pytest.mark.parametrize("version", ["2.16.0+cpu", "2.16.0+cpu.cxx11.abi", "2.16.0"])
def test_cpu_torch_is_not_used_with_ngpu(recipe, active, version):
    install_stub(active.parent, "torch", version, is_cpu_build=True)
    assert recipe.select_python(0, active) == active
    assert recipe.select_python(1, active) == recipe.venv / "bin"
    assert read_version(recipe.venv, "torch") == "2.16.0"


def test_ngpu_replaces_the_cpu_torch_of_the_venv(recipe):
    recipe.select_python(0)
    assert read_version(recipe.venv, "torch") == "2.16.0+cpu"
    assert "does not meet the requirements" in recipe.get_error(1, MOCK_TORCH_VERSIONS="2.16.0+cpu")
    recipe.select_python(1)
    assert read_version(recipe.venv, "torch") == "2.16.0"


def test_venv_of_another_python_is_moved_aside(recipe):
    script = write_program(recipe.venv / "bin/python3", '[ "$1" = --version ] && echo Python 3.11.2').read_text()
    assert f"Python {VERSION}" in recipe.get_error(MOCK_NO_PYTHON="1")
    assert list(recipe.root.glob(".venv*")) == [recipe.venv]
    result = recipe.run_setup()
    [backup] = recipe.root.glob(".venv.old.*")
    assert result.stdout == f"{recipe.venv}/bin\n" and backup.name in result.stderr
    assert (backup / "bin/python3").read_text() == script


def test_dangling_venv_link_is_moved_aside(recipe):
    recipe.venv.symlink_to("unmounted")
    assert recipe.select_python() == recipe.venv / "bin"
    assert [path.readlink().name for path in recipe.root.glob(".venv.old.*")] == ["unmounted"]


@pytest.mark.parametrize(
    ("pip_config", "variables", "expected"),
    [
        ("", {}, "|"),
        ("global.index-url='file:///a'", {}, "file:///a|"),
        ("global.index-url='file:///a'\ninstall.index-url='file:///b'", {}, "file:///b|"),
        ("global.index-url='file:///a'", {"PIP_INDEX_URL": "file:///b"}, "file:///b|"),
        ("global.index-url='file:///a'", {"UV_DEFAULT_INDEX": "file:///b"}, "file:///b|"),
        (r"global.extra-index-url='\nfile:///a\nfile:///b'", {}, "|file:///a file:///b"),
    ],
)
def test_pip_index_reaches_uv(recipe, pip_config, variables, expected):
    write_program(recipe.bin / "python3", PYENV_SHIM + MOCK_PIP)
    recipe.select_python(MOCK_PIP_CONFIG=pip_config, **variables)
    assert (recipe.root / "indexes").read_text() == expected


@pytest.mark.parametrize(
    "programs",
    [
        {"bin/python3": PYENV_SHIM + MOCK_PIP},
        {"bin/python3": PYENV_SHIM + MOCK_PIP, "bin/uv": PYENV_SHIM},
        {"bin/python3": "echo 'ERROR: uv requires Python >=3.8' >&2; exit 1", f"bin/python{VERSION}": MOCK_PIP},
        {"bin/python3": NO_PIP, "system/python3": MOCK_PIP},
        {"bin/python3": '[ "$2" = venv ] && mkdir -p "$3/bin" && cp "$MOCK_PIP_PATH" "$3/bin"'},
    ],
    ids=["python3 shim", "uv shim", "old python3", "pip in another python3", "pip in venv only"],
)
def test_uv_is_installed_by_any_working_pip(recipe, tmp_path, programs):
    (recipe.bin / "uv").unlink()
    for name, body in programs.items():
        write_program(tmp_path / name, body)
    assert recipe.select_python(MOCK_PIP_CONFIG="global.index-url='file:///a'") == recipe.venv / "bin"
    assert (recipe.root / "indexes").read_text() == "file:///a|"


def test_missing_pip_is_an_error_only_without_uv(recipe):
    write_program(recipe.bin / "python3", NO_PIP)
    assert recipe.select_python() == recipe.venv / "bin"
    shutil.rmtree(recipe.venv)
    (recipe.bin / "uv").unlink()
    assert "install uv" in recipe.get_error()


def test_missing_python_gives_one_error(recipe):
    assert f"put python{VERSION} on PATH" in recipe.get_error(MOCK_NO_PYTHON="1")
