#!/usr/bin/env python3
"""Stage 3: the DTW path between the content features of each training pair, and the suspect pairs."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from elvc.corpus.schema import Pair
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.exemplar import ExemplarPlan
from elvc.recipe.step import Task, run_step
from elvc.report.diagnostics import list_suspect_notes, rank_training_pairs


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for plan, split in product(exp.select_plans(ExemplarPlan), exp.splits):
        for pair in split.train:
            yield Task([plan.get_alignment(pair)], partial(write_alignment, exp, plan, pair))


def write_alignment(exp: Experiment, plan: ExemplarPlan, pair: Pair) -> None:
    from elvc.systems.exemplar.dictionary import align_pair

    el_features = exp.get_features(plan.spec.match, pair, plan.source_variant).read_array()
    nl_features = exp.get_features(plan.spec.match, pair, "nl").read_array()
    plan.get_alignment(pair).write_array(align_pair(el_features, nl_features))


def describe_suspect_pairs(exp: Experiment) -> str:
    return "".join(f"note: {note}\n" for note in list_suspect_notes(rank_training_pairs(exp)))


if __name__ == "__main__":
    run_step(list_tasks, summarise=describe_suspect_pairs)
