"""The waveforms that adaptation trains on: denoised, augmented and time-stretched on background threads."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

import numpy as np
import soxr

from elvc import grid
from elvc.dsp.denoise import apply_denoiser
from elvc.dsp.time_stretch import stretch_time
from elvc.specs import AdaptSettings

PITCH_RANGE, TEMPO_RANGE, TEMPO_DRIFT = 0.08, 0.1, 0.15  # random perturbations, as natural logarithms

Request = tuple[int, int]  # a step's number, and the index of its EL waveform


class WaveformLoader:
    """A waveform depends only on its request and on `settings`, so prefetching does not change it."""

    def __init__(self, waveforms: Sequence[np.ndarray], settings: AdaptSettings, tempo: float) -> None:
        self._settings, self._tempo = settings, tempo
        self._denoise = lru_cache(maxsize=2000)(lambda index, denoiser: apply_denoiser(waveforms[index], denoiser))
        self._executor = ThreadPoolExecutor(settings.threads)
        self._prefetched: dict[Request, Future[np.ndarray]] = {}

    def prefetch_waveforms(self, requests: Sequence[Request]) -> None:
        """Start computing the waveforms of `requests`, and discard all others."""
        self._prefetched = {
            request: self._prefetched.get(request) or self._executor.submit(self._augment_waveform, *request)
            for request in requests
        }

    def load_training_waveform(self, request: Request) -> np.ndarray:
        future = self._prefetched.get(request)
        return future.result() if future else self._augment_waveform(*request)

    def load_validation_waveform(self, index: int) -> np.ndarray:
        return stretch_time(self._denoise(index, self._settings.buzz[-1]), self._tempo)[0]

    def _augment_waveform(self, step_number: int, index: int) -> np.ndarray:
        """Choose a denoiser, shift the formants and pitch, and vary the speaking rate between syllables."""
        rng = np.random.default_rng([self._settings.seed, step_number])
        waveform = self._denoise(index, rng.choice(self._settings.buzz))
        shift = np.exp(rng.uniform(-PITCH_RANGE, PITCH_RANGE))
        shifted = soxr.resample(np.pad(waveform, (0, grid.HOP_SAMPLES)), shift, 1, quality="LQ")
        frames = np.arange(grid.count_frames(len(shifted)))
        drift = np.interp(frames, frames[::15], rng.normal(0, TEMPO_DRIFT, len(frames[::15])))
        return stretch_time(shifted, self._tempo / shift * np.exp(drift + rng.uniform(-TEMPO_RANGE, TEMPO_RANGE)))[0]
