"""WORLD synthesis from the rows of `WorldEncoder`. It needs no weights and no GPU."""

import numpy as np

from elvc.dsp import world
from elvc.dsp.world_features import ROW_DIM, decode_world_rows
from elvc.vocoders.base import Vocoder


class WorldVocoder(Vocoder):
    feature_dim = ROW_DIM

    def synthesise_window(self, features: np.ndarray) -> np.ndarray:
        return world.synthesise_waveform(*decode_world_rows(features))
