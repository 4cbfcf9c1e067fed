"""A worked example of an encoder of your own. A config uses it as `class:local/log_mel.py:LogMel`."""

from collections.abc import Sequence

import numpy as np

from elvc.encoders import Encoder
from elvc.grid import FRAME_SAMPLES, HOP_SAMPLES, RATE_HZ

BANDS = 80
FFT_SIZE = 1024


class LogMel(Encoder):
    """80 log-mel bands. The base class levels the audio, cuts long recordings and checks the frames."""

    def __init__(self, features: tuple, device: str) -> None:
        super().__init__(features, device)  # load any weights here, onto `device`
        mels = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / RATE_HZ) / 700)
        edges = np.linspace(0, mels[-1], BANDS + 2)
        self.filters = np.stack([np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)], axis=1)

    def encode_windows(self, waveforms: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        # One array for each feature asked for; an encoder with layers would look at `feature.layer`.
        return [[self.log_mel(waveform) for _ in self.features] for waveform in waveforms]

    def log_mel(self, waveform: np.ndarray) -> np.ndarray:
        """(frames, 80), where frame t spans samples 320t to 320t + 399."""
        frames = np.lib.stride_tricks.sliding_window_view(waveform, FRAME_SAMPLES)[::HOP_SAMPLES]
        power = np.abs(np.fft.rfft(frames * np.hanning(FRAME_SAMPLES), FFT_SIZE)) ** 2
        return np.log(power @ self.filters + 1e-6)
