"""WORLD analysis and synthesis every 5 ms, with the spectral envelope as mel-cepstra."""

import logging
from functools import cache

import numpy as np

from elvc.compute.module_stubs import substitute_pkg_resources
from elvc.dsp.pitch_range import DEFAULT_F0_RANGE_HZ, choose_f0_range_hz, estimate_f0_hz
from elvc.grid import RATE_HZ

with substitute_pkg_resources():
    import pyworld

HOP_MS = 5.0
HOP_SAMPLES = 80
FFT_SIZE = 1024
_LOW_VOICE_CEILING_HZ = 160.0
ALPHA = 0.41  # the all-pass constant closest to the mel scale at 16 kHz

log = logging.getLogger(__name__)


def extract_f0_harvest(
    waveform: np.ndarray, range_hz: tuple[float, float] | None = None, hop_ms: float = HOP_MS
) -> np.ndarray:
    """Return Harvest's F0 in Hz, (frames,), 0 where unvoiced. By default `range_hz` follows the waveform."""
    low_hz, high_hz = range_hz or choose_f0_range_hz(estimate_f0_hz(waveform))
    if range_hz is not None or low_hz >= DEFAULT_F0_RANGE_HZ[0]:
        return _run_harvest(waveform, low_hz, high_hz, hop_ms, speed=1)
    # Harvest is unreliable below 50 Hz, so it analyses a voice that low as if it were played three times faster.
    f0_hz = _run_harvest(waveform, low_hz, _LOW_VOICE_CEILING_HZ, hop_ms, speed=3)
    voiced_count = np.count_nonzero(f0_hz)
    if voiced_count < len(f0_hz) / 2:
        # It can still reject a periodic signal at isolated F0s, such as 48 Hz, that it tracks at another speed.
        retried_f0_hz = _run_harvest(waveform, low_hz, _LOW_VOICE_CEILING_HZ, hop_ms, speed=4)
        if np.count_nonzero(retried_f0_hz) > 2 * voiced_count:
            retried_f0_hz = retried_f0_hz[: len(f0_hz)]  # rounding of the hop can change the frame count by one
            return np.pad(retried_f0_hz, (0, len(f0_hz) - len(retried_f0_hz)), "edge")
    return f0_hz


def _run_harvest(waveform: np.ndarray, low_hz: float, high_hz: float, hop_ms: float, speed: int) -> np.ndarray:
    """Run Harvest as if `waveform` were played `speed` times faster. Return the F0 in Hz at the original speed."""
    f0_hz, _ = pyworld.harvest(
        _convert_to_float64(waveform), speed * RATE_HZ, speed * low_hz, speed * high_hz, hop_ms / speed
    )
    return f0_hz / speed


def extract_f0_dio(waveform: np.ndarray, range_hz: tuple[float, float], hop_ms: float) -> np.ndarray:
    """Return DIO's F0 in Hz, (frames,). It is much faster than Harvest, and accurate enough for plots."""
    return pyworld.dio(_convert_to_float64(waveform), RATE_HZ, *range_hz, frame_period=hop_ms, speed=4)[0]


def extract_envelope(waveform: np.ndarray, f0_hz: np.ndarray, hop_ms: float = HOP_MS) -> np.ndarray:
    """Return CheapTrick's power spectral envelope, (frames, 513)."""
    # CheapTrick's window is three periods long. It treats a frame as unvoiced if that does not fit in its FFT.
    factor = 2 if (f0_hz[f0_hz > 0] <= pyworld.get_cheaptrick_f0_floor(RATE_HZ, FFT_SIZE)).any() else 1
    times_s = _compute_frame_times_s(f0_hz, hop_ms)
    return pyworld.cheaptrick(_convert_to_float64(waveform), f0_hz, times_s, RATE_HZ, fft_size=factor * FFT_SIZE)[
        :, ::factor
    ]


def extract_aperiodicity_db(waveform: np.ndarray, f0_hz: np.ndarray) -> np.ndarray:
    """Return D4C's aperiodicity in dB in its one coded band, (frames,); 0 dB is pure noise."""
    aperiodicity = pyworld.d4c(
        _convert_to_float64(waveform), f0_hz, _compute_frame_times_s(f0_hz, HOP_MS), RATE_HZ, fft_size=FFT_SIZE
    )
    coded = pyworld.code_aperiodicity(aperiodicity, RATE_HZ)[:, 0]
    is_invalid = ~np.isfinite(coded)  # D4C divides by zero on bands with no energy
    if is_invalid.any():
        log.warning("repaired the aperiodicity of %d frames", is_invalid.sum())
    return np.where(is_invalid, 0.0, coded)


def synthesise_waveform(f0_hz: np.ndarray, power_spectrum: np.ndarray, aperiodic_db: np.ndarray) -> np.ndarray:
    """Synthesise 80 samples a frame from the F0, the (frames, 513) envelope and the aperiodicity."""
    aperiodicity = pyworld.decode_aperiodicity(_convert_to_float64(aperiodic_db[:, None]), RATE_HZ, FFT_SIZE)
    return pyworld.synthesize(
        _convert_to_float64(f0_hz), _convert_to_float64(power_spectrum), aperiodicity, RATE_HZ, HOP_MS
    ).astype(np.float32)


def compute_mel_cepstra(power_spectrum: np.ndarray, order: int, alpha: float = ALPHA) -> np.ndarray:
    """Convert power spectra, (frames, 513), to mel-cepstra, (frames, order + 1), as SPTK's `sp2mc` does."""
    return np.log(power_spectrum) @ _build_cepstral_bases(order, alpha)[0]


def compute_power_spectrum(mel_cepstra: np.ndarray, alpha: float = ALPHA) -> np.ndarray:
    """Convert mel-cepstra, (frames, order + 1), to power spectra, (frames, 513), as SPTK's `mc2sp` does."""
    return np.exp(mel_cepstra @ _build_cepstral_bases(mel_cepstra.shape[1] - 1, alpha)[1])


@cache
def _build_cepstral_bases(order: int, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Build the analysis and synthesis matrices: a cosine series of the log spectrum on a warped axis."""
    omega = np.linspace(0, np.pi, FFT_SIZE // 2 + 1)
    warped = omega + 2 * np.arctan2(alpha * np.sin(omega), 1 - alpha * np.cos(omega))
    cosines = np.cos(np.outer(np.arange(order + 1), warped))
    slope = (1 - alpha**2) / (1 - 2 * alpha * np.cos(omega) + alpha**2)
    analysis = (cosines * slope).T / (FFT_SIZE // 2)
    analysis[[0, -1]] /= 2  # the trapezoid rule's ends
    analysis[:, 0] /= 2
    return analysis, 2 * cosines


def _convert_to_float64(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, dtype=np.float64)


def _compute_frame_times_s(f0_hz: np.ndarray, hop_ms: float) -> np.ndarray:
    return np.arange(len(f0_hz)) * hop_ms / 1000
