#!/usr/bin/env python3
"""Stage 6: MFCCs of the EL speech, plain for the HMM-GMMs and high-resolution for the TDNN."""

from collections.abc import Iterator
from functools import partial

from elvc.corpus.schema import Pair
from elvc.dsp import audio
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for artifacts in exp.list_acoustic_models():
        for pair in artifacts.split.train + artifacts.split.test:
            outputs = artifacts.get_mfcc(pair), artifacts.get_hires_mfcc(pair)
            yield Task(outputs, partial(extract_mfcc, artifacts, pair))


def extract_mfcc(artifacts: GmmArtifacts, pair: Pair) -> None:
    from elvc.dsp.mfcc import compute_centred_mfcc

    waveform = audio.read_waveform(artifacts.get_source_audio(pair).path)
    artifacts.get_mfcc(pair).write_array(compute_centred_mfcc(waveform, "mfcc"))
    artifacts.get_hires_mfcc(pair).write_array(compute_centred_mfcc(waveform, "mfcc_hires"))


if __name__ == "__main__":
    run_step(list_tasks)
