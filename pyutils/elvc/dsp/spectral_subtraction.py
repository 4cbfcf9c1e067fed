"""Removal of an electrolarynx's leaked buzz, and of steady hiss, by spectral subtraction."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import ShortTimeFFT, get_window

from elvc.dsp import audio
from elvc.grid import RATE_HZ

_FFT_SIZE = 1024  # long enough to separate the device's harmonics
_STFT = ShortTimeFFT(get_window("hann", _FFT_SIZE), hop=_FFT_SIZE // 8, fs=RATE_HZ)
STEADY_PERCENTILE = 20
OVERSUBTRACTION = 2.0
GAIN_FLOOR_DB = -15.0
PITCH_RANGE_HZ = (50, 300)


class Buzz(NamedTuple):
    pitch_hz: float
    level_db: float  # the steady sound's power, relative to all the sound while the device is on


def remove_buzz(waveform: np.ndarray) -> tuple[np.ndarray, Buzz]:
    """Subtract the spectrum that is stationary while the device is on. Return the waveform and the `Buzz`.

    The leak is stationary and speech is not, so a low percentile of each bin estimates the leak.
    """
    segments = audio.split_at_pauses(audio.normalise_rms(waveform), max_seconds=30)
    cleaned, estimates = zip(*map(_denoise_segment, segments), strict=True)
    return np.concatenate(cleaned), Buzz(*map(float, np.median(estimates, axis=0)))


def _denoise_segment(waveform: np.ndarray) -> tuple[np.ndarray, Buzz]:
    padded = np.pad(waveform, (0, max(0, _FFT_SIZE - len(waveform))))
    spectrum = _STFT.stft(padded)  # (bins, frames)
    power = uniform_filter1d(np.abs(spectrum) ** 2, 3, axis=1).clip(min=1e-20)
    frame_power = power[_STFT.f > 200].sum(axis=0)  # rumble says nothing about the device
    active_power = power[:, frame_power >= 0.03 * frame_power.mean()]
    noise_power = np.percentile(active_power, STEADY_PERCENTILE, axis=1)
    gain = np.sqrt(np.maximum(1 - OVERSUBTRACTION * noise_power[:, None] / power, 10 ** (GAIN_FLOOR_DB / 10)))
    cleaned = _STFT.istft(gain * spectrum, k1=len(padded))[: len(waveform)].astype(np.float32)
    return cleaned, Buzz(
        _estimate_harmonic_spacing_hz(noise_power), 10 * np.log10(noise_power.sum() / active_power.sum(axis=0).mean())
    )


def _estimate_harmonic_spacing_hz(power: np.ndarray) -> float:
    """Estimate the F0 from the highest peak of the cepstrum, interpolated by a factor of 8."""
    cepstrum = np.fft.irfft(np.log(power), 8 * _FFT_SIZE)
    min_lag, max_lag = (8 * RATE_HZ // limit for limit in reversed(PITCH_RANGE_HZ))
    return 8 * RATE_HZ / (min_lag + int(cepstrum[min_lag:max_lag].argmax()))
