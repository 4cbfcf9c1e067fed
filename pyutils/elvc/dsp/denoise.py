"""Denoisers for the input of an adapted encoder. The two methods of buzz removal have different errors."""

from collections.abc import Callable

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from elvc.dsp import audio
from elvc.dsp.spectral_subtraction import remove_buzz
from elvc.grid import RATE_HZ

_FRAME_SAMPLES = 512
_WINDOW = np.hanning(_FRAME_SAMPLES + 1)[:-1].astype(np.float32)
_OFFSETS = (np.outer([-1, 1], np.linspace(0.06, 0.5, 8)).ravel() * RATE_HZ).astype(int)
_SEARCH_SAMPLES = 160  # samples searched on each side of an offset: a whole period of a 50 Hz device
_OVERSAMPLING = 4  # lags are found to a quarter of a sample
_LEAK_BINS = slice(48, None)  # above 1.5 kHz, the leak is usually louder than the speech
_RUMBLE_HZ = 120


def cancel_buzz(waveform: np.ndarray) -> np.ndarray:
    """Subtract an estimate of the leak's waveform, which reveals the formants that it masks.

    The leak is periodic and speech is not stationary. So the median of 16 segments from the second
    around a frame, each phase-aligned with it, estimates the leak.
    """
    margin = _OFFSETS.max() + 2 * _FRAME_SAMPLES
    signal, whitened = _high_pass_and_whiten(np.pad(waveform.astype(np.float32), margin))
    oversampled = sliding_window_view(soxr.resample(signal, 1, _OVERSAMPLING), _FRAME_SAMPLES * _OVERSAMPLING)[
        :, ::_OVERSAMPLING
    ]
    search_windows = sliding_window_view(whitened, _FRAME_SAMPLES + 2 * _SEARCH_SAMPLES)
    output = np.zeros_like(signal)
    for start in range(margin - _FRAME_SAMPLES // 2, margin + len(waveform), _FRAME_SAMPLES // 2):
        frame, search_starts = slice(start, start + _FRAME_SAMPLES), start + _OFFSETS - _SEARCH_SAMPLES
        cross_spectrum = (
            fft.rfft(search_windows[search_starts], 2 * _FRAME_SAMPLES)
            * fft.rfft(whitened[frame] * _WINDOW, 2 * _FRAME_SAMPLES).conj()
        )
        cross_spectrum /= np.sqrt(np.abs(cross_spectrum)) + 1e-12  # sharpens the peak
        lags = fft.irfft(cross_spectrum, 2 * _FRAME_SAMPLES * _OVERSAMPLING)[
            :, : 2 * _SEARCH_SAMPLES * _OVERSAMPLING
        ].argmax(axis=1)
        aligned_spectra = np.sort(
            fft.rfft(oversampled[search_starts * _OVERSAMPLING + lags] * _WINDOW).view(np.float32), axis=0
        )
        leak, frame_spectrum = aligned_spectra[7:9].mean(axis=0).view(np.complex64), fft.rfft(signal[frame] * _WINDOW)
        leak_high_band = leak[_LEAK_BINS]
        leak_gain = np.vdot(leak_high_band, frame_spectrum[_LEAK_BINS]).real / (
            np.vdot(leak_high_band, leak_high_band).real + 1e-12
        )  # 0 if the device is off
        output[frame] += fft.irfft(frame_spectrum - min(max(leak_gain, 0), 1.2) * leak)
    return output[margin : margin + len(waveform)]


def _high_pass_and_whiten(waveform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = fft.next_fast_len(len(waveform), real=True)
    hz, spectrum = fft.rfftfreq(size, 1 / RATE_HZ).astype(np.float32), fft.rfft(waveform, size)
    spectrum *= 1 - 1 / (1 + (hz / _RUMBLE_HZ) ** 8)
    bands = np.array([band.mean() for band in np.array_split(np.abs(spectrum), 128)])
    level = np.interp(hz, np.linspace(0, RATE_HZ / 2, 128), gaussian_filter1d(bands, 2)).astype(np.float32)
    whitened = spectrum / (level + 1e-12) * (hz > 4 * _RUMBLE_HZ)
    return fft.irfft(spectrum, size), audio.normalise_rms(fft.irfft(whitened, size))


DENOISERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "kept": lambda waveform: waveform,
    "subtracted": lambda waveform: remove_buzz(waveform)[0],
    "cancelled": cancel_buzz,
}


def apply_denoiser(waveform: np.ndarray, buzz: str) -> np.ndarray:
    return audio.normalise_rms(DENOISERS[buzz](waveform))
