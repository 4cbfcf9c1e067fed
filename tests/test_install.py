import os
import sys
import zipfile

import pytest
from helpers import QUICK, ROOT, make_vowel_corpus, read_tsv, run_command, start_recipe, write_config

pytestmark = pytest.mark.slow


def test_wheel_contains_recipe_and_runs_outside_checkout(tmp_path):
    run_command(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    env = {"PYTHONPATH": str(site)}
    assert str(site) in run_command(sys.executable, "-c", "import elvc; print(elvc.__file__)", env=env, cwd=tmp_path)
    run_command(sys.executable, "-m", "elvc", "init", root := tmp_path / "my recipe", env=env, cwd=tmp_path)
    make_vowel_corpus(tmp_path / "amy")
    write_config(tmp_path / "quick.yaml", QUICK | {"report": {"lle_paper": {"lle": "Baseline"}}})
    run_command("my recipe/run.sh", "--corpus", "amy", "--conf", "quick.yaml", env=env, cwd=tmp_path)
    assert len(read_tsv(root / "exp/quick/results.tsv")) == 2 and not (root / ".venv").exists()

    assert (root / "docs/config.md").is_file()  # error messages cite it

    (root / "cmd.sh").write_text("mine")
    assert "cmd.sh" in run_command("elvc", "init", root, ok=False)
    assert (root / "cmd.sh").read_text() == "mine"


def test_demo_corpus_is_simulated_by_default(tmp_path):
    output = start_recipe(tmp_path, conf=write_config(tmp_path / "quick.yaml", QUICK), stop_stage=0)
    assert "30 training and 10 test pairs" in output and (tmp_path / "data/local/demo/SIMULATED").exists()


def test_missing_pyworld_allows_help_and_is_reported_by_world_stage(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['pyworld'] = None\n")
    env = {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{tmp_path}"}
    assert "convert" in run_command("elvc", "--help", env=env)
    conf = write_config(tmp_path / "quick.yaml", QUICK)
    assert "pyworld is missing" in start_recipe(
        tmp_path, corpus=make_vowel_corpus(tmp_path / "amy"), conf=conf, env=env, ok=False
    )
