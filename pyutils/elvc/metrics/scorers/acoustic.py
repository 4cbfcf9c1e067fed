"""Mel-cepstral distortion (MCD) and F0 errors, by the definition of one preset."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from elvc.metrics.definitions import PRESET_DEFINITIONS, PresetName
from elvc.metrics.scorers.base import Column, Scorer, ScoringOptions
from elvc.pretrained import Pretrained


class AcousticScorer(Scorer):
    name, title = "acoustic", "MCD and F0"
    is_thread_safe = True
    columns = {
        "mcd_db": Column("MCD (dB)", 2, position=1, is_always_shown=True),
        "f0_rmse_hz": Column("F0 RMSE (Hz)", 1, position=2, is_always_shown=True),
        "f0_corr": Column("F0 CORR", 3, position=3, is_always_shown=True),
        "vde": Column("VDE", 3, position=4, is_always_shown=True),
        "gpe": Column("GPE", 3, position=5, is_always_shown=True),
        "bandwidth_hz": Column("MCD band (Hz)", 0, position=40),  # only where the reference is band-limited
        "log_f0_rmse": Column("ln F0 RMSE", 3, position=41),
        "predicted_mcd_db": Column("MCD (dB)", 2, position=42),
        "predicted_vde": Column("VDE", 3, position=43),
        "predicted_gpe": Column("GPE", 3, position=44),
        "predicted_f0_corr": Column("F0 CORR", 3, position=45),
    }

    def __init__(self, preset: PresetName) -> None:
        self._preset = preset
        self.scores_predicted_features = preset == "elvc"

    @classmethod
    def from_options(cls, options: ScoringOptions) -> Self:
        return cls(options.metrics.preset)

    @property
    def definition(self) -> str:
        return PRESET_DEFINITIONS[self._preset]

    def build_identity(self, models: Mapping[str, Pretrained]) -> object:
        return self._preset

    def analyse(self, waveform: np.ndarray) -> Any:
        from elvc.metrics.presets import PRESETS

        return PRESETS[self._preset].analyse(waveform)

    def compare(self, reference: Any, hypothesis: Any) -> dict[str, Any]:
        from elvc.metrics.presets import PRESETS

        return PRESETS[self._preset].compare(reference, hypothesis)
