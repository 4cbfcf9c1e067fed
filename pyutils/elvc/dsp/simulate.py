"""An electrolarynx simulator, which converts natural speech to simulated EL speech."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from elvc.dsp import audio, world
from elvc.errors import ElvcError
from elvc.grid import RATE_HZ

_HZ = np.linspace(0, RATE_HZ / 2, world.FFT_SIZE // 2 + 1)
_ENVELOPE_ORDER = 24  # too smooth to hold the natural voice's harmonics


@dataclass(frozen=True)
class Electrolarynx:
    """A device and its user."""

    f0_hz: float = 100.0
    buzz_db: float = -12.0  # the sound that leaks past the mouth, relative to the speech
    low_cut_hz: float = 600.0
    slowdown: float = 1.3
    seed: int = 0  # picks the device's resonances

    def __post_init__(self) -> None:
        if not (40 <= self.f0_hz <= 500 and 0.25 <= self.slowdown <= 4 and abs(self.buzz_db) <= 100 and self.seed >= 0):
            raise ElvcError(f"{self}: keep F0 in 40 to 500 Hz, slowdown in 0.25 to 4, buzz within 100 dB, seed from 0")

    def simulate_speech(self, natural: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Resynthesise `natural` with constant F0, full voicing, a weak low band, buzz and uneven timing."""
        natural = audio.normalise_rms(natural)
        f0_hz = world.extract_f0_harvest(natural)
        cepstra = world.compute_mel_cepstra(world.extract_envelope(natural, f0_hz), _ENVELOPE_ORDER)
        source_positions = self._sample_source_positions(len(cepstra), rng)
        cepstra = np.column_stack(
            [np.interp(source_positions, np.arange(len(cepstra)), column) for column in cepstra.T]
        )
        speech_spectrum = world.compute_power_spectrum(gaussian_filter1d(cepstra, 2, axis=0))

        power = speech_spectrum.sum(axis=1)
        is_speaking = maximum_filter1d(power > 0.01 * power.mean(), 81)  # the button stays down in short pauses
        device_gain = gaussian_filter1d(minimum_filter1d(is_speaking, 61).astype(float), 1.5)[:, None] ** 2 + 1e-6
        speech_spectrum /= 1 + (self.low_cut_hz / np.maximum(_HZ, 1)) ** 4
        speech_spectrum *= (
            speech_spectrum.sum(axis=1, keepdims=True) + 1e-3 * power.mean()
        ) ** -0.5  # the device has one loudness
        speech_spectrum /= 1 + (_HZ / 3000) ** 6  # with no breath there is little frication
        leak = self._compute_leak_spectrum() * speech_spectrum.sum(axis=1).mean() * 10 ** (self.buzz_db / 10)

        ones = np.ones(len(speech_spectrum))
        waveform = audio.normalise_rms(
            world.synthesise_waveform(self.f0_hz * ones, device_gain * (speech_spectrum + leak) + 1e-16, -40 * ones)
        )
        room_noise = rng.normal(0, 10 ** (-68 / 20), len(waveform)).astype(np.float32)
        return audio.normalise_for_playback(waveform + room_noise)

    def _sample_source_positions(self, frame_count: int, rng: np.random.Generator) -> np.ndarray:
        """Sample the fractional source frame of each EL frame. The speaking rate varies every 200 ms."""
        output_frame_count = round(frame_count * self.slowdown)
        knots = np.arange(0, output_frame_count + 40, 40)
        position = np.cumsum(np.exp(np.interp(np.arange(output_frame_count), knots, rng.normal(0, 0.3, len(knots)))))
        return position / position[-1] * (frame_count - 1)

    def _compute_leak_spectrum(self) -> np.ndarray:
        """Compute the leak's power spectrum, (513,), of sum 1: a spectral tilt with the housing's resonances."""
        ripple = gaussian_filter1d(np.random.default_rng(self.seed).normal(size=len(_HZ)), 7)
        tilt_db = np.interp(_HZ, [0, 700, 2000, 5000, 8000], [-25, 0, -4, -12, -24])
        spectrum = 10 ** ((tilt_db + 3.5 * ripple / ripple.std()) / 10)
        return spectrum / spectrum.sum()
