#!/usr/bin/env python3
"""Stage 4: each test utterance's EL features to the vocoder's features.

For each frame, the model finds the nearest rows of the dictionary, solves for the weights that best reconstruct the
frame from them (locally linear embedding, LLE), and applies those weights to the rows' NL features.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product

from elvc.corpus.schema import Pair
from elvc.corpus.splits import Split
from elvc.recipe.experiment import Experiment
from elvc.recipe.loaded_models import load_cached_model
from elvc.recipe.plans.base import DictionaryPlan
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for plan, split in product(exp.select_plans(DictionaryPlan), exp.splits):  # type: ignore[type-abstract]
        for pair in split.test:
            yield Task([plan.get_converted_features(pair)], partial(convert_utterance, exp, plan, split, pair))


def convert_utterance(exp: Experiment, plan: DictionaryPlan, split: Split, pair: Pair) -> None:
    model = load_cached_model(exp, plan, split)
    el_features = [archive.read_array() for archive in plan.list_source_features(pair, split)]
    plan.get_converted_features(pair).write_array(model.convert(*el_features))


if __name__ == "__main__":
    run_step(list_tasks)
