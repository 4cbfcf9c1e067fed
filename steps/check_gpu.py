#!/usr/bin/env python3
"""Stage 0, under --ngpu: check that a job sent through $cuda_cmd can use a GPU. This machine may have none."""

import argparse
from pathlib import Path

from elvc.compute.devices import check_device
from elvc.errors import exit_on_error
from elvc.jobs.launch import build_job_error, launch_jobs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cmd", help="the job runner")
    parser.add_argument("--job", help=argparse.SUPPRESS)
    parser.add_argument("exp_dir", type=Path, nargs="?")
    args = parser.parse_args()
    if args.job:
        import torch

        torch.ones(1, device=check_device("cuda")).item()
        print("GPU:", torch.cuda.get_device_name())
        return
    succeeded, [log] = launch_jobs(args.cmd, args.exp_dir / "log", Path(__file__), [])
    if not succeeded:
        raise build_job_error(
            f"a job sent through `{args.cmd}` has no GPU; correct cuda_cmd in cmd.sh, or use --ngpu 0", log
        )


if __name__ == "__main__":
    with exit_on_error():
        main()
