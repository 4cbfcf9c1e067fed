"""The encoder of the stored models, which identify this file by its hash: do not edit it."""

import numpy as np

from elvc.encoders import Encoder


class Bands(Encoder):
    def encode_windows(self, waveforms):
        return [[compute_log_bands(waveform, feature.layer) for feature in self.features] for waveform in waveforms]


def compute_log_bands(waveform, layer):
    """Return (frames, 8) for layer 1 and (frames, 16) for layer 2: log powers of equal bands up to 4 kHz."""
    frames = np.lib.stride_tricks.sliding_window_view(waveform, 400)[::320] * np.hanning(400)
    power = np.abs(np.fft.rfft(frames, 512)[:, :128]) ** 2
    log_bands = np.log(power.reshape(len(frames), 8 * layer, -1).sum(axis=2) + 1e-4)
    return log_bands - log_bands.mean(axis=1, keepdims=True)
