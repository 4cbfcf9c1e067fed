"""The mel filter bank of Whisper's front end and of HiFi-GAN's training loss."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from elvc.grid import RATE_HZ


def build_mel_filters(filter_count: int, fft_size: int) -> np.ndarray:
    """Build triangular filters of equal area from 0 to 8 kHz; float32, (filter_count, fft_size // 2 + 1).

    They are evenly spaced on Slaney's mel scale, which is linear up to 1 kHz, or 15 mel, and logarithmic above.
    """
    log_step = np.log(6.4) / 27
    edges_mel = np.linspace(0, 15 + np.log(RATE_HZ / 2000) / log_step, filter_count + 2)
    edges_hz = np.where(edges_mel < 15, edges_mel * 1000 / 15, 1000 * np.exp((edges_mel - 15) * log_step))
    frequencies_hz = np.fft.rfftfreq(fft_size, 1 / RATE_HZ)
    filters = [
        np.interp(frequencies_hz, vertices_hz, [0, 2 / np.ptp(vertices_hz), 0])
        for vertices_hz in sliding_window_view(edges_hz, 3)
    ]
    return np.array(filters, np.float32)
