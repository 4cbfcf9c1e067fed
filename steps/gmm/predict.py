#!/usr/bin/env python3
"""Stage 6: predict the test utterances' spectrum, F0, voicing, energy and aperiodicity."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from elvc.corpus.schema import Pair
from elvc.corpus.splits import Split
from elvc.recipe.experiment import Experiment
from elvc.recipe.loaded_models import load_cached_model
from elvc.recipe.plans.gmm import GmmPlan
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for plan, split in product(exp.select_plans(GmmPlan), exp.splits):
        for pair in split.test:
            yield Task([plan.get_converted_features(pair)], partial(predict_utterance, exp, plan, split, pair))


def predict_utterance(exp: Experiment, plan: GmmPlan, split: Split, pair: Pair) -> None:
    world_and_mfcc = (archive.read_array() for archive in plan.list_source_features(pair, split))
    plan.get_converted_features(pair).write_array(load_cached_model(exp, plan, split).convert(*world_and_mfcc))


if __name__ == "__main__":
    run_step(list_tasks)
