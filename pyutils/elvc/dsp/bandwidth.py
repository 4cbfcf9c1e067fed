"""Estimation of a recording's effective bandwidth, which upsampling to 16 kHz does not increase."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from elvc.grid import RATE_HZ

FULL_BANDWIDTH_HZ = RATE_HZ // 2
_STEP_HZ = 250
_FFT_SIZE = 512
_EMPTY_DB = -50  # relative to the mean level from 250 to 2000 Hz
_EDGE_DB = 30  # an anti-aliasing filter falls by this much within 1 kHz, and a voice does not


def estimate_bandwidth_hz(waveform: np.ndarray) -> int:
    """Return the frequency below which the spectrum is intact: `FULL_BANDWIDTH_HZ`, unless a filter has emptied it."""
    frames = sliding_window_view(np.pad(waveform, (0, max(0, _FFT_SIZE - len(waveform)))), _FFT_SIZE)[::256]
    power = np.square(np.abs(np.fft.rfft(frames * np.kaiser(_FFT_SIZE, 12))[:, :-1])).mean(axis=0)
    band_power = power.reshape(FULL_BANDWIDTH_HZ // _STEP_HZ, -1).mean(axis=1) + 1e-30
    level_db = 10 * np.log10(band_power / band_power[1:8].mean())
    for band in range(6, len(level_db) - 3):
        highest_above_db = level_db[band:-1].max()
        if highest_above_db < min(_EMPTY_DB, level_db[band - 5 : band - 2].mean() - _EDGE_DB):
            # The filter's transition band is left out as well.
            is_intact = level_db[:band] > np.median(level_db[band - 6 : band - 1]) - 10
            return _STEP_HZ * int(min(band - 1, np.flatnonzero(is_intact)[-1] + 1))
    return FULL_BANDWIDTH_HZ
