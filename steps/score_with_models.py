#!/usr/bin/env python3
"""Stage 7: every other scorer that the config asks for: ASR hypotheses for CER, SpeechBERTScore and MOSA-Net+."""

from collections.abc import Iterator
from functools import lru_cache, partial

from elvc.corpus.schema import Pair
from elvc.dsp import audio
from elvc.metrics.scorers import Scorer
from elvc.metrics.scorers.acoustic import AcousticScorer
from elvc.recipe.experiment import Experiment
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for scorer in exp.scorers:
        for pair in exp.test_pairs:
            if not isinstance(scorer, AcousticScorer) and (outputs := exp.list_measurements(scorer, pair)):
                yield Task(list(outputs.values()), partial(score_sentence, exp, scorer, pair))


def score_sentence(exp: Experiment, scorer: Scorer, pair: Pair) -> None:
    activate_scorer(exp, scorer)
    reference = scorer.analyse(audio.read_waveform(exp.get_audio(pair, "nl").path)) if scorer.needs_reference else None
    for plan, output in exp.list_measurements(scorer, pair).items():
        if output.is_finished():
            continue
        if scorer.needs_reference and plan.is_reference:
            hypothesis = reference
        else:
            hypothesis = scorer.analyse(audio.read_waveform(plan.get_waveform(pair).path))
        output.write_json(scorer.compare(reference, hypothesis))


@lru_cache(maxsize=1)
def activate_scorer(exp: Experiment, scorer: Scorer) -> None:
    """Load `scorer`'s models in place of the previous scorer's, so that a job holds one at a time."""
    for other in exp.scorers:
        other.unload_models()
    scorer.load_models(exp.models, exp.device)


if __name__ == "__main__":
    run_step(list_tasks)
