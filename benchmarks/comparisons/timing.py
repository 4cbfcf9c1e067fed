"""Define the inputs, the result type and the timer of the comparisons."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from elvc.dsp import audio
from elvc.recipe.experiment import Experiment

WHISPER = "openai/whisper-small"


class BenchmarkInputs(NamedTuple):
    exp: Experiment  # a finished run of the default config
    extra_speech_directories: list[Path]
    lppp: Experiment
    kaldi_s5: Path | None
    temporary_directory: Path

    def read_test_waveforms(self, side: Any, count: int) -> list[np.ndarray]:
        return [audio.read_waveform(self.exp.get_audio(pair, side).path) for pair in self.exp.test_pairs[:count]]


class BenchmarkResult(NamedTuple):
    step: str
    peer: str
    elvc_s: float
    peer_s: float
    target_ratio: float
    agreement: str


def time_call(function: Callable[..., Any], *arguments: Any, repeats: int = 1) -> tuple[float, Any]:
    """Call `function` `repeats` times. Return the minimum wall time in seconds, and the last result."""
    times_s = []
    for _ in range(repeats):
        start_s = time.perf_counter()
        result = function(*arguments)
        times_s.append(time.perf_counter() - start_s)
    return min(times_s), result


def compute_relative_error(elvc_outputs: list[np.ndarray], peer_outputs: list[np.ndarray]) -> float:
    return max(
        float(np.linalg.norm(elvc_output - peer_output[: len(elvc_output)]) / np.linalg.norm(elvc_output))
        for elvc_output, peer_output in zip(elvc_outputs, peer_outputs, strict=True)
    )
