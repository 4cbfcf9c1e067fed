"""The character error rate (CER) of an automatic speech recognition (ASR) model's hypothesis."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from elvc.metrics.definitions import ASR_DECODING
from elvc.metrics.scorers.base import Column, Scorer, ScoringOptions
from elvc.pretrained import Pretrained

_DEFINITION = (
    "The character error rate (CER) is the edit count pooled over all utterances, divided by the reference "
    "characters, and is not capped. Case, spaces, punctuation and non-speech tags are removed from both sides. "
    "Numerals, symbols and common abbreviations are expanded into their possible readings, and edits are counted "
    "between the closest ones; the reference characters are those of its default reading. Japanese is compared in "
    "hiragana. Mandarin is folded to simplified script; its syllable error rate is the same count on toneless "
    "pinyin, and its tone error rate is the proportion of correct syllables that have the wrong tone."
)


class CerScorer(Scorer):
    name, title = "heard", "CER"
    needs_reference, needs_transcript = False, True
    prefix: ClassVar[str] = ""  # of its scores' keys
    columns = {
        "cer_pct": Column("CER (%)", 1, position=10, pooled_by="characters", loop_flag="loop", is_always_shown=True),
        "syllable_error_pct": Column("Syllable errors (%)", 1, position=12, pooled_by="syllables", loop_flag="loop"),
        "tone_error_pct": Column("Tone errors (%)", 1, position=13, pooled_by="right_syllables"),
    }

    def __init__(self, asr_model: str, lang: str) -> None:
        self.asr_model, self._lang = asr_model, lang

    @classmethod
    def from_options(cls, options: ScoringOptions) -> Self | None:
        return cls(options.asr_model, options.lang) if options.asr_model and options.lang else None

    @property
    def definition(self) -> str:
        return _DEFINITION

    @property
    def pretrained(self) -> list[str]:
        return [self.asr_model]

    def build_identity(self, models: Mapping[str, Pretrained]) -> object:
        return [models[self.asr_model].sha256, self._lang, ASR_DECODING]

    def load_models(self, models: Mapping[str, Pretrained], device: str) -> None:
        from elvc.metrics.asr import load_asr_model

        self._model = load_asr_model(models[self.asr_model].path, self._lang, device)

    def analyse(self, waveform: np.ndarray) -> str:
        return self._model.transcribe(waveform)

    def compute_scores(self, measurement: str, transcript: str | None) -> dict[str, Any]:
        from elvc.metrics.cer import count_character_errors

        errors = count_character_errors(str(transcript), measurement, self._lang)
        return {self.prefix + key: value for key, value in errors.items()}


class SecondCerScorer(CerScorer):
    """The same error rate from the config's `second_recogniser`."""

    name, title, prefix = "second_heard", "Second CER", "second_"
    columns = {
        "second_cer_pct": Column(
            "Second CER (%)", 1, position=11, pooled_by="second_characters", loop_flag="second_loop"
        )
    }

    @classmethod
    def from_options(cls, options: ScoringOptions) -> Self | None:
        return super().from_options(options._replace(asr_model=options.second_asr_model))

    @property
    def definition(self) -> str:
        return "The same error rate, from a second ASR model."
