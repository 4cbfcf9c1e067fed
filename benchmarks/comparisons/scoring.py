"""Benchmark the MCD and F0 scoring of six systems."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from fastdtw import fastdtw

from comparisons.timing import BenchmarkInputs, BenchmarkResult, time_call
from elvc.compute.module_stubs import substitute_pkg_resources
from elvc.compute.threads import map_in_threads
from elvc.dsp import audio
from elvc.metrics import acoustic

with substitute_pkg_resources():
    import pysptk
    import pyworld

SYSTEMS = ("el", "resynthesis", "baseline", "knn", "lle", "best")


def benchmark_scoring(inputs: BenchmarkInputs) -> Iterator[BenchmarkResult]:
    """Time scoring. As in stage 7, elvc scores one sentence on each core and analyses each reference once."""
    exp = inputs.exp
    sentences = [
        [exp.get_audio(pair, "nl").path, *(exp.plans[system].get_waveform(pair).path for system in SYSTEMS)]
        for pair in exp.test_pairs[2:4]
    ]

    def score_sentence(paths: list[Path]) -> list[list]:
        reference, *hypotheses = (acoustic.analyse_waveform(audio.read_waveform(path)) for path in paths)
        comparisons = [acoustic.compare_analyses(reference, hypothesis) for hypothesis in hypotheses]
        return [[scores["mcd_db"], scores["f0_corr"]] for scores in comparisons]

    elvc_s, actual = time_call(map_in_threads, score_sentence, sentences)
    peer_s, expected = time_call(
        lambda: [[_score_with_peers(paths[0], path) for path in paths[1:]] for paths in sentences]
    )
    mcd_db, f0_corr = np.abs(np.mean(np.subtract(actual, expected), axis=(0, 1)))
    agreement = f"mean MCD within {mcd_db:.2f} dB and F0 CORR within {f0_corr:.3f}; its DTW is inexact"
    yield BenchmarkResult("MCD and F0 of six systems", "pyworld, pysptk, fastdtw", elvc_s, peer_s, 3, agreement)


def _score_with_peers(reference: Path, hypothesis: Path) -> list[float]:
    (ref_f0, ref), (hyp_f0, hyp) = _analyse_with_peers(reference), _analyse_with_peers(hypothesis)
    i, j = np.transpose(fastdtw(ref, hyp, dist=2)[1])
    is_voiced = (ref_f0[i] > 0) & (hyp_f0[j] > 0)
    mcd_db = 10 / np.log(10) * np.sqrt(2) * np.linalg.norm(ref[i] - hyp[j], axis=1).mean()
    return [mcd_db, np.corrcoef(ref_f0[i][is_voiced], hyp_f0[j][is_voiced])[0, 1]]


def _analyse_with_peers(path: Path) -> tuple[np.ndarray, np.ndarray]:
    samples = audio.normalise_rms(soundfile.read(path)[0])
    f0_hz, times_s = pyworld.harvest(samples, 16000, 60, 500, 5)
    envelope = pyworld.cheaptrick(samples, f0_hz, times_s, 16000, fft_size=1024)
    is_speech = envelope.sum(axis=1) > 0.01 * envelope.sum(axis=1).mean()
    return f0_hz[is_speech], pysptk.sp2mc(envelope, 24, 0.41)[is_speech, 1:]
