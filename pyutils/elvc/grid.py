"""The one time grid of all features: frame t spans samples 320t to 320t + 399 at 16 kHz."""

from collections.abc import Iterator
from typing import NamedTuple

RATE_HZ = 16_000
HOP_SAMPLES = 320
FRAME_SAMPLES = 400


def count_frames(sample_count: int) -> int:
    """Count the complete frames in a waveform of `sample_count` samples."""
    return max(0, (sample_count - FRAME_SAMPLES) // HOP_SAMPLES + 1)


def count_samples(frame_count: int) -> int:
    """Count the samples that `frame_count` consecutive frames span."""
    return (frame_count - 1) * HOP_SAMPLES + FRAME_SAMPLES


class Window(NamedTuple):
    """Frames to process together. Only `keep`, counted from `start`, is used; the rest is context."""

    start: int
    stop: int
    keep: slice


def split_windows(frame_count: int, size: int, context: int) -> Iterator[Window]:
    """Cover `frame_count` frames with windows of at most `size` frames, whose `keep` slices are contiguous."""
    window_count = 1 if frame_count <= size else -(-frame_count // (size - 2 * context))
    for index in range(window_count):
        first, last = frame_count * index // window_count, frame_count * (index + 1) // window_count
        start = max(0, first - context)
        yield Window(start, min(frame_count, last + context), slice(first - start, last - start))
