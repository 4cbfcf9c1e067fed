#!/usr/bin/env python3
"""Measure, from a finished run, the latency of common commands, and time and peak memory at ten times the input."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from elvc.dsp import audio
from elvc.grid import RATE_HZ
from elvc.io import tensors
from elvc.io.tables import format_markdown
from elvc.recipe.experiment import Experiment

RUN_SCRIPT = Path(__file__).parents[1] / "run.sh"
Case = tuple[str, Sequence[object]]


def list_cases(exp: Experiment, temporary_directory: Path) -> Iterator[Case]:
    pairs = exp.test_pairs
    models = {system: exp.plans[system].get_directory(pairs[0].speaker) / "model" for system in ("lle", "best")}
    speech = np.concatenate([audio.read_waveform(exp.get_audio(pair, "el").path) for pair in pairs])

    def prepare_convert_command(model: Path, seconds: int) -> list[object]:
        audio.write_waveform(temporary_directory / "in.wav", np.resize(speech, seconds * RATE_HZ))
        return ["elvc", "convert", "--model", model, temporary_directory / "in.wav", temporary_directory / "out.wav"]

    yield "`./run.sh --help`", [RUN_SCRIPT, "--help"]
    yield "`elvc --help`", ["elvc", "--help"]
    yield "a rerun with nothing to do", [RUN_SCRIPT, "--workdir", exp.run.workdir]
    for system, model in models.items():
        for seconds in (4, 60, 600) if system == "lle" else (4, 60):
            yield f"`elvc convert` with `{system}` on {seconds} s", prepare_convert_command(model, seconds)
    sets, rng = tensors.load_tensors(models["lle"]), np.random.default_rng(0)
    for row_count in (42_000, 420_000):  # real rows, repeated with added noise
        enlarged_sets = {
            role: np.resize(exemplars, (row_count, exemplars.shape[1])) for role, exemplars in sets.items()
        }
        enlarged_sets["match"] += 0.05 * rng.standard_normal(enlarged_sets["match"].shape, np.float32)
        model = shutil.copytree(models["lle"], temporary_directory / "model", dirs_exist_ok=True)
        tensors.save_tensors(model, enlarged_sets)
        del enlarged_sets
        yield f"`elvc convert` on 10 s with {row_count:,} exemplars", prepare_convert_command(model, 10)
    for test_count in (3, 30):
        corpus = write_corpus(exp, temporary_directory / f"tests{test_count}", test_count)
        options = ["--corpus", corpus, "--workdir", temporary_directory / f"work{test_count}", "--systems", "lle"]
        yield f"`./run.sh --systems lle` with 4 training and {test_count} test sentences", [RUN_SCRIPT, *options]


def write_corpus(exp: Experiment, corpus: Path, test_count: int) -> Path:
    """Write a corpus whose `test_count` test pairs repeat three sentences, at decreasing gain for unique digests."""
    pairs = [*exp.splits[0].train[:4], *(exp.test_pairs[-3:] * test_count)[:test_count]]
    for index, pair in enumerate(pairs):
        for side in ("el", "nl"):
            waveform = audio.read_waveform(exp.get_audio(pair, side).path)
            audio.write_waveform(corpus / side / f"{index}.wav", 0.99**index * waveform)
    (corpus / "test.list").write_text("".join(f"{index}\n" for index in range(4, len(pairs))))
    return corpus


def measure_command(command: Sequence[object]) -> tuple[float, float]:
    """Return the wall time of `command` in seconds, and the peak memory of its largest process in GB."""
    start_s = time.perf_counter()
    # A direct child would inherit this process's peak memory, so a small wrapper process starts the command.
    wrapper_script = (
        "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:], stdout=subprocess.DEVNULL); "
    )
    wrapper_script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    peak_kb = subprocess.check_output([sys.executable, "-S", "-c", wrapper_script, *map(str, command)])
    return time.perf_counter() - start_s, int(peak_kb) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exp_dir", type=Path, help="the work directory's last run, with lle and best")
    rows = [["What", "Time (s)", "Peak memory (GB)"]]
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name, command in list_cases(Experiment(parser.parse_args().exp_dir), Path(temporary_directory)):
            rows.append([name, *(f"{value:.1f}" for value in measure_command(command))])
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print(format_markdown(rows))


if __name__ == "__main__":
    main()
