"""Kaldi's MFCCs, with no dither: 13 every 10 ms for the HMM-GMMs, and 40 every 5 ms for the TDNN."""

from typing import Literal

import kaldi_native_fbank as knf
import numpy as np
from scipy.ndimage import correlate1d

from elvc.dsp import audio
from elvc.grid import FRAME_SAMPLES, RATE_HZ

Resolution = Literal["mfcc", "mfcc_hires"]


def compute_kaldi_mfcc(waveform: np.ndarray, resolution: Resolution) -> np.ndarray:
    """Compute MFCCs, (frames, dim), as `compute-mfcc-feats` does."""
    options = knf.MfccOptions()
    options.frame_opts.dither, options.use_energy = 0, False
    if resolution == "mfcc_hires":
        options.frame_opts.frame_shift_ms = 5
        options.mel_opts.num_bins = options.num_ceps = 40
        options.mel_opts.low_freq, options.mel_opts.high_freq = 40, 7800
    extractor = knf.OnlineMfcc(options)
    for start in range(0, len(waveform), 10 * RATE_HZ):
        extractor.accept_waveform(RATE_HZ, (32768 * waveform[start : start + 10 * RATE_HZ]).tolist())
    extractor.input_finished()
    return np.array([extractor.get_frame(index) for index in range(extractor.num_frames_ready)], np.float32)


def compute_centred_mfcc(waveform: np.ndarray, resolution: Resolution) -> np.ndarray:
    """Compute MFCCs of the RMS-normalised waveform, with frame 0 centred on sample 0 as in WORLD."""
    return compute_kaldi_mfcc(np.pad(audio.normalise_rms(waveform), FRAME_SAMPLES // 2, "reflect"), resolution)


def add_deltas(mfcc: np.ndarray) -> np.ndarray:
    """Append deltas and delta-deltas as Kaldi's `add-deltas` does. Return (frames, 3 * dim)."""
    slope = np.arange(-2, 3) / 10
    deltas = [correlate1d(mfcc, window, axis=0, mode="nearest") for window in (slope, np.convolve(slope, slope))]
    return np.hstack([mfcc, *deltas])
