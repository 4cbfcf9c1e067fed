"""`elvc init`: copy the recipe's scripts, configs and manual into a directory."""

import shutil
import sys
from pathlib import Path

import elvc
from elvc.errors import raise_errors

RECIPE_PATHS = (
    "run.sh",
    "cmd.sh",
    "path.sh",
    "requirements.txt",
    ".python-version",
    "conf",
    "docs",
    "local",
    "steps",
    "utils",
)


def main(directory: Path) -> None:
    package = Path(elvc.__file__).parent
    # A wheel carries the recipe inside the package; a checkout has it two directories up.
    recipe = package / "_recipe" if (package / "_recipe").is_dir() else package.parents[1]
    sources = [path for part in RECIPE_PATHS for path in [recipe / part, *(recipe / part).rglob("*")]]
    copies = {
        source: directory / source.relative_to(recipe)
        for source in sources
        if source.is_file() and "__pycache__" not in source.parts
    }
    edited = [
        str(copy) for source, copy in copies.items() if copy.exists() and copy.read_bytes() != source.read_bytes()
    ]
    raise_errors(
        f"{directory} has its own version of these files; choose another directory, or move them away:", edited
    )
    for source, copy in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
            copy.chmod(0o755 if source.read_bytes().startswith(b"#!") else 0o644)
    # The link lets any suitable interpreter import this installation, even if it was made with another Python.
    library = directory / "pyutils/elvc"
    if library.is_symlink() or not library.exists():
        library.parent.mkdir(exist_ok=True)
        library.unlink(missing_ok=True)
        library.symlink_to(package.resolve())
    (directory / ".python").write_text(f"{sys.executable}\n")  # utils/find_python.sh finds this installation through it
    print(f"The recipe is in {directory}. Start it there with ./run.sh")
