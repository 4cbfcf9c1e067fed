"""Spectral and pitch errors between two renditions of a sentence."""

from typing import NamedTuple

import numpy as np

from elvc.dsp import audio, world
from elvc.dsp.bandwidth import FULL_BANDWIDTH_HZ, estimate_bandwidth_hz
from elvc.dsp.dtw import find_dtw_path
from elvc.dsp.world_features import decode_world_rows

ORDER = 24
SPEECH_FLOOR_DB = -20.0
GROSS_ERROR = 0.2
FLAT_F0_DEVIATION = 0.002  # of ln F0, in three quarters of the frames; what remains is the tracker's own error
_F0_HZ, _POWER_DB, _CEPSTRA = 0, 1, slice(2, None)
_ALPHA_BY_BANDWIDTH_HZ = {
    2000: 0.22,
    4000: 0.31,
    6000: 0.37,
    FULL_BANDWIDTH_HZ: world.ALPHA,
}  # closest to the mel scale

type Scores = dict[str, float | str | None]


class Analysis(NamedTuple):
    f0_hz: np.ndarray  # (5 ms frames,)
    envelope: np.ndarray  # (5 ms frames, 513)
    bandwidth_hz: int = FULL_BANDWIDTH_HZ


def analyse_waveform(waveform: np.ndarray) -> Analysis:
    normalised = audio.normalise_rms(waveform)
    f0_hz = world.extract_f0_harvest(normalised)
    return Analysis(f0_hz, world.extract_envelope(normalised, f0_hz), estimate_bandwidth_hz(normalised))


def compare_analyses(reference: Analysis, hypothesis: Analysis) -> Scores:
    """Score `hypothesis` over the band that `reference` has. If that is not the full band, `bandwidth_hz` gives it."""
    bandwidth_hz = reference.bandwidth_hz
    scores = compare_frames(_build_frames(reference, bandwidth_hz), _build_frames(hypothesis, bandwidth_hz))
    return scores if bandwidth_hz == FULL_BANDWIDTH_HZ else scores | {"bandwidth_hz": bandwidth_hz}


def compare_predicted(reference: Analysis, rows: np.ndarray) -> Scores:
    """Score (frames, dim) `rows` of WORLD features before synthesis, as the F0 paper does."""
    f0_hz, envelope, _ = decode_world_rows(rows)
    scores = compare_analyses(reference, Analysis(f0_hz, envelope))
    return {f"predicted_{key}": scores[key] for key in ("mcd_db", "vde", "gpe", "f0_corr")}


def _build_frames(analysis: Analysis, bandwidth_hz: int) -> np.ndarray:
    """Return (5 ms frames, 26): F0 in Hz, power in dB relative to the mean, and c1 to c24 of the band."""
    envelope, alpha = analysis.envelope, world.ALPHA
    if bandwidth_hz < FULL_BANDWIDTH_HZ:  # as if sampled at twice the bandwidth
        bins = np.arange(envelope.shape[1]) * bandwidth_hz / FULL_BANDWIDTH_HZ
        envelope = envelope[:, bins.round().astype(int)]
        alpha = float(np.interp(bandwidth_hz, list(_ALPHA_BY_BANDWIDTH_HZ), list(_ALPHA_BY_BANDWIDTH_HZ.values())))
    power = envelope.sum(axis=1)
    cepstra = world.compute_mel_cepstra(envelope, ORDER, alpha)[:, 1:]
    return np.column_stack([analysis.f0_hz, 10 * np.log10(power / power.mean()), cepstra]).astype(np.float32)


def compare_frames(reference: np.ndarray, hypothesis: np.ndarray) -> Scores:
    """Score two results of `_build_frames`. An undefined score is None, and `note` says why."""
    ref_all, hyp_all = _align_frames(reference, hypothesis)
    ref, hyp = _align_frames(*(side[side[:, _POWER_DB] > SPEECH_FLOOR_DB] for side in (reference, hypothesis)))
    return {
        "mcd_db": compute_mcd_db(ref[:, _CEPSTRA], hyp[:, _CEPSTRA]),
        "vde": float(np.mean((ref_all[:, _F0_HZ] > 0) != (hyp_all[:, _F0_HZ] > 0))),
        **compute_f0_errors(ref[:, _F0_HZ], hyp[:, _F0_HZ]),
    }


def compute_mcd_db(reference: np.ndarray, hypothesis: np.ndarray) -> float:
    """Return the mean MCD of two aligned (frames, coefficients) arrays."""
    return float(10 / np.log(10) * np.sqrt(2 * np.square(reference - hypothesis).sum(axis=1)).mean())


def compute_f0_errors(reference_hz: np.ndarray, hypothesis_hz: np.ndarray) -> Scores:
    """Return the F0 errors over the aligned frames that are voiced on both sides."""
    is_voiced = (reference_hz > 0) & (hypothesis_hz > 0)
    ref, hyp = reference_hz[is_voiced], hypothesis_hz[is_voiced]
    if not is_voiced.any():
        return {"f0_rmse_hz": None, "f0_corr": None, "gpe": None, "voiced_pairs": 0, "note": "no voiced pair"}
    is_flat = _is_flat(ref) or _is_flat(hyp)
    return {
        "f0_rmse_hz": float(np.sqrt(np.mean(np.square(ref - hyp)))),
        "f0_corr": None if is_flat else float(np.corrcoef(ref, hyp)[0, 1]),
        "gpe": float(np.mean(np.abs(hyp - ref) > GROSS_ERROR * ref)),
        "voiced_pairs": len(ref),
        "note": "flat F0" if is_flat else "",
    }


def _is_flat(f0_hz: np.ndarray) -> bool:
    return bool(np.percentile(np.abs(np.log(f0_hz / np.median(f0_hz))), 75) < FLAT_F0_DEVIATION)


def _align_frames(reference: np.ndarray, hypothesis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    path = find_dtw_path(reference[:, _CEPSTRA], hypothesis[:, _CEPSTRA], "euclidean")
    return reference[path[:, 0]].astype(np.float64), hypothesis[path[:, 1]].astype(np.float64)
