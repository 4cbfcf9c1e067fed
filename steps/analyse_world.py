#!/usr/bin/env python3
"""Stage 1: WORLD analysis (F0, spectral envelope and aperiodicity), as archives on the 20 ms grid."""

from collections.abc import Iterator
from functools import partial

from elvc.dsp import audio
from elvc.encoders import load_encoder
from elvc.recipe.artifact import Artifact
from elvc.recipe.experiment import Experiment
from elvc.recipe.step import Task, run_step
from elvc.specs import WORLD_FEATURE


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for feature, pair, variant in exp.list_required_features():
        if feature == WORLD_FEATURE:
            output = exp.get_features(feature, pair, variant)
            yield Task([output], partial(analyse_utterance, exp.get_audio(pair, variant), output))


def analyse_utterance(recording: Artifact, output: Artifact) -> None:
    encoder = load_encoder((WORLD_FEATURE,), {})
    output.write_array(encoder.encode(audio.read_waveform(recording.path))[WORLD_FEATURE])


if __name__ == "__main__":
    run_step(list_tasks)
