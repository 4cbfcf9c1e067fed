"""SpeechBERTScore."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from elvc.dsp import audio
from elvc.encoders import load_encoder
from elvc.metrics.scorers.base import Column, Scorer, ScoringOptions
from elvc.pretrained import Pretrained, build_identity
from elvc.pretrained.labels import format_feature_label
from elvc.specs import Feature


class SpeechBertScorer(Scorer):
    name, title = "speechbertscore", "SpeechBERTScore"
    columns = {"speechbertscore": Column("SpeechBERTScore", 3, position=20)}

    def __init__(self, feature: Feature) -> None:
        self._feature = feature

    @classmethod
    def from_options(cls, options: ScoringOptions) -> Self | None:
        return cls(options.metrics.speechbertscore) if options.metrics.speechbertscore else None

    @property
    def definition(self) -> str:
        return (
            "SpeechBERTScore is the mean, over a file's frames, of the highest cosine similarity to any frame of its "
            f"reference (precision), with both files at -24 dB. Its features are {format_feature_label(self._feature)}."
        )

    @property
    def pretrained(self) -> list[str]:
        return self._feature.pretrained

    def build_identity(self, models: Mapping[str, Pretrained]) -> object:
        return build_identity(self._feature, models)

    def load_models(self, models: Mapping[str, Pretrained], device: str) -> None:
        self._model = load_encoder((self._feature,), models, device)

    def analyse(self, waveform: np.ndarray) -> np.ndarray:
        """Return (frames, dim)."""
        return self._model.encode(audio.normalise_rms(waveform))[self._feature]

    def compare(self, reference: np.ndarray, hypothesis: np.ndarray) -> dict[str, float]:
        from elvc.dsp.dtw import normalise_rows

        similarities = normalise_rows(hypothesis) @ normalise_rows(reference).T
        return {"speechbertscore": float(similarities.max(axis=1).mean())}
