"""Intelligibility and quality as MOSA-Net+ predicts them."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from elvc.metrics.scorers.base import Column, Scorer, ScoringOptions
from elvc.metrics.settings import Mosa
from elvc.pretrained import Pretrained, build_identity


class MosaScorer(Scorer):
    name, title = "mosa", "MOSA"
    needs_reference = False
    columns = {"mosa_i": Column("MOSA I", 2, position=30), "mosa_q": Column("MOSA Q", 2, position=31)}

    def __init__(self, settings: Mosa) -> None:
        self._settings = settings

    @classmethod
    def from_options(cls, options: ScoringOptions) -> Self | None:
        return cls(options.metrics.mosa) if options.metrics.mosa else None

    @property
    def definition(self) -> str:
        return "MOSA-Net+ predicts intelligibility (I, 0 to 1) and quality (Q, 0 to 5) from a file at -24 dB alone."

    @property
    def pretrained(self) -> list[str]:
        return [self._settings.model, self._settings.whisper]

    def build_identity(self, models: Mapping[str, Pretrained]) -> object:
        return build_identity(self._settings, models)

    def load_models(self, models: Mapping[str, Pretrained], device: str) -> None:
        from elvc.metrics.mosa_net import MosaPredictor

        self._model = MosaPredictor(models[self._settings.model].path, models[self._settings.whisper].path, device)

    def analyse(self, waveform: np.ndarray) -> dict[str, float]:
        return self._model.predict_scores(waveform)
