"""Voice activity detection (VAD) for EL speech, and the gate that keeps converted pauses silent.

An electrolarynx gives a series of harmonics whenever it is on. Noise of any colour, clicks and tones do not.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d, uniform_filter1d

from elvc.dsp.pitch_range import F0_LIMITS_HZ
from elvc.grid import HOP_SAMPLES, RATE_HZ

MARGIN_FRAMES = 15  # on each side of the harmonic frames, for unvoiced sounds and the vocoder's decay
PAUSE_LEVEL_DB = -66.0
_WINDOW = np.hanning(1440).astype(np.float32)  # about three periods of the lowest F0
_FFT_SIZE = 2048
_BAND = slice(200 * _FFT_SIZE // RATE_HZ, 3500 * _FFT_SIZE // RATE_HZ)  # above rumble, and within a telephone's band
# In half samples. Shorter lags hold resonances, and a high F0 has multiples of its period here.
_LAGS = slice(2 * RATE_HZ // 400, round(2 * RATE_HZ / F0_LIMITS_HZ[0]))
_WHITENING_BINS = 65  # 500 Hz
_BLOCK_FRAMES = 1500
# A strong peak in 4 consecutive frames finds a moving pitch; a weak one in the mean of 11 finds a steady one in noise.
_STRONG_PEAK, _STRONG_FRAMES = 0.18, 4
_WEAK_PEAK, _WEAK_FRAMES = 0.1, 11
_DYNAMIC_RANGE_DB = 30  # harmonics this far below the speech are background
_LOUD_RANGE_DB, _LOUD_OVER_NOISE_DB, _NEIGHBOUR_FRAMES = 15, 6, 100
_HUM_LEVEL_DB, _HUM_VARIATION_DB = -45, 3


def detect_speech(waveform: np.ndarray) -> np.ndarray:
    """Return whether each frame is in or near speech, (frames,). Frame t is centred on sample 320t."""
    padded = np.pad(waveform.astype(np.float32, copy=False), len(_WINDOW) // 2, "reflect")
    frames = sliding_window_view(padded, len(_WINDOW))[::HOP_SAMPLES]
    blocks = [_analyse_frames(block) for block in np.array_split(frames, 1 + len(frames) // _BLOCK_FRAMES)]
    is_harmonic, level_db = (np.concatenate(part) for part in zip(*blocks, strict=True))
    if not is_harmonic.any():
        return is_harmonic
    speech_level_db = median_filter(level_db[is_harmonic], _WEAK_FRAMES).max()
    if speech_level_db < _HUM_LEVEL_DB and np.ptp(np.percentile(level_db, [5, 95])) < _HUM_VARIATION_DB:
        return np.zeros_like(is_harmonic)
    is_voiced = is_harmonic & (level_db > speech_level_db - _DYNAMIC_RANGE_DB)
    # A rough or breathy syllable has no clear harmonics, but it is loud and has voiced neighbours.
    is_loud = level_db > max(speech_level_db - _LOUD_RANGE_DB, np.percentile(level_db, 5) + _LOUD_OVER_NOISE_DB)
    is_rough = is_loud & maximum_filter1d(is_voiced, 2 * _NEIGHBOUR_FRAMES + 1)
    return maximum_filter1d(is_voiced | is_rough, 2 * MARGIN_FRAMES + 1)


def gate_pauses(converted: np.ndarray, is_speech: np.ndarray) -> np.ndarray:
    """Attenuate `converted` to `PAUSE_LEVEL_DB` outside the source's `detect_speech`; to zero with no speech."""
    if not is_speech.any():
        return np.zeros_like(converted)
    if is_speech.all():
        return converted
    hops = np.pad(converted, (0, len(is_speech) * HOP_SAMPLES - len(converted))).reshape(-1, HOP_SAMPLES)
    rms = np.sqrt(maximum_filter1d(np.einsum("ij,ij->i", hops, hops) / HOP_SAMPLES, 3))
    gains = np.where(is_speech, 1, np.minimum(1, 10 ** (PAUSE_LEVEL_DB / 20) / (rms + 1e-12))).astype(np.float32)
    ramp = np.arange(HOP_SAMPLES, dtype=np.float32) / HOP_SAMPLES
    hops *= gains[:, None] + np.diff(gains, append=gains[-1:])[:, None] * ramp
    return hops.ravel()[: len(converted)]


def _analyse_frames(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each frame has harmonics, and its level in the analysed band in dB relative to full scale."""
    magnitude = np.abs(fft.rfft(frames * _WINDOW, _FFT_SIZE)[:, _BAND]) + 1e-9
    level_db = 10 * np.log10(2 * np.square(magnitude).sum(axis=1) / (_FFT_SIZE * np.square(_WINDOW).sum()))
    envelope = uniform_filter1d(magnitude, _WHITENING_BINS, axis=1).clip(min=1e-9)
    whitened = np.minimum(magnitude / envelope, 3)  # the limit keeps one tone from counting as many
    whitened -= whitened.mean(axis=1, keepdims=True)
    spectrum = np.pad(whitened, [(0, 0), (_BAND.start, 0)])
    correlation = fft.irfft(spectrum, 2 * _FFT_SIZE)[:, _LAGS] * (_FFT_SIZE / whitened.shape[1])
    has_strong_peak = minimum_filter1d(correlation.max(axis=1), _STRONG_FRAMES) > _STRONG_PEAK
    smoothed = uniform_filter1d(correlation.clip(max=_STRONG_PEAK), _WEAK_FRAMES, axis=0)
    has_weak_peak = smoothed.max(axis=1) > _WEAK_PEAK
    return has_strong_peak | has_weak_peak, level_db
