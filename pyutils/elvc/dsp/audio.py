"""Waveforms: mono float32 arrays at 16 kHz, with full scale at 1."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from elvc.dsp.decoding import MAX_CHANNELS, AudioReader, check_duration, check_format
from elvc.errors import ElvcError, add_error_context
from elvc.grid import FRAME_SAMPLES, HOP_SAMPLES, RATE_HZ
from elvc.io.files import write_atomically

LEVEL_DB = -24.0
MAX_SECONDS = 3600
MAX_PAIRED_SECONDS = 120  # exact DTW takes time and memory in the square of the length
SILENT_PEAK = 1e-4  # three steps of 16-bit audio: dither at most
_INVERTED_CORRELATION = -0.2


def convert_to_mono_16k(samples: ArrayLike, rate_hz: float) -> np.ndarray:
    """Mix (samples,) or (samples, channels) down to mono, and resample it to 16 kHz."""
    array = np.asarray(samples)
    if array.dtype.kind not in "fi" or array.ndim not in (1, 2) or array[:1].size > MAX_CHANNELS:
        raise ElvcError(
            f"got {array.dtype} of shape {array.shape}; give floats or signed integers "
            "of shape (samples,) or (samples, channels)"
        )
    check_format(rate_hz, array[:1].size)
    check_duration(len(array) / rate_hz, MAX_SECONDS)
    waveform = array.astype(np.float32, copy=False)
    if array.dtype.kind == "i":
        waveform = waveform / 2.0 ** (8 * min(array.itemsize, 4) - 1)
    if not np.isfinite(waveform).all():
        raise ElvcError(f"the audio has NaN or infinite samples ({np.sum(~np.isfinite(waveform))}); export it again")
    if waveform.ndim == 2:
        waveform = _mix_channels(waveform) if waveform.size else waveform.ravel()
    if rate_hz != RATE_HZ:
        waveform = soxr.resample(waveform, rate_hz, RATE_HZ, quality="VHQ")
    if len(waveform) < FRAME_SAMPLES:
        duration_ms = 1000 * len(waveform) / RATE_HZ
        raise ElvcError(
            f"the audio is empty or shorter than one 25 ms frame ({duration_ms:.0f} ms); replace or remove it"
        )
    return waveform


def check_not_silent(waveform: np.ndarray) -> None:
    if (peak := np.ptp(waveform) / 2) < SILENT_PEAK:
        raise ElvcError(f"the audio is silent (peak {peak:.1g}, expected at least {SILENT_PEAK}); replace or remove it")


def read_waveform(path: Path, max_seconds: float = MAX_SECONDS, allow_silence: bool = False) -> np.ndarray:
    """Return the waveform of an audio file in any format."""
    with add_error_context(path):
        waveform = convert_to_mono_16k(*AudioReader(path).read(None, max_seconds))
        if not allow_silence:
            check_not_silent(waveform)
    return waveform


def write_waveform(path: Path, waveform: np.ndarray, subtype: str | None = None) -> None:
    """Write in the format of the suffix of `path`. WAV and FLAC are 16-bit unless `subtype` is given."""
    encoded = io.BytesIO()  # libsndfile reports a full disk as a bare "system error"
    soundfile.write(encoded, waveform, RATE_HZ, subtype, format=path.suffix[1:])
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(encoded.getbuffer())


def normalise_rms(waveform: np.ndarray) -> np.ndarray:
    """Scale to an RMS of `LEVEL_DB` below full scale."""
    power = np.einsum("i,i", waveform, waveform, dtype=np.float64) / len(waveform)
    return waveform * float(10 ** (LEVEL_DB / 20) / max(np.sqrt(power), 1e-10))


def normalise_for_playback(waveform: np.ndarray) -> np.ndarray:
    """Apply `normalise_rms`, then attenuate the waveform if its peak exceeds 0.99."""
    normalised = normalise_rms(waveform)
    normalised /= max(1.0, normalised.max() / 0.99, normalised.min() / -0.99)
    return normalised


def find_digital_silence(waveform: np.ndarray) -> np.ndarray:
    """Return whether each grid frame is constant, as after padding, a noise gate or a dropout; (frames,)."""
    return np.ptp(sliding_window_view(waveform, FRAME_SAMPLES)[::HOP_SAMPLES], axis=1) < 1e-7


def split_at_pauses(waveform: np.ndarray, max_seconds: float) -> Iterator[np.ndarray]:
    """Yield consecutive segments of up to `max_seconds`, split at the quietest 100 ms of each second half."""
    max_samples, block_samples = int(max_seconds * RATE_HZ), 5 * HOP_SAMPLES
    while len(waveform) > max_samples:
        search_region = waveform[max_samples // 2 : min(max_samples, len(waveform) - block_samples)]
        power = (
            np.square(search_region[: len(search_region) // block_samples * block_samples])
            .reshape(-1, block_samples)
            .mean(axis=1)
        )
        split_index = max_samples // 2 + int(power.argmin()) * block_samples + block_samples // 2
        yield waveform[:split_index]
        waveform = waveform[split_index:]
    yield waveform


def _mix_channels(samples: np.ndarray) -> np.ndarray:
    """Average (samples, channels), first inverting any channel that would cancel the loudest one."""
    if samples.shape[1] == 1:
        return samples[:, 0]
    covariance = np.cov(samples[:: 1 + samples.size // 2**22], rowvar=False, bias=True)
    deviations = np.sqrt(covariance.diagonal())
    loudest = deviations.argmax()
    is_inverted = covariance[loudest] < _INVERTED_CORRELATION * deviations * deviations[loudest]
    if not is_inverted.any():
        return samples.mean(axis=1)
    signs = np.where(is_inverted == is_inverted[0], 1, -1)  # the first channel keeps its polarity
    return samples @ (signs / len(signs)).astype(np.float32)
