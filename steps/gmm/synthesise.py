#!/usr/bin/env python3
"""Stage 6: WORLD synthesis from the predicted features."""

from collections.abc import Iterator
from functools import partial

from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.gmm import GmmPlan
from elvc.recipe.step import Task, run_step
from elvc.recipe.synthesis import synthesise_converted_speech


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for plan in exp.select_plans(GmmPlan):
        for pair in plan.test_pairs:
            yield Task([plan.get_waveform(pair)], partial(synthesise_converted_speech, exp, plan, pair))


if __name__ == "__main__":
    run_step(list_tasks)
