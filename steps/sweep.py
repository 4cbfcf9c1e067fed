#!/usr/bin/env python3
"""Run the work directory's last experiment on development sentences for each value of one config key.

For example: steps/sweep.py systems.lle.k 64 128 256 512 --systems lle
"""

import argparse
import os
import re
import subprocess
from functools import reduce
from pathlib import Path
from urllib.parse import quote

import yaml

from elvc.errors import ElvcError, exit_on_error
from elvc.recipe.artifact import Artifact
from elvc.recipe.config import Config
from elvc.recipe.config_loader import load_settings
from elvc.recipe.experiment import Experiment
from elvc.recipe.run_options import Run, resolve_run, update_location
from elvc.report.results import load_current_results
from elvc.report.sweep import build_sweep_table, draw_sweep

RECIPE = Path(__file__).resolve().parents[1]


def write_config(path: Path, base: Run, key: str, value: str) -> None:
    """Write the base config with `key` set to `value`, and validate it before any run starts."""
    try:
        change = reduce(lambda inner, name: {name: inner}, reversed(key.split(".")), yaml.safe_load(value))
    except yaml.YAMLError as error:
        raise ElvcError(f"{value!r} is not a YAML value; write it as it would stand in the config") from error
    split = "dev" if base.config.split == "main" else base.config.split  # never the test sentences alone
    settings = {"include": str(base.conf.resolve()), "split": split} | change
    Artifact(path, 0, "sweep config").write_text(yaml.safe_dump(settings))
    load_settings(path, Config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("key", help="such as features.content.layer, systems.best.reg or train_pairs")
    parser.add_argument("values", nargs="+")
    parser.add_argument("--workdir", type=Path, default=RECIPE)
    for name in ("conf", "systems", "nj", "ngpu"):
        parser.add_argument(f"--{name}", default="", help="as for run.sh")
    args = parser.parse_args()
    if not re.fullmatch(r"[\w+=-]+(\.[\w+=-]+)*", args.key) or args.key in ("split", "include"):
        raise ElvcError(f"cannot sweep `{args.key}`; name a key such as systems.lle.k")
    workdir, conf = args.workdir.resolve(), args.conf and str(Path(args.conf).resolve())
    os.chdir(RECIPE)  # paths in a config are relative to it
    update_location(workdir)
    base = resolve_run(workdir, corpus="", lang="", conf=conf, tag="", systems=args.systems, stage=1)
    directory = workdir / "exp" / f"sweep.{base.tag}.{args.key}"
    configs = {
        value: directory / f"{directory.name}={quote(value, safe='').replace('%', '_')}.yaml" for value in args.values
    }
    for value, path in configs.items():
        write_config(path, base, args.key, value)

    runs = {}
    for value, path in configs.items():
        print(f"\n#### {args.key} = {value}", flush=True)
        options = {"workdir": workdir, "conf": path, "systems": " ".join(base.selected_systems), "nj": args.nj}
        arguments = [str(argument) for name, option in options.items() for argument in (f"--{name}", option)]
        if subprocess.call(
            ["./run.sh", *arguments, "--ngpu", args.ngpu or "0"], env=os.environ | {"ELVC_SIDE_RUN": "1"}
        ):
            raise ElvcError(f"the run with {args.key} = {value} failed; correct that, and the sweep will resume there")
        exp = Experiment(workdir / "exp" / path.stem)
        runs[value] = (
            exp,
            {key: rows for key, rows in load_current_results(exp).items() if key[0] in base.selected_systems},
        )
    table = build_sweep_table(args.key, runs)
    for name, text in table.to_files("sweep").items():
        Artifact(directory / name, 8, "sweep").write_text(text)
    with Artifact(directory / "sweep.png", 8, "sweep").write_atomically() as plot_path:
        draw_sweep(plot_path, args.key, runs)
    print(f"\nThis table and its plot are in {directory}\n\n{table.to_markdown()}", end="")


if __name__ == "__main__":
    with exit_on_error():
        main()
