#!/usr/bin/env python3
"""Stage 7: mel-cepstral distortion (MCD) and F0 errors of every system on each test sentence."""

from collections.abc import Iterator
from functools import partial

from elvc.corpus.schema import Pair
from elvc.dsp import audio
from elvc.metrics.scorers.acoustic import AcousticScorer
from elvc.recipe.experiment import Experiment
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    """A task is one sentence for all systems, so that its reference is analysed once."""
    [scorer] = (scorer for scorer in exp.scorers if isinstance(scorer, AcousticScorer))
    for pair in exp.test_pairs:
        if outputs := exp.list_measurements(scorer, pair):
            yield Task(list(outputs.values()), partial(score_sentence, exp, scorer, pair))


def score_sentence(exp: Experiment, scorer: AcousticScorer, pair: Pair) -> None:
    from elvc.metrics.acoustic import compare_predicted

    reference = scorer.analyse(audio.read_waveform(exp.get_audio(pair, "nl").path))
    for plan, output in exp.list_measurements(scorer, pair).items():
        if output.is_finished():
            continue
        hypothesis = (
            reference if plan.is_reference else scorer.analyse(audio.read_waveform(plan.get_waveform(pair).path))
        )
        scores = scorer.compare(reference, hypothesis)
        if scorer.scores_predicted_features and (predicted := plan.get_predicted_features(pair)):
            scores |= compare_predicted(reference, predicted.read_array())
        output.write_json(scores)


if __name__ == "__main__":
    run_step(list_tasks)
