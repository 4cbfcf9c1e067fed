"""Benchmark DTW, LLE and end-to-end conversion."""

import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import lle
import numpy as np
import soundfile
import torch
from dtaidistance import dtw_ndim
from dtaidistance.dtw import best_path
from fastdtw import fastdtw
from librosa.sequence import dtw as librosa_dtw

import elvc
from comparisons.encoders import TransformersWhisper
from comparisons.timing import WHISPER, BenchmarkInputs, BenchmarkResult, time_call
from elvc.compute.module_stubs import substitute_pkg_resources
from elvc.dsp import audio, world
from elvc.dsp.audio_search import find_audio
from elvc.dsp.dtw import find_dtw_path
from elvc.metrics import acoustic
from elvc.systems import model_directory

with substitute_pkg_resources():
    import pysptk
    import pyworld


def benchmark_dtw(inputs: BenchmarkInputs) -> Iterator[BenchmarkResult]:
    """Time DTW on the scorer's frames. The cost of a path is the sum of its Euclidean distances."""
    sides = (map(acoustic.analyse_waveform, inputs.read_test_waveforms(side, 3)) for side in ("el", "nl"))
    pairs = [
        [world.compute_mel_cepstra(analysis.envelope, acoustic.ORDER)[:, 1:].copy() for analysis in pair]
        for pair in zip(*sides, strict=True)
    ]

    def measure_time_and_cost(find_path: Callable) -> tuple[float, float]:
        find_path(pairs[0][0][:50], pairs[0][1][:50])
        seconds, paths = time_call(lambda: [np.array(find_path(*pair)) for pair in pairs], repeats=3)
        differences = (x[path[:, 0]] - y[path[:, 1]] for (x, y), path in zip(pairs, paths, strict=True))
        return seconds, sum(np.linalg.norm(difference, axis=1).sum() for difference in differences)

    elvc_s, elvc_cost = measure_time_and_cost(lambda x, y: find_dtw_path(x, y, "euclidean"))
    for peer, target_ratio, find_path in (
        ("fastdtw", 30, lambda x, y: fastdtw(x, y, dist=2)[1]),
        ("librosa", 2, lambda x, y: librosa_dtw(x.T, y.T)[1]),
        ("dtaidistance", 2, _find_dtaidistance_path),
    ):
        peer_s, peer_cost = measure_time_and_cost(find_path)
        yield BenchmarkResult(
            "exact DTW", peer, elvc_s, peer_s, target_ratio, f"its path costs {peer_cost / elvc_cost - 1:+.2%}"
        )


def _find_dtaidistance_path(x: np.ndarray, y: np.ndarray) -> list:
    """Return dtaidistance's path. Its `warping_path` ignores `inner_dist` in C, and so sums squared distances."""
    return best_path(dtw_ndim.warping_paths_fast(x, y, inner_dist="euclidean")[1])


def benchmark_lle(inputs: BenchmarkInputs) -> Iterator[BenchmarkResult]:
    corpus = inputs.exp.corpus.root
    lle_inputs = lle.extract_lle_inputs(
        [corpus / "el", corpus / "nl", *inputs.extra_speech_directories], WHISPER, 42_000, 1000
    )
    elvc.lle_convert(lle_inputs[0][:8], lle_inputs[1][:8], *lle_inputs[2:])
    elvc_s, actual = time_call(elvc.lle_convert, *lle_inputs, repeats=3)
    expected = lle.convert_with_cholesky(lle_inputs, torch.float64)
    error = np.percentile(np.linalg.norm(actual - expected, axis=1) / np.linalg.norm(expected, axis=1), 99)
    for peer, target_ratio, method in (
        ("scikit-learn", 20, lle.convert_with_scikit_learn),
        ("batched Cholesky", 7, lle.convert_with_cholesky),
    ):
        peer_s, _ = time_call(method, lle_inputs)
        yield BenchmarkResult(
            "LLE, 42,000 exemplars", peer, elvc_s, peer_s, target_ratio, f"99th-percentile error {error:.0e}"
        )


def benchmark_conversion(inputs: BenchmarkInputs) -> Iterator[BenchmarkResult]:
    """Time `elvc convert` as a command, start-up included. The peers' import time is excluded."""
    pairs, source = inputs.exp.test_pairs, inputs.temporary_directory / "el"
    model = inputs.exp.plans["lle"].get_directory(pairs[0].speaker) / "model"
    for pair, waveform in zip(pairs, inputs.read_test_waveforms("el", len(pairs)), strict=True):
        audio.write_waveform(source / f"{pair.key}.wav", waveform, "FLOAT")
    elvc_s, _ = time_call(
        subprocess.check_call, ["elvc", "convert", "--model", model, source, inputs.temporary_directory / "elvc"]
    )
    peer_s, _ = time_call(_convert_with_peers, model, source, inputs.temporary_directory / "peers")
    outputs = ([*find_audio(inputs.temporary_directory / name).values()][:3] for name in ("elvc", "peers"))
    scores = (
        acoustic.compare_analyses(*(acoustic.analyse_waveform(audio.read_waveform(path)) for path in paths))
        for paths in zip(*outputs, strict=True)
    )
    agreement = f"{np.mean([score['mcd_db'] for score in scores]):.1f} dB apart, since its window is 30 s"
    yield BenchmarkResult(
        "`elvc convert` with `lle`", "transformers, scikit-learn, pyworld", elvc_s, peer_s, 5, agreement
    )


def _convert_with_peers(model: Path, source: Path, destination: Path) -> None:
    encode, tensors = TransformersWhisper(), model_directory.read_model(model).tensors
    destination.mkdir()
    for path in sorted(source.iterdir()):
        weight, match = encode(soundfile.read(path, dtype="float32")[0])
        rows = lle.convert_with_scikit_learn((match, weight, tensors["match"], tensors["weight"], tensors["target"]))
        frames = rows.reshape(-1, 44).astype(float)
        f0_hz = np.exp(frames[:, 41]).clip(60, 500) * (frames[:, 42] > 0.5)
        envelope = pysptk.mc2sp(frames[:, :41].copy(), 0.41, 1024)
        aperiodicity = pyworld.decode_aperiodicity(frames[:, 43:].clip(max=0), 16000, 1024)
        waveform = pyworld.synthesize(f0_hz, envelope, aperiodicity, 16000)
        soundfile.write(destination / path.name, audio.normalise_for_playback(waveform), 16000)
