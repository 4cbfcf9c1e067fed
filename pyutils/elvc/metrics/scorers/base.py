"""The interface of a metric. Stage 7 and `elvc score` use nothing else of it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from elvc.metrics.settings import Metrics
from elvc.pretrained import Pretrained


class ScoringOptions(NamedTuple):
    metrics: Metrics
    lang: str | None = None
    asr_model: str | None = None
    second_asr_model: str | None = None


class Column(NamedTuple):
    title: str
    decimals: int
    position: int = 1000  # columns are sorted by it, so a new one goes last
    pooled_by: str | None = None  # the count that weights each utterance; None gives an unweighted mean
    loop_flag: str | None = None  # for an error rate: the score that marks a hypothesis in which the ASR model loops
    is_always_shown: bool = False  # even where it was not measured


class Scorer(ABC):
    """One measurement of an utterance, which gives one or more columns.

    Every step imports the scorers, so a scorer imports its heavy libraries inside `load_models` and `analyse`.
    """

    name: ClassVar[str]  # of its directory under measurements/, and its key in STEP_VERSIONS
    title: ClassVar[str]
    columns: ClassVar[dict[str, Column]]
    needs_reference: ClassVar[bool] = True
    needs_transcript: ClassVar[bool] = False
    is_thread_safe: ClassVar[bool] = False
    scores_predicted_features = False

    @classmethod
    def from_options(cls, options: ScoringOptions) -> Self | None:
        """Return the scorer, or None if `options` do not ask for it."""
        return cls()

    @property
    @abstractmethod
    def definition(self) -> str:
        """The definition that reports print."""

    @property
    def pretrained(self) -> list[str]:
        """The names of the pretrained models that it needs."""
        return []

    def build_identity(self, models: Mapping[str, Pretrained]) -> object:
        """Return, as JSON data, every setting and model hash that affects its results."""
        return [models[name].sha256 for name in self.pretrained]

    def load_models(self, models: Mapping[str, Pretrained], device: str) -> None:  # noqa: B027
        """Prepare for `analyse`."""

    def unload_models(self) -> None:
        """Release what `load_models` stored in `_model`."""
        vars(self).pop("_model", None)

    @abstractmethod
    def analyse(self, waveform: np.ndarray) -> Any:
        """Analyse one (samples,) waveform at 16 kHz. A reference is analysed once for all systems."""

    def compare(self, reference: Any, hypothesis: Any) -> Any:
        """Return the JSON data to store, from two analyses. `reference` is None unless `needs_reference`."""
        return hypothesis

    def compute_scores(self, measurement: Any, transcript: str | None) -> dict[str, Any]:
        """Return an utterance's scores from the result of `compare`. An edited transcript repeats only this."""
        return measurement
