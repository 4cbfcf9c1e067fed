"""MCD and F0 errors as other toolkits define them. No two of the definitions are comparable."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from elvc.compute.module_stubs import substitute_pkg_resources
from elvc.dsp import world
from elvc.grid import RATE_HZ
from elvc.metrics import acoustic
from elvc.metrics.acoustic import Scores, compute_f0_errors, compute_mcd_db


class Preset(NamedTuple):
    analyse: Callable[[np.ndarray], Any]
    compare: Callable[[Any, Any], Scores]  # the reference's analysis, then the hypothesis's


class _Analysis(NamedTuple):
    f0_hz: np.ndarray
    cepstra: np.ndarray  # with c0
    power_db: np.ndarray


def _analyse_world(
    samples: np.ndarray, f0_range_hz: tuple[float, float], order: int, alpha: float, hop_ms: float
) -> _Analysis:
    f0_hz = world.extract_f0_harvest(samples, f0_range_hz, hop_ms)
    envelope = world.extract_envelope(samples, f0_hz, hop_ms)
    power = 2 * envelope.sum(axis=1) - envelope[:, 0] - envelope[:, -1]  # over both halves of the spectrum
    return _Analysis(f0_hz, world.compute_mel_cepstra(envelope, order, alpha), 10 * np.log10(power / power.mean()))


def _apply_high_pass(waveform: np.ndarray, full_scale: float) -> np.ndarray:
    from scipy.signal import firwin, lfilter

    return lfilter(firwin(255, 70, fs=RATE_HZ, pass_zero=False), 1, waveform.astype(np.float64) * full_scale)


def _align_fastdtw(reference: np.ndarray, hypothesis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return indices into each array along fastdtw's approximate path, which depends on the order of its arguments."""
    from fastdtw import fastdtw

    path = np.array(fastdtw(hypothesis, reference, dist=2)[1])
    return path[:, 1], path[:, 0]


def _compute_aligned_mcd_db(reference: np.ndarray, hypothesis: np.ndarray) -> float:
    ref, hyp = _align_fastdtw(reference, hypothesis)
    return compute_mcd_db(reference[ref], hypothesis[hyp])


def _analyse_sprocket(waveform: np.ndarray) -> np.ndarray:
    analysis = _analyse_world(_apply_high_pass(waveform, 32768), (40, 700), 24, 0.41, 5)
    static = analysis.cepstra[:, 1:]
    delta = np.diff(static, axis=0, prepend=static[:1])
    delta[0] = delta[1]  # sprocket looks forward at the first frame
    return np.hstack([static, delta])[analysis.power_db > -15]


def _analyse_seq2seq_vc(waveform: np.ndarray) -> _Analysis:
    return _analyse_world(_apply_high_pass(waveform, 32767), (60, 500), 39, 0.466, 5)


def _compare_seq2seq_vc(reference: _Analysis, hypothesis: _Analysis) -> Scores:
    sides = reference, hypothesis
    scores: Scores = {"mcd_db": _compute_aligned_mcd_db(*(side.cepstra[side.power_db > -20] for side in sides))}
    if all(side.f0_hz.any() for side in sides):
        indices = _align_fastdtw(*(side.cepstra[side.f0_hz > 0] for side in sides))
        errors = compute_f0_errors(
            *(side.f0_hz[side.f0_hz > 0][rows] for side, rows in zip(sides, indices, strict=True))
        )
        scores |= errors | {"gpe": None}
    return scores


def _analyse_espnet(waveform: np.ndarray) -> tuple[np.ndarray, _Analysis]:
    with substitute_pkg_resources():
        import pysptk

    samples = np.pad(waveform.astype(np.float64) * 32768, (0, max(0, 1024 - len(waveform))))
    frames = np.lib.stride_tricks.sliding_window_view(samples, 1024)[::256] * pysptk.sptk.hamming(1024)
    return pysptk.mcep(frames, 23, 0.42, eps=1e-6, etype=1), _analyse_world(samples, (40, 800), 23, 0.42, 16)


def _compare_espnet(reference: tuple[np.ndarray, _Analysis], hypothesis: tuple[np.ndarray, _Analysis]) -> Scores:
    ref, hyp = _align_fastdtw(reference[1].cepstra, hypothesis[1].cepstra)
    f0_hz = np.column_stack([reference[1].f0_hz[ref], hypothesis[1].f0_hz[hyp]])
    log_ratio = np.diff(np.log(f0_hz[f0_hz.all(axis=1)]))
    return {
        "mcd_db": _compute_aligned_mcd_db(reference[0], hypothesis[0]),
        "log_f0_rmse": float(np.sqrt(np.mean(np.square(log_ratio)))) if len(log_ratio) else None,
    }


PRESETS: dict[str, Preset] = {
    "elvc": Preset(acoustic.analyse_waveform, acoustic.compare_analyses),
    "sprocket": Preset(
        _analyse_sprocket, lambda reference, hypothesis: {"mcd_db": _compute_aligned_mcd_db(reference, hypothesis)}
    ),
    "seq2seq-vc": Preset(_analyse_seq2seq_vc, _compare_seq2seq_vc),
    "espnet": Preset(_analyse_espnet, _compare_espnet),
}
