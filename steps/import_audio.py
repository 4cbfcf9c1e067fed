#!/usr/bin/env python3
"""Stage 7: copy, at 16 kHz, the speech of systems that were converted elsewhere."""

from collections.abc import Iterator
from functools import partial

from elvc.corpus.schema import Pair
from elvc.dsp import audio
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.reference import ImportedPlan
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for plan in exp.select_plans(ImportedPlan):
        for pair in plan.test_pairs:
            yield Task([plan.get_waveform(pair)], partial(import_utterance, plan, pair))


def import_utterance(plan: ImportedPlan, pair: Pair) -> None:
    waveform = audio.read_waveform(plan.find_source_file(pair), audio.MAX_PAIRED_SECONDS)
    with plan.get_waveform(pair).write_atomically() as path:
        audio.write_waveform(path, waveform, "FLOAT")


if __name__ == "__main__":
    run_step(list_tasks)
