#!/usr/bin/env python3
"""Kill the recipe at random times in every stage, and check that each rerun gives an uninterrupted run's results.

Too slow for the test suite: `. ./path.sh && tests/kill_and_rerun.py --rounds 2`.
"""

import argparse
import os
import random
import re
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from helpers import ALL_STAGES, QUICK_BEST, ROOT, make_transcribed_corpus, start_recipe, write_config

from elvc.dsp import audio
from elvc.io.files import compute_file_digest

KILLS_PER_STAGE = {0: 2, 1: 3, 2: 2, 3: 3, 4: 2, 5: 2, 6: 6, 7: 3, 8: 2}


def read_results(workdir):
    """Return the digests of results.tsv and every model file, and the samples of every converted file, by path."""
    exp = workdir / "exp/all"
    contents = {path: compute_file_digest(path) for path in [exp / "results.tsv", *exp.glob("*/*/model/*")]}
    # Compare samples, because the header of a float WAV holds a timestamp.
    contents |= {path: audio.read_waveform(path).tobytes() for path in exp.glob("*/*/wav/*.wav")}
    return {path.relative_to(exp): content for path, content in contents.items()}


def run_stage(workdir, options, stage, kill_after_s=None):
    """Run `stage`. Return the seconds from its banner to its exit, or None if it was killed after `kill_after_s`."""
    arguments = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    command = [ROOT / "run.sh", "--workdir", workdir, *arguments, "--stage", str(stage), "--stop-stage", str(stage)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        next(line for line in process.stdout if re.match("== Stage", line))
        start_s = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            assert process.wait(kill_after_s) == 0
            return time.monotonic() - start_s
        os.killpg(process.pid, signal.SIGKILL)
    time.sleep(0.3)  # the lock is released when the last job exits
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, kill_counts = random.Random(args.seed), dict.fromkeys(KILLS_PER_STAGE, 0)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        options = {"corpus": make_transcribed_corpus(root / "amy"), "lang": "en", "nj": 2}
        options["conf"] = write_config(
            root / "all.yaml", ALL_STAGES | {"systems": ALL_STAGES["systems"] | {"best": QUICK_BEST}}
        )
        durations_s = {stage: run_stage(root / "uninterrupted", options, stage) for stage in kill_counts}
        for round_index in range(args.rounds):
            workdir = root / f"round{round_index}"
            for stage, count in KILLS_PER_STAGE.items():
                for _ in range(count):
                    kill_after_s = rng.uniform(0.1, 0.9 if count < 3 else 0.4) * durations_s[stage]
                    kill_counts[stage] += run_stage(workdir, options, stage, kill_after_s) is None
                run_stage(workdir, options, stage)
            start_recipe(workdir, **options)
            actual, expected = read_results(workdir), read_results(root / "uninterrupted")
            differing_paths = {path for path, _ in actual.items() ^ expected.items()}
            assert not differing_paths, differing_paths
            partial_files = list(workdir.rglob(".partial.*"))
            assert not partial_files, partial_files
            kill_count = sum(kill_counts.values())
            print(f"round {round_index}: identical results; {kill_count} kills, by stage {kill_counts}", flush=True)


if __name__ == "__main__":
    main()
