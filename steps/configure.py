#!/usr/bin/env python3
"""Before any stage: lock the work directory, resolve options and config, and print `<system types>:<exp/tag>`."""

import argparse
import os
from pathlib import Path

from elvc.errors import exit_on_error
from elvc.io import files
from elvc.recipe.run_options import resolve_run, update_location
from elvc.report.export import check_destination


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lock-fd", type=int, help="an open file to lock; without it, only check")
    parser.add_argument("--workdir", type=Path, required=True)
    parser.add_argument("--stage", type=int, default=0)
    for name in ("corpus", "lang", "conf", "tag", "systems", "export"):
        parser.add_argument(f"--{name}", default="")
    options = vars(parser.parse_args())
    workdir = options.pop("workdir").resolve()
    if descriptor := options.pop("lock_fd"):
        files.lock_directory(descriptor, workdir)
    update_location(workdir)
    if export := options.pop("export"):
        check_destination(Path(export))
    run = resolve_run(workdir, **options).model_copy(update={"remembered": "ELVC_SIDE_RUN" not in os.environ})
    if descriptor:
        for directory in (workdir / "data", workdir / "data/local", workdir / "exp", run.exp_dir, run.exp_dir / "log"):
            files.remove_temporary_files(directory)
        run.save()
        print(*{run.config.systems[name].type for name in run.selected_systems}, f":{run.exp_dir}")


if __name__ == "__main__":
    with exit_on_error():
        main()
