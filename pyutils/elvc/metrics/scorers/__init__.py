"""The registry of metrics."""

from elvc.metrics.scorers.acoustic import AcousticScorer
from elvc.metrics.scorers.base import Column, Scorer, ScoringOptions
from elvc.metrics.scorers.cer import CerScorer, SecondCerScorer
from elvc.metrics.scorers.mosa import MosaScorer
from elvc.metrics.scorers.speech_bert_score import SpeechBertScorer

__all__ = ["SCORERS", "Column", "Scorer", "ScoringOptions", "build_scorers"]

# Append to it: its order enters the digest of a system's scores.
SCORERS: list[type[Scorer]] = [AcousticScorer, SpeechBertScorer, MosaScorer, CerScorer, SecondCerScorer]


def build_scorers(options: ScoringOptions) -> list[Scorer]:
    """Return the scorers that `options` ask for."""
    return list(filter(None, (scorer_class.from_options(options) for scorer_class in SCORERS)))
