"""WORLD parameters as an encoder's features."""

from collections.abc import Sequence

import numpy as np

from elvc import grid
from elvc.dsp.world_features import extract_world_frames, stack_frames
from elvc.encoders.base import Encoder


class WorldEncoder(Encoder):
    def encode_windows(self, waveforms: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        return [
            [stack_frames(extract_world_frames(samples), grid.count_frames(len(samples)))] * len(self.features)
            for samples in waveforms
        ]
