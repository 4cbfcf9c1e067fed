"""The vocoder interface, and the windowing that bounds its memory."""

from abc import ABC, abstractmethod

import numpy as np

from elvc import grid
from elvc.dsp import audio
from elvc.errors import ElvcError

WINDOW_FRAMES = 1500
CONTEXT_FRAMES = 25
_PROBE_FRAMES = 16
_CROSSFADE = np.linspace(0, 1, grid.HOP_SAMPLES, dtype=np.float32)


class Vocoder(ABC):
    """A subclass supplies `synthesise_window`."""

    feature_dim: int | None = None  # None: any
    _is_hop_checked = False

    def __init__(self, device: str) -> None:
        self.device = device

    def check_dim(self, dim: int) -> None:
        if self.feature_dim not in (None, dim):
            raise ElvcError(f"the vocoder takes {self.feature_dim} dimensions, not {dim}; correct vocoder.features")

    @abstractmethod
    def synthesise_window(self, features: np.ndarray) -> np.ndarray:
        """Return at least 320 samples for each row of `features`, (frames, dim), starting at time 0."""

    def synthesise(self, features: np.ndarray, sample_count: int) -> np.ndarray:
        """Synthesise a waveform of `sample_count` samples at the playback level."""
        self.check_dim(features.shape[1])
        self._check_hop(features)
        waveform = np.zeros(sample_count, np.float32)
        for start, _, keep in grid.split_windows(len(features), WINDOW_FRAMES, CONTEXT_FRAMES):
            segment = self.synthesise_window(features[start : start + keep.stop + CONTEXT_FRAMES])
            offset = (start + keep.start) * grid.HOP_SAMPLES
            segment = segment[keep.start * grid.HOP_SAMPLES :][: sample_count - offset].astype(np.float32)
            if offset:  # pitch pulses need not be in phase with the last window's
                segment[: len(_CROSSFADE)] += (1 - _CROSSFADE) * (
                    waveform[offset : offset + len(_CROSSFADE)] - segment[: len(_CROSSFADE)]
                )
            waveform[offset : offset + len(segment)] = segment
        if not np.isfinite(waveform).all():
            raise ElvcError("the vocoder gave NaN or infinite samples; check its features and weights")
        return audio.normalise_for_playback(waveform)

    def _check_hop(self, features: np.ndarray) -> None:
        """Reject a vocoder of another frame rate or sampling rate. A fixed number of extra samples is allowed."""
        if self._is_hop_checked:
            return
        probes = [np.resize(features, (count * _PROBE_FRAMES, features.shape[1])) for count in (1, 2)]
        short_shape, long_shape = (np.shape(self.synthesise_window(probe)) for probe in probes)
        if len(short_shape) != 1:
            raise ElvcError(f"the vocoder returns shape {short_shape}, expected (samples,); correct synthesise_window")
        hop_samples = (long_shape[0] - short_shape[0]) / _PROBE_FRAMES
        if hop_samples != grid.HOP_SAMPLES:
            raise ElvcError(
                f"the vocoder returns {hop_samples:g} samples a frame ({short_shape[0]} for {_PROBE_FRAMES} frames), "
                f"expected {grid.HOP_SAMPLES} ({_PROBE_FRAMES * grid.HOP_SAMPLES}); resample its output to 16 kHz"
            )
        self._is_hop_checked = True
