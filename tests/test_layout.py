import ast
import re
import sys
from importlib.util import resolve_name
from typing import get_args

import pytest
from helpers import ROOT, run_command

from elvc.recipe.config import System
from elvc.recipe.plans import PLAN_CLASSES
from elvc.specs import SystemSpec
from elvc.systems import MODEL_CLASSES

PACKAGE = ROOT / "pyutils/elvc"
# Each package may import only the packages listed before it.
PACKAGE_ORDER = """
    __version__ errors grid specs io compute dsp text pretrained encoders vocoders systems metrics converter corpus jobs
    recipe vocoder_training report listening cli __main__ __init__
""".split()  # noqa: SIM905


def list_imported_components(source, package):
    """List the top-level modules and subpackages of elvc that `source`, a module of `package`, imports."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    return [name.split(".")[1] for name in names if name.startswith("elvc.")]


@pytest.mark.parametrize(
    "source",
    [
        "from elvc import recipe",
        "from elvc import (\n    recipe as alias,\n)",
        "import os, elvc.recipe.step",
        "def load():\n    from elvc.recipe.step import Task",
        "from .. import recipe",
        "from ..recipe.step import Task",
    ],
)
def test_import_parser_finds_every_form(source):
    assert list_imported_components(source, "elvc.report") == ["recipe"]


def test_imports_follow_the_package_order():
    imports = set()
    for path in PACKAGE.rglob("*.py"):
        importer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
        imports |= {(importer, imported) for imported in list_imported_components(path.read_text(), package)}
    assert ("report", "recipe") in imports
    assert not {
        (importer, imported)
        for importer, imported in imports
        if PACKAGE_ORDER.index(imported) > PACKAGE_ORDER.index(importer)
    }


def test_registries_import_no_heavy_library():
    script = """
import sys, elvc.metrics.scorers, elvc.recipe.plans, elvc.systems
print(*{"torch", "transformers", "numba", "matplotlib"} & sys.modules.keys())
"""
    assert run_command(sys.executable, "-c", script).strip() == ""


def test_registries_cover_every_system_type():
    def list_types(union):
        return {name for schema in get_args(union) for name in get_args(schema.model_fields["type"].annotation)}

    assert list_types(System) == PLAN_CLASSES.keys()
    assert list_types(SystemSpec) == MODEL_CLASSES.keys()


def test_documentation_links_resolve():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = {re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles}
                assert anchor in anchors, (page, anchor)
