"""Time-stretching by waveform-similarity overlap-add (WSOLA). Encoders are pretrained on natural speaking rates."""

import numba
import numpy as np
from scipy.ndimage import maximum_filter1d

from elvc import grid

STEP_SAMPLES = 160
MARGIN_FRAMES = 10  # of silence, kept on each side of speech
_SEARCH_SAMPLES = 110  # half the period of the lowest device pitch


def compute_vad_mask(waveform: np.ndarray, floor_db: float = -25.0) -> np.ndarray:
    """Compute whether each grid frame is within `MARGIN_FRAMES` of speech; (frames,)."""
    frame_count = grid.count_frames(len(waveform))
    emphasised = np.diff(waveform[: frame_count * grid.HOP_SAMPLES + 1])  # rumble is not speech
    power = np.square(emphasised).reshape(frame_count, -1).mean(axis=1)
    return maximum_filter1d(power >= power.mean() * 10 ** (floor_db / 10), 2 * MARGIN_FRAMES + 1)


def stretch_time(waveform: np.ndarray, tempo: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Time-stretch `waveform` by `tempo`, a scalar or one value a frame, and remove long pauses.

    Return the waveform and `frame_positions`, (frames,): the fractional output index of each input frame.
    """
    durations = compute_vad_mask(waveform) / tempo
    edges = np.concatenate([[0], np.cumsum(durations)])
    steps_per_frame = grid.HOP_SAMPLES // STEP_SAMPLES
    times = np.arange(int(edges[-1] * steps_per_frame) + 3) / steps_per_frame
    sources = np.interp(times, edges, np.arange(len(edges))) * grid.HOP_SAMPLES
    return _overlap_add(waveform.astype(np.float32), sources.astype(np.int64)), edges[:-1] + durations / 2 - 0.5


def interpolate_frames(frames: np.ndarray, frame_positions: np.ndarray) -> np.ndarray:
    """Interpolate `frames`, (frames, dim), linearly at `frame_positions`. Return (positions, dim)."""
    frame_positions = frame_positions.clip(0, len(frames) - 1)
    lower_indices = frame_positions.astype(np.int64)
    upper_indices = np.minimum(lower_indices + 1, len(frames) - 1)
    return frames[lower_indices] + (frame_positions - lower_indices).astype(np.float32)[:, None] * (
        frames[upper_indices] - frames[lower_indices]
    )


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _overlap_add(waveform: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Overlap-add the segment near each of `sources` that best correlates with the previous one's continuation."""
    step, search_radius = STEP_SAMPLES, _SEARCH_SAMPLES
    padded = np.concatenate(
        (np.zeros(step + search_radius, np.float32), waveform, np.zeros(3 * step + search_radius, np.float32))
    )
    window = (0.5 - 0.5 * np.cos(np.pi * np.arange(2 * step) / step)).astype(np.float32)
    output = np.zeros((len(sources) + 1) * step, np.float32)
    best_start = sources[0] + search_radius
    for index, source in enumerate(sources):
        continuation, best_score = padded[best_start + step : best_start + 3 * step], -np.inf
        for start in range(source, source + 2 * search_radius if index else source):
            candidate = padded[start : start + 2 * step]
            product, power = np.float32(0), np.float32(1e-9)
            for n in range(len(continuation)):
                product += continuation[n] * candidate[n]
                power += candidate[n] * candidate[n]
            if product / np.sqrt(power) > best_score:
                best_score, best_start = product / np.sqrt(power), start
        output[index * step : (index + 2) * step] += window * padded[best_start : best_start + 2 * step]
    return output[step:]
