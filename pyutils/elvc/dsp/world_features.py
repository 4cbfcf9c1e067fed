"""WORLD parameters as features: a row is four concatenated 5 ms frames."""

import numpy as np

from elvc import grid
from elvc.dsp import world
from elvc.dsp.pitch_range import DEFAULT_F0_RANGE_HZ, choose_f0_range_hz

ORDER = 40
SUBFRAMES = grid.HOP_SAMPLES // world.HOP_SAMPLES
# Columns of a 5 ms frame. Log F0 is interpolated across unvoiced frames, so that rows can be mixed.
MEL_CEPSTRA, LOG_F0, VOICED, APERIODICITY_DB = slice(ORDER + 1), ORDER + 1, ORDER + 2, ORDER + 3
ROW_DIM = SUBFRAMES * (ORDER + 4)
_SILENT_C0, _MAX_BACKGROUND_C0 = -10.5, -8.0  # log amplitudes; speech at -24 dB lies between -9 and -3


def extract_world_frames(waveform: np.ndarray) -> np.ndarray:
    """Extract WORLD parameters every 5 ms, (frames, 44), in the columns defined above."""
    f0_hz = world.extract_f0_harvest(waveform)
    voiced = np.flatnonzero(f0_hz)
    log_f0 = np.full(len(f0_hz), np.log(DEFAULT_F0_RANGE_HZ).mean())
    if len(voiced):
        log_f0 = np.interp(np.arange(len(f0_hz)), voiced, np.log(f0_hz[voiced]))
    mel_cepstra = world.compute_mel_cepstra(world.extract_envelope(waveform, f0_hz), ORDER)
    is_silent = _replace_digital_silence(mel_cepstra)
    return np.column_stack(
        [mel_cepstra, log_f0, (f0_hz > 0) & ~is_silent, world.extract_aperiodicity_db(waveform, f0_hz)]
    )


def _replace_digital_silence(mel_cepstra: np.ndarray) -> np.ndarray:
    """Give digitally silent frames the spectrum of the quietest other frames, in place; return which they are.

    Their log spectrum is an outlier, which a negative LLE weight would turn into a very loud frame.
    """
    c0 = mel_cepstra[:, 0]
    is_silent = c0 < _SILENT_C0
    if is_silent.any() and not is_silent.all():
        is_quiet = ~is_silent & (c0 <= np.percentile(c0[~is_silent], 5))
        background = mel_cepstra[is_quiet].mean(axis=0)
        background[0] = min(background[0], _MAX_BACKGROUND_C0)
        mel_cepstra[is_silent] = background
    return is_silent


def stack_frames(frames: np.ndarray, row_count: int) -> np.ndarray:
    """Stack 5 ms frames 4t + 1 to 4t + 4, which centre on sample 320t + 200, into row t."""
    return frames[1 : 1 + SUBFRAMES * row_count].reshape(row_count, -1)


def unstack_frames(rows: np.ndarray) -> np.ndarray:
    """Split `rows` into 5 ms frames from time 0. Frame 0 is a copy of frame 1."""
    frames = rows.reshape(SUBFRAMES * len(rows), -1)
    return np.concatenate([frames[:1], frames])


def decode_world_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Decode `rows` into the F0, envelope and aperiodicity that `world.synthesise_waveform` takes."""
    frames = unstack_frames(rows).astype(np.float64)
    is_voiced = frames[:, VOICED] > 0.5
    f0_hz = np.exp(frames[:, LOG_F0].clip(max=10))
    # LLE weights can be negative, so a mix of rows can leave the range of its parts.
    f0_hz = f0_hz.clip(*choose_f0_range_hz(f0_hz[is_voiced]))
    envelope = world.compute_power_spectrum(frames[:, MEL_CEPSTRA])
    return np.where(is_voiced, f0_hz, 0), envelope, frames[:, APERIODICITY_DB].clip(max=0)
