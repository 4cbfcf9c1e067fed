"""Generate test signals and corpora, and run the recipe through its command line."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml
from scipy.signal import lfilter

ROOT = Path(__file__).parents[1]
LOG_MEL = "class:local/log_mel.py:LogMel"
# No neural model, so a whole run takes seconds.
QUICK = {
    "pair_check": False,
    "features": {"mel": {"model": LOG_MEL}},
    "systems": {"el": {"type": "el"}, "lle": {"type": "lle", "match": "mel", "weight": "mel", "k": 16}},
}
QUICK_BEST = {"type": "adapted", "layers": ["mel"], "adapt": {"epochs": 2, "threads": 1}}
_TINY_GMM = {"type": "gmm", "spectrum": {"mixtures": 2, "iterations": 3}, "phonetic": {"tdnn_units": 16, "pca_dim": 4}}
ALL_STAGES = QUICK | {"systems": QUICK["systems"] | {"lppp": _TINY_GMM | {"f0_from": "posteriors"}}}


def make_vowel(seconds=1.0, f0_hz=120.0, seed=0, rate=16000):
    """Return a pulse train at `f0_hz`, a value or a (start, end) pair, filtered by two resonances drawn from `seed`."""
    rng = np.random.default_rng(seed)
    sample_count = round(seconds * rate)
    f0_hz = np.interp(np.linspace(0, 1, sample_count), [0, 1], np.broadcast_to(f0_hz, 2))
    phase = 2 * np.pi * np.cumsum(f0_hz) / rate
    signal = sum(np.cos(harmonic * phase) for harmonic in range(1, int(3500 / f0_hz.max())))
    for centre_hz in (rng.uniform(400, 800), rng.uniform(1100, 2400)):
        signal = lfilter([1], [1, -1.94 * np.cos(2 * np.pi * centre_hz / rate), 0.97**2], signal)
    return (0.3 * signal / np.abs(signal).max() + 1e-4 * rng.normal(size=sample_count)).astype(np.float32)


def write_wav(path, samples, rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def make_vowel_corpus(directory, ids=("s1", "s2", "s3", "s4"), seed=0):
    for vowel_seed, key in enumerate(ids, start=100 * seed):
        write_wav(directory / "el" / f"{key}.wav", make_vowel(0.5, 100, vowel_seed))
        write_wav(directory / "nl" / f"{key}.wav", make_vowel(0.4, (150, 190), vowel_seed))
    return directory


def make_transcribed_corpus(directory):
    words = ["are", "eye", "oh", "you", "ear", "air", "or", "ah"]
    make_vowel_corpus(directory, [f"s{index}" for index in range(len(words))])
    (directory / "text").write_text("".join(f"s{index} {word}\n" for index, word in enumerate(words)))
    return directory


def write_config(path, settings):
    path.write_text(yaml.safe_dump(settings, sort_keys=False))
    return path


def run_command(*command, ok=True, cwd=ROOT, env=None):
    """Run `command` and return its output. Assert that it succeeds if and only if `ok`, and prints no traceback."""
    process = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | (env or {}),
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=900,
    )
    assert (process.returncode == 0) == ok, process.stdout
    assert "Traceback" not in process.stdout, process.stdout
    return process.stdout


def build_recipe_command(root, workdir, options):
    arguments = []
    for name, value in {"nj": 1, **options}.items():
        arguments += [f"--{name}", str(value)]
    return [root / "run.sh", "--workdir", workdir, *arguments]


def start_recipe(workdir, *, ok=True, env=None, root=ROOT, **options):
    return run_command(*build_recipe_command(root, workdir, options), ok=ok, env=env)


def make_recipe_copy(directory, **commands):
    """Create a recipe in `directory`, whose cmd.sh exports the job runners in `commands`."""
    run_command("elvc", "init", directory)
    with (directory / "cmd.sh").open("a") as file:
        file.writelines(f"export {name}='{value}'\n" for name, value in commands.items())
    return directory


def read_tsv(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def count_pending_tasks(output):
    """Parse the pending task count of each step from `output`, omitting steps with none."""
    steps = (line.split() for line in output.splitlines() if line.endswith(" tasks to do"))
    return {words[0][:-1]: int(words[1]) for words in steps if words[1] != "0"}


def find_kaldi_program(program):
    path = shutil.which(program, path=os.environ.get("KALDI_BIN"))
    if not path:
        pytest.skip("needs Kaldi's programs, on PATH or in $KALDI_BIN")
    return path
