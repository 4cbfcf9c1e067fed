#!/usr/bin/env python3
"""The work of train_vocoder.sh: check the inputs here, then extract features and train in one job."""

import argparse
import os
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from elvc.errors import exit_on_error, raise_errors
from elvc.io import files
from elvc.jobs.launch import build_job_error, decode_path, encode_path, launch_jobs, wait_for_shared_files
from elvc.vocoder_training.data import VocoderPlan, plan_training


def check_output_directory(out: Path) -> None:
    """Reject a directory whose files would be replaced, unless an earlier training run wrote them."""
    with suppress(OSError, ValueError):
        VocoderPlan.model_validate_json((out / "plan.json").read_bytes())
        return
    existing = [
        str(out / name) for name in ("plan.json", "generator.pt", "state.pt", "losses.tsv") if (out / name).exists()
    ]
    raise_errors("vocoder training did not write these files; choose another --out:", existing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("cmd", "conf", "data", "job"):
        parser.add_argument(f"--{name}")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("out")
    args = parser.parse_args()
    if args.job:
        from elvc.vocoder_training.loop import train_vocoder

        train_vocoder(VocoderPlan.model_validate_json((decode_path(args.out) / "plan.json").read_bytes()), args.device)
        return

    out = Path(args.out).resolve()
    check_output_directory(out)
    out.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(out / ".lock", os.O_CREAT | os.O_WRONLY)
    os.set_inheritable(descriptor, True)
    files.lock_directory(descriptor, out)
    plan = plan_training(Path(args.conf), Path(args.data).resolve(), out)
    files.write_text(out / "plan.json", plan.model_dump_json(indent=1))
    with tqdm(total=plan.settings.steps, desc="training", unit="step", disable=None) as bar:
        arguments = ["--device", args.device, encode_path(out)]
        succeeded, [log] = launch_jobs(
            args.cmd,
            out / "log",
            Path(__file__),
            arguments,
            1,
            lambda: bar.update(plan.count_completed_steps() - bar.n),
            args.threads,
        )
    if not (succeeded and wait_for_shared_files(args.cmd, lambda: plan.count_completed_steps() >= plan.settings.steps)):
        raise build_job_error("training stopped early; the same command resumes it", log)
    print((out / "losses.tsv").read_text(), f"The vocoder is {out / 'generator.pt'}", sep="")


if __name__ == "__main__":
    with exit_on_error():
        main()
