#!/usr/bin/env python3
"""Stage 5: each system's test speech: a copy of a recording, a resynthesis, or vocoded converted features."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial

from elvc.corpus.schema import Pair
from elvc.dsp import audio
from elvc.recipe.experiment import Experiment
from elvc.recipe.loaded_models import load_cached_vocoder
from elvc.recipe.plans.base import DictionaryPlan, SystemPlan
from elvc.recipe.plans.reference import RecordingPlan, ResynthesisPlan
from elvc.recipe.step import Task, run_step
from elvc.recipe.synthesis import synthesise_converted_speech


def list_tasks(exp: Experiment) -> Iterator[Task]:
    workers: dict[type[SystemPlan], Callable[..., None]] = {
        RecordingPlan: copy_recording,
        ResynthesisPlan: resynthesise_recording,
        DictionaryPlan: synthesise_converted_speech,  # type: ignore[type-abstract]
    }
    for plan_class, worker in workers.items():
        for plan in exp.select_plans(plan_class):
            for pair in plan.test_pairs:
                yield Task([plan.get_waveform(pair)], partial(worker, exp, plan, pair))


def copy_recording(exp: Experiment, plan: RecordingPlan, pair: Pair) -> None:
    with plan.get_waveform(pair).write_atomically() as path:
        shutil.copyfile(plan.get_recording(pair).path, path)


def resynthesise_recording(exp: Experiment, plan: ResynthesisPlan, pair: Pair) -> None:
    vocoder = load_cached_vocoder(exp, exp.config.vocoder)
    waveform = vocoder.synthesise(plan.get_nl_features(pair).read_array(), exp.get_audio_info(pair, "nl").n_samples)
    with plan.get_waveform(pair).write_atomically() as path:
        audio.write_waveform(path, waveform)


if __name__ == "__main__":
    run_step(list_tasks)
