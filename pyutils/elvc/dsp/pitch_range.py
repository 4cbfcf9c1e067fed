"""A fast, coarse F0 estimate over the range of every voice and device, and the search range that follows from it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from elvc.grid import RATE_HZ

DEFAULT_F0_RANGE_HZ = (60.0, 500.0)
F0_LIMITS_HZ = (32.0, 1100.0)
_WINDOW_SAMPLES, _FFT_SIZE = 512, 1024  # a window, and the same window up to 512 samples later
_BAND_HZ = (150, 2500)
_OVERSAMPLING = 4
_MAX_FRAMES = 300
_MIN_CORRELATION = 0.85
_MIN_OUTSIDE_RATIO = 1 / 3  # creak and octave errors in ordinary speech stay below this


def estimate_f0_hz(waveform: np.ndarray) -> np.ndarray:
    """Return the F0 of each of a sample of the loud frames, by normalised cross-correlation; 0 where it is unclear."""
    size = fft.next_fast_len(len(waveform) + _FFT_SIZE, real=True)
    hz = fft.rfftfreq(size, 1 / RATE_HZ)
    gains = np.square(hz) / np.sqrt((hz**4 + _BAND_HZ[0] ** 4) * (1 + (hz / _BAND_HZ[1]) ** 4))  # Butterworth's
    filtered = fft.irfft(fft.rfft(waveform, size) * gains, size)[: len(waveform)]
    frames = sliding_window_view(np.pad(filtered, (0, max(0, _FFT_SIZE - len(filtered)))), _FFT_SIZE)[::160]
    power = np.einsum("ij,ij->i", frames, frames)
    loud_indices = np.flatnonzero(power >= 0.1 * power.mean())
    frames = frames[loud_indices[:: 1 + len(loud_indices) // _MAX_FRAMES]]

    lag_rate_hz = RATE_HZ * _OVERSAMPLING
    lags = np.arange(round(lag_rate_hz / F0_LIMITS_HZ[1]), round(lag_rate_hz / F0_LIMITS_HZ[0]))
    cross_spectrum = fft.rfft(frames) * fft.rfft(frames[:, :_WINDOW_SAMPLES], _FFT_SIZE).conj()
    products = _OVERSAMPLING * fft.irfft(cross_spectrum, _FFT_SIZE * _OVERSAMPLING)[:, lags]
    cumulative_energies = np.cumsum(np.square(frames), axis=1)
    energies = cumulative_energies[:, _WINDOW_SAMPLES:] - cumulative_energies[:, :-_WINDOW_SAMPLES]
    correlation = 2 * products / (energies[:, :1] + energies[:, lags // _OVERSAMPLING] + 1e-20)

    # The period is the first high peak; the later ones are its multiples.
    highest, inner = correlation.max(axis=1), correlation[:, 1:-1]
    is_peak = (inner > correlation[:, :-2]) & (inner >= correlation[:, 2:]) & (inner >= 0.9 * highest[:, None])
    is_periodic = (highest > _MIN_CORRELATION) & is_peak.any(axis=1)
    return np.where(is_periodic, lag_rate_hz / lags[1 + is_peak.argmax(axis=1)], 0)


def choose_f0_range_hz(f0_hz: np.ndarray) -> tuple[float, float]:
    """Return the default range, widened at an end if many of these F0s lie near or beyond it. Zeros are unvoiced."""
    low_hz, high_hz = DEFAULT_F0_RANGE_HZ
    min_count = max(_MIN_OUTSIDE_RATIO * np.count_nonzero(f0_hz), 0.15 * len(f0_hz))
    if np.count_nonzero((f0_hz > 0) & (f0_hz < 1.1 * low_hz)) > min_count:
        low_hz = F0_LIMITS_HZ[0]
    if np.count_nonzero(f0_hz > high_hz / 1.1) > min_count:
        high_hz = F0_LIMITS_HZ[1]
    return low_hz, high_hz


def find_monotone_f0_hz(waveform: np.ndarray) -> float | None:
    """Return the F0 if most loud frames are within 1% of it, as with an electrolarynx; otherwise None."""
    f0_hz = estimate_f0_hz(waveform)
    if np.count_nonzero(f0_hz) < 10:
        return None
    median_hz = float(np.median(f0_hz[f0_hz > 0]))
    steady_count = np.count_nonzero(np.abs(f0_hz / median_hz - 1) < 0.01)
    return median_hz if steady_count > max(0.8 * np.count_nonzero(f0_hz), 0.3 * len(f0_hz)) else None
