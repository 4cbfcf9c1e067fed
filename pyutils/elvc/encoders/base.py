"""The encoder interface, and the windowing that supports audio of any length."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from elvc import grid
from elvc.compute.devices import check_device
from elvc.dsp import audio
from elvc.errors import ElvcError
from elvc.specs import Feature

WINDOW_FRAMES = 1450  # 29 s, which leaves room for Whisper's trailing silence
CONTEXT_FRAMES = 50
GPU_BATCH = 16  # windows; on a CPU, batches gain little and change the last bits

Features = dict[Feature, np.ndarray]


class Encoder(ABC):
    """Gives several layers from one pass. A subclass supplies `encode_windows`."""

    # For adaptation: the torch module whose linear layers are tuned, and small first layers to tune whole.
    network: Any = None
    input_layers: Sequence[Any] = ()

    def __init__(self, features: tuple[Feature, ...], device: str) -> None:
        self.features = features
        self.device = check_device(device)
        self.batch_size = get_batch_size(device)

    @abstractmethod
    def encode_windows(self, waveforms: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        """Return, for each waveform, a (frames, dim) array on the grid for each of `self.features`."""

    def normalise(self, waveform: np.ndarray) -> np.ndarray:
        """Make a whole utterance independent of its recording level."""
        return audio.normalise_rms(waveform)

    def prepare(self, waveform: np.ndarray) -> np.ndarray:
        """Apply `normalise`, unless the features require raw samples."""
        return self.normalise(waveform) if self.features[0].normalise else waveform

    def forward(self, waveform: np.ndarray) -> list[Any]:
        """Encode one window into torch tensors. With a `network`, they must carry its gradients."""
        import torch

        return [
            torch.tensor(layer, dtype=torch.float32, device=self.device) for layer in self.encode_windows([waveform])[0]
        ]

    def forward_batch(self, waveforms: Sequence[np.ndarray]) -> list[list[Any]]:
        """Return `forward` for each of up to `batch_size` windows."""
        return [self.forward(waveform) for waveform in waveforms]

    def clear_caches(self) -> None:  # noqa: B027
        """Discard whatever was derived from the weights of `network`. Adaptation calls this after changing them."""

    def encode(self, waveform: np.ndarray) -> Features:
        """Return a float32 array, (frames, dim), for each feature."""
        return self.encode_batch([waveform])[0]

    def encode_batch(self, waveforms: Sequence[np.ndarray]) -> list[Features]:
        """Encode each waveform, `batch_size` windows at a time."""
        chunks_by_waveform: list[list[Features]] = [[] for _ in waveforms]
        for index, chunk in self.stream(waveforms):
            chunks_by_waveform[index].append(chunk)
        return [self._concatenate_chunks(waveform_chunks) for waveform_chunks in chunks_by_waveform]

    def stream(self, waveforms: Sequence[np.ndarray]) -> Iterator[tuple[int, Features]]:
        """Yield (waveform index, features) in consecutive chunks. All encoders split at the same frames."""
        windows = (
            (index, *window) for index, waveform in enumerate(waveforms) for window in self._split_waveform(waveform)
        )
        while batch := list(islice(windows, self.batch_size)):
            encoded = self.encode_windows([samples for _, samples, _ in batch])
            for (index, samples, keep), layers in zip(batch, encoded, strict=True):
                frame_count = grid.count_frames(len(samples))
                chunk = {
                    feature: trim_or_pad_frames(layer, frame_count, feature.model)[keep]
                    for feature, layer in zip(self.features, layers, strict=True)
                }
                yield index, chunk

    def _concatenate_chunks(self, chunks: list[Features]) -> Features:
        return {feature: np.concatenate([chunk[feature] for chunk in chunks]) for feature in self.features}

    def _split_waveform(self, waveform: np.ndarray) -> Iterator[tuple[np.ndarray, slice]]:
        waveform = self.prepare(waveform)
        frame_count = grid.count_frames(len(waveform))
        for start, stop, keep in grid.split_windows(frame_count, WINDOW_FRAMES, CONTEXT_FRAMES):
            yield waveform[start * grid.HOP_SAMPLES : None if stop == frame_count else grid.count_samples(stop)], keep


def get_batch_size(device: str) -> int:
    return 1 if device == "cpu" else GPU_BATCH


def trim_or_pad_frames(frames: np.ndarray, frame_count: int, source: str) -> np.ndarray:
    """Return exactly `frame_count` finite rows. Toolkits pad differently, so 2 more or fewer are accepted."""
    if frames.ndim != 2 or not len(frames) or abs(len(frames) - frame_count) > 2:
        raise ElvcError(f"{source} gives shape {frames.shape} for {frame_count} frames; features need a 20 ms hop")
    if not np.isfinite(frames).all():
        raise ElvcError(f"{source} gives NaN or infinite features; check its weights")
    if len(frames) != frame_count or not frames.flags.c_contiguous:
        frames = frames[np.minimum(np.arange(frame_count), len(frames) - 1)]
    return frames.astype(np.float32, copy=False)


def normalise_variance(waveform: np.ndarray) -> np.ndarray:
    """Normalise to zero mean and unit variance, as in the pretraining of large wav2vec2-family models."""
    return (waveform - waveform.mean()) / np.sqrt(waveform.var() + 1e-7)
